const ROW = 50;
const GUTTER = 44;
const GAP = 30;
const NARROWEST_CARD = 220;
const COMPACT = { narrowestLane: 44, widestLane: 80, card: 360 };
const SPARE_ROWS = 30;
const LINKS = ["reads-from", "stale", "wake-up", "message"];

/**
 * A column for each actor and a row for each step. Only rows near the view exist, so any length is quick.
 * With too many lanes for cards to fit in them, the lanes hold marks and the cards stand to their right.
 */
class Lanes {
  constructor(story, select) {
    this.story = story;
    this.select = select;
    this.current = story.failure;
    this.heads = html("div", { class: "heads" }, story.actors.map((name) => html("div", { title: name }, name)));
    this.sheet = html("div", { class: "sheet" });
    this.element = html("div", { class: "lanes", scroll: () => this.draw() }, this.heads, this.sheet);
    this.sheet.style.height = `${story.steps.length * ROW + 8}px`;
    new ResizeObserver(() => this.show(this.current)).observe(this.element);
  }

  show(step) {
    this.current = step;
    const view = this.element;
    const count = this.story.actors.length;
    const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
    const room = view.clientWidth - GUTTER;
    this.compact = room / count - GAP < NARROWEST_CARD;
    this.width = Math.floor(this.compact
      ? clamp((room - COMPACT.card) / count, COMPACT.narrowestLane, COMPACT.widestLane) : room / count);
    this.lanesEnd = GUTTER + count * this.width;
    const beside = this.compact ? Math.max(NARROWEST_CARD, view.clientWidth - this.lanesEnd) : 0;
    const sizes = { lane: this.width, gutter: GUTTER, lanes: count * this.width,
                    wide: this.compact ? beside - GAP / 2 : this.width - GAP };
    for (const [name, size] of Object.entries(sizes)) view.style.setProperty(`--${name}`, `${size}px`);
    this.sheet.style.width = this.heads.style.width = `${this.lanesEnd + beside}px`;

    const { left, right, top } = this.box(step);
    const height = view.clientHeight - this.heads.offsetHeight;
    view.scrollTop = clamp(view.scrollTop, top + 2 * ROW - height, top - ROW);
    view.scrollLeft = clamp(view.scrollLeft, right + GAP - view.clientWidth, left - GUTTER - GAP);
    this.draw();
  }

  box(step) {
    const left = GUTTER + step.lane * this.width + GAP / 2;
    const top = step.index * ROW + 6;
    return { left, top, right: left + this.width - GAP, middle: top + (ROW - 6) / 2 };
  }

  draw() {
    const first = Math.max(0, Math.floor(this.element.scrollTop / ROW) - SPARE_ROWS);
    const steps = this.story.steps.slice(first, first + this.element.clientHeight / ROW + 2 * SPARE_ROWS);
    const markers = LINKS.map((link) =>
      svg("marker", { id: link, class: link, viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 9,
                      markerHeight: 9, markerUnits: "userSpaceOnUse", orient: "auto" },
          svg("path", { d: "M0 0 8 4 0 8z" })));
    const arrows = steps.filter((step) => step.from).map((step) => this.arrow(step));
    setChildren(this.sheet, steps.map((step) => [this.turnMark(step), this.mark(step), this.card(step)]),
                svg("svg", {}, svg("defs", {}, markers), arrows));
  }

  turnMark(step) {
    if (this.story.steps[step.index - 1]?.turn === step.turn) return null;
    return html("div", { class: "turn", style: `top: ${step.index * ROW + 2}px` }, String(step.turn + 1));
  }

  state(step) {
    return { fails: step.fails, stale: step.stale, current: step === this.current,
             later: step.index > this.current.index };
  }

  mark(step) {
    const { left, right, middle } = this.box(step);
    return this.compact && html("div", { class: classes("mark", this.state(step)), click: () => this.select(step),
                                         style: `left: ${left}px; top: ${middle - 7}px; width: ${right - left}px` });
  }

  card(step) {
    const { left, top } = this.box(step);
    const style = `left: ${this.compact ? this.lanesEnd : left}px; top: ${top}px`;
    const source = this.story.sourceText(step)?.trim() ?? "";
    return html("div", { class: classes("step", this.state(step)), style,
                         title: step.text, click: () => this.select(step) },
                html("div", { class: "action" }, firstLine(step.text)),
                html("div", { class: "where" }, html("b", {}, shortPlace(step)), ` ${source}`));
  }

  /** Leaves and enters the cards by the sides that face each other, or loops round within one lane. */
  arrow(step) {
    const from = this.box(step.from);
    const to = this.box(step);
    const leaves = step.lane >= step.from.lane ? 1 : -1;
    const enters = step.lane > step.from.lane ? -1 : 1;
    const start = leaves > 0 ? from.right : from.left;
    const end = enters > 0 ? to.right : to.left;
    const bend = end + enters * (GAP - 6 - 4 * (step.index % 3));  // Staggered, so that neighbours stay apart.
    const link = step.stale ? "stale" : step.link;
    const state = { current: step === this.current, later: step.index > this.current.index };
    return svg("path", {
      class: classes(`arrow ${link}`, state),
      "marker-end": `url(#${link})`,
      d: `M${start} ${from.middle} H${bend - leaves * 6} q${leaves * 6} 0 ${leaves * 6} 6 ` +
         `V${to.middle - 6} q0 6 ${-enters * 6} 6 H${end}`,
    });
  }
}
