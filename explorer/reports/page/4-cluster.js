const CLUSTER = { width: 400, height: 290, across: 150, down: 105, node: 19 };
const SIDE_COLOURS = 4;

/** A simulation's nodes as they stand after a step: who is down, what is cut, and what is on its way. */
class Cluster {
  constructor(story) {
    this.story = story;
    this.arrivals = new Map();
    for (const step of story.steps) {
      if (step.event && step.from?.event?.kind === "send") this.arrivals.set(step.from, step);
    }
    this.centres = new Map(story.nodes.map((name, index) => {
      const angle = (2 * Math.PI * (index + 0.5)) / story.nodes.length;
      return [name, { x: CLUSTER.width / 2 - CLUSTER.across * Math.sin(angle),
                      y: CLUSTER.height / 2 - 6 - CLUSTER.down * Math.cos(angle) }];
    }));
    this.element = html("section", { class: "cluster" });
  }

  stateAfter(current) {
    const state = { down: new Set(), groups: [], underWay: new Set(), microseconds: null };
    for (const step of this.story.steps.slice(0, current.index + 1)) {
      const event = step.event ?? {};
      state.microseconds = event.microseconds ?? state.microseconds;
      if (event.kind === "crash") state.down.add(event.node);
      if (event.kind === "restart") state.down.delete(event.node);
      if (event.kind === "partition") state.groups = event.groups;
      if (event.kind === "heal") state.groups = [];
      if (event.kind === "send") state.underWay.add(step);
      if (event.kind === "deliver" || event.kind === "drop") state.underWay.delete(step.from);
    }
    return state;
  }

  show(current) {
    const state = this.stateAfter(current);
    const side = (name) => state.groups.findIndex((group) => group.includes(name));
    const names = this.story.nodes;
    const wires = names.flatMap((one, index) => names.slice(0, index).map((other) =>
      this.line(one, other, classes("wire", { cut: side(one) !== side(other) }))));
    const messages = [...state.underWay].map((send) => this.message(send, current, state.microseconds));
    const nodes = names.map((name) => this.node(name, side(name), state.down.has(name), current));
    const clock = state.microseconds === null ? "" : `${(state.microseconds / 1000).toFixed(1)} ms`;
    const faults = [
      state.groups.length > 0 && `partition: ${state.groups.map((group) => group.join(", ")).join(" | ")}`,
      state.down.size > 0 && `down: ${[...state.down].join(", ")}`,
    ].filter(Boolean);
    setChildren(this.element,
                html("h3", {}, "The cluster", html("span", { class: "clock" }, clock)),
                svg("svg", { viewBox: `0 0 ${CLUSTER.width} ${CLUSTER.height}`, role: "img",
                             class: classes("picture", { flash: current.fails }) },
                    wires, this.transfer(current.event), messages, nodes),
                html("p", { class: "faults" }, faults.join("; ") || "all nodes are up and connected"));
  }

  /** Null if either end is no node, as when the test injects a message. */
  line(one, other, kind) {
    const [from, to] = [this.centres.get(one), this.centres.get(other)];
    return from && to ? svg("line", { class: kind, x1: from.x, y1: from.y, x2: to.x, y2: to.y }) : null;
  }

  transfer(event) {
    if (!["send", "deliver", "drop"].includes(event?.kind)) return null;
    return this.line(event.node, event.peer, `transfer ${event.kind}`);
  }

  /** A dot that has gone as far as the time since its sending allows, or without a clock the steps. */
  message(send, current, now) {
    const [from, to] = [this.centres.get(send.event.node), this.centres.get(send.event.peer)];
    if (!from || !to) return null;
    const arrival = this.arrivals.get(send);
    const moment = (step) => (now === null ? step.index : step.event?.microseconds ?? now);
    const gone = arrival ? (moment(current) - moment(send)) / (moment(arrival) - moment(send) || 1) : 0;
    const share = 0.2 + 0.6 * gone;
    return svg("circle", { class: "packet", r: 5, cx: from.x + (to.x - from.x) * share,
                           cy: from.y + (to.y - from.y) * share }, svg("title", {}, send.text));
  }

  node(name, side, down, current) {
    const { x, y } = this.centres.get(name);
    const active = name === current.actor || name === current.event?.node;
    const state = { down, active, [`side${side % SIDE_COLOURS}`]: side >= 0 };
    return svg("g", { class: classes("node", state), transform: `translate(${x} ${y})` },
               svg("circle", { r: CLUSTER.node }),
               down && svg("path", { d: "M-8 -8 8 8M8 -8 -8 8" }),
               svg("text", { y: CLUSTER.node + 14 }, name));
  }
}
