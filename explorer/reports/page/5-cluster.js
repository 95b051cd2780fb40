const CLUSTER = { width: 400, height: 270, across: 150, down: 98, node: 19, packet: 8, test: { x: 26, y: 18 } };
const SIDE_COLOURS = 4;
const MOST_MESSAGES = 40;
/** The history variables are this one's fields, and injected messages come from it. */
const TEST = "test";

/** A simulation's nodes as they stand after a step: who is down, what is cut, what is on its way, and their fields. */
class Cluster {
  constructor(story, select) {
    this.story = story;
    this.select = select;
    this.arrivals = new Map();
    for (const step of story.steps) {
      if (step.event && step.from?.event?.kind === "send") this.arrivals.set(step.from, step);
    }
    this.centres = new Map(story.nodes.map((name, index) => {
      const angle = (2 * Math.PI * (index + 0.5)) / story.nodes.length;
      return [name, { x: CLUSTER.width / 2 - CLUSTER.across * Math.sin(angle),
                      y: CLUSTER.height / 2 - 6 - CLUSTER.down * Math.cos(angle) }];
    }));
    this.injects = story.steps.some(({ event }) => event?.kind === "send" && !this.centres.has(event.node));
    this.picture = html("section", { class: "cluster" });
    this.fields = html("section", { class: "fields" });
  }

  stateAfter(current) {
    const state = { down: new Set(), groups: [], underWay: new Set(), microseconds: null, fields: new Map() };
    const assign = (node, fields, turn) => {
      if (!state.fields.has(node)) state.fields.set(node, new Map());
      for (const [name, value] of Object.entries(fields)) state.fields.get(node).set(name, { value, turn });
    };
    for (const [node, fields] of Object.entries(this.story.initialFields)) assign(node, fields, null);
    for (const step of this.story.steps.slice(0, current.index + 1)) {
      const event = step.event ?? {};
      state.microseconds = event.microseconds ?? state.microseconds;
      if (event.kind === "crash") state.down.add(event.node);
      if (event.kind === "restart") state.down.delete(event.node);
      if (event.kind === "partition") state.groups = event.groups;
      if (event.kind === "heal") state.groups = [];
      if (event.kind === "send") state.underWay.add(step);
      if (event.kind === "deliver" || event.kind === "drop") state.underWay.delete(step.from);
      if (event.fields) assign(event.node, event.fields, step.turn);
    }
    return state;
  }

  show(current) {
    const state = this.stateAfter(current);
    const side = (name) => state.groups.findIndex((group) => group.includes(name));
    const names = this.story.nodes;
    const wires = names.flatMap((one, index) => names.slice(0, index).map((other) =>
      this.line(one, other, classes("wire", { cut: side(one) !== side(other) }))));
    const sends = [...state.underWay].slice(0, MOST_MESSAGES);
    const taken = [...this.centres.values()].map((centre) => ({ ...centre, radius: CLUSTER.node }));
    const packets = sends.map((send, index) =>
      this.packet(index + 1, this.freePlace(send.event, this.progress(send, current, state.microseconds), taken)));
    const nodes = names.map((name) => this.node(name, side(name), state.down.has(name), current));
    const clock = state.microseconds === null ? "" : `${(state.microseconds / 1000).toFixed(1)} ms`;
    const faults = [
      state.groups.length > 0 && `partition: ${state.groups.map((group) => group.join(", ")).join(" | ")}`,
      state.down.size > 0 && `down: ${[...state.down].join(", ")}`,
    ].filter(Boolean);
    setChildren(this.picture,
                html("h3", {}, "The cluster", html("span", { class: "clock" }, clock)),
                svg("svg", { viewBox: `0 0 ${CLUSTER.width} ${CLUSTER.height}`, role: "img",
                             "aria-label": "The nodes, and the messages that are listed below",
                             class: classes("picture", { flash: current.fails }) },
                    wires, this.transfer(current.event), nodes, this.injects && this.test(), packets),
                html("p", { class: "faults" }, faults.join("; ") || "all nodes are up and connected"),
                this.messageList(sends, state.underWay.size));
    setChildren(this.fields, this.fieldList(state, current));
  }

  centre(name) {
    return this.centres.get(name) ?? CLUSTER.test;
  }

  line(one, other, kind) {
    const [from, to] = [this.centre(one), this.centre(other)];
    return svg("line", { class: kind, x1: from.x, y1: from.y, x2: to.x, y2: to.y });
  }

  transfer(event) {
    if (!["send", "deliver", "drop"].includes(event?.kind)) return null;
    return this.line(event.node, event.peer, `transfer ${event.kind}`);
  }

  /** The share of its way that a message has gone, by the clock, or without one by the steps. */
  progress(send, current, now) {
    const arrival = this.arrivals.get(send);
    const moment = (step) => (now === null ? step.index : step.event?.microseconds ?? now);
    return arrival ? (moment(current) - moment(send)) / (moment(arrival) - moment(send) || 1) : 0;
  }

  /** The first place that is not taken, on a spiral from the message's own. It is then taken. */
  freePlace(event, progress, taken) {
    const [from, to] = [this.centre(event.node), this.centre(event.peer)];
    const share = 0.25 + 0.5 * progress;
    const radius = CLUSTER.packet + 1;
    for (let turn = 0; ; ++turn) {
      const angle = Math.atan2(to.y - from.y, to.x - from.x) + turn * 2.4;
      const along = (axis, wave, size) =>
        clamp(from[axis] + (to[axis] - from[axis]) * share + 6 * Math.sqrt(turn) * wave(angle), radius, size - radius);
      const spot = { x: along("x", Math.cos, CLUSTER.width), y: along("y", Math.sin, CLUSTER.height), radius };
      const isFree = taken.every((other) => Math.hypot(other.x - spot.x, other.y - spot.y) >= other.radius + radius);
      if (!isFree && turn < 1000) continue;
      taken.push(spot);
      return spot;
    }
  }

  packet(number, { x, y }) {
    return svg("g", { class: "packet", transform: `translate(${x} ${y})` },
               svg("circle", { r: CLUSTER.packet }), svg("text", { y: 3.5 }, String(number)));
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

  test() {
    return svg("g", { class: "node", transform: `translate(${CLUSTER.test.x} ${CLUSTER.test.y})` },
               svg("text", { y: 4 }, TEST));
  }

  messageList(sends, count) {
    const item = (send) =>
      html("li", {}, jump(() => this.select(send), `${send.event.node} → ${send.event.peer}`), ` ${send.event.message}`);
    return count > 0 && [html("h3", {}, "In flight"), html("ol", { class: "messages" }, sends.map(item)),
                         count > sends.length && html("p", { class: "faults" }, `and ${count - sends.length} more`)];
  }

  /** What this turn has changed is marked. A node that is down has only its disk. */
  fieldList(state, current) {
    const entries = [...new Set([TEST, ...this.story.nodes])].map((node) => {
      const isDown = state.down.has(node);
      const fields = [...state.fields.get(node) ?? []].filter(([name]) => !isDown || name.startsWith("disk["));
      const title = !this.centres.has(node) ? "history" : isDown ? `${node} (down)` : node;
      const values = fields.map(([name, { value, turn }], index) =>
        [index > 0 && " ", html(turn === current.turn ? "mark" : "span", {}, `${name} = ${value}`,
                                index + 1 < fields.length && ",")]);
      return fields.length > 0 && [html("dt", {}, title), html("dd", {}, values)];
    });
    return entries.some(Boolean) && [html("h3", {}, "State"), html("dl", {}, entries)];
  }
}

