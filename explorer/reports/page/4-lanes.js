const SPARE_ROWS = 30;
/** Each kind of arrow: its name in the legend, and how a step introduces the one that it comes from. */
const LINKS = {
  "reads-from": { legend: "reads from", origin: "Reads from" },
  stale: { legend: "stale read", origin: "Reads an older value, from" },
  "wake-up": { legend: "wake-up", origin: "Woken by" },
  missed: { legend: "came too early", origin: "Has missed" },
  message: { legend: "message", origin: "Sent by" },
};
const linkOf = (step) => (step.stale ? "stale" : step.link);

/** A column for each actor and a row for each step. Only rows near the view exist, so any length is quick. */
class Lanes {
  constructor(story, select) {
    this.story = story;
    this.select = select;
    this.current = story.failure;
    this.rows = new Map();
    this.heads = html("div", { class: "heads" },
                      story.actors.map((name) => html("div", { title: name }, html("span", {}, name))));
    this.ruler = html("span", { class: "ruler action", "aria-hidden": true }, "0".repeat(100));
    const markers = Object.keys(LINKS).map((link) =>
      svg("marker", { id: link, class: link, viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 9,
                      markerHeight: 9, markerUnits: "userSpaceOnUse", orient: "auto" },
          svg("path", { d: link === "missed" ? "M0 0 8 8M8 0 0 8" : "M0 0 8 4 0 8z" })));
    this.arrows = svg("g");
    this.cards = html("div", { role: "list" });
    this.sheet = html("div", { class: "sheet" },
                      svg("svg", { "aria-hidden": true }, svg("defs", {}, markers), this.arrows), this.cards);
    this.element = html("div", { class: "lanes", tabindex: 0, role: "group", "aria-label": "Steps",
                                 scroll: () => this.draw() }, this.ruler, this.heads, this.sheet);
    // Arranging changes the size of what is observed, which an observer must not do in its own turn.
    new ResizeObserver(() => requestAnimationFrame(() => this.arrange())).observe(this.element);
  }

  /** Call once the element is in the document. */
  arrange() {
    const view = this.element;
    if (view.clientWidth === 0 || view.clientWidth === this.arrangedFor) return;
    this.arrangedFor = view.clientWidth;
    view.classList.remove("upright");
    const head = Math.max(...[...this.heads.children].map((each) => each.firstChild.offsetWidth)) + 12;
    const layout = (this.layout = new Layout(this.story, view.clientWidth, head, this.ruler.offsetWidth / 100));
    view.classList.toggle("upright", layout.upright);
    const sizes = { lane: layout.lane, gutter: GUTTER, lanes: layout.lanesEnd - GUTTER, wide: layout.card };
    for (const [name, size] of Object.entries(sizes)) view.style.setProperty(`--${name}`, `${size}px`);
    this.sheet.style.width = this.heads.style.width = `${layout.width}px`;
    this.sheet.style.height = `${layout.tops.at(-1)}px`;
    this.rows.clear();
    setChildren(this.cards);
    this.show(this.current);
  }

  show(step) {
    this.current = step;
    if (!this.layout) return;
    const view = this.element;
    const { left, right, top, bottom } = this.layout.box(step);
    const height = view.clientHeight - this.heads.offsetHeight;
    view.scrollTop = clamp(view.scrollTop, bottom + 2 * CARD.frame - height, top - 2 * CARD.frame);
    view.scrollLeft = clamp(view.scrollLeft, right - view.clientWidth, left);
    this.draw();
  }

  /** A row that stays near the view stays the same element, so that a click on it is not lost. */
  draw() {
    const { scrollTop, clientHeight } = this.element;
    const first = Math.max(0, this.layout.indexAt(scrollTop) - SPARE_ROWS);
    const end = this.layout.indexAt(scrollTop + clientHeight) + SPARE_ROWS;
    for (const [step, row] of this.rows) {
      if (step.index >= first && step.index < end) continue;
      row.remove();
      this.rows.delete(step);
    }
    const steps = this.story.steps.slice(first, end);
    let next = null;
    for (const step of steps.toReversed()) {
      if (!this.rows.has(step)) this.rows.set(step, this.cards.insertBefore(this.row(step), next));
      next = this.rows.get(step);
      next.setAttribute("aria-current", step === this.current && "step");
      for (const part of next.querySelectorAll(".step, .mark")) this.markTime(part, step);
    }
    setChildren(this.arrows, steps.filter((step) => step.from).map((step) => this.markTime(this.arrow(step), step)));
  }

  markTime(element, step) {
    element.classList.toggle("current", step === this.current);
    element.classList.toggle("later", step.index > this.current.index);
    return element;
  }

  row(step) {
    const { left, top, bottom } = this.layout.box(step);
    const { x, y } = this.layout.anchor(step);
    const flags = { fails: step.fails, stale: step.stale, noted: step.notes.length > 0, decisive: step.decisive };
    const click = () => this.select(step);
    const opensTurn = this.story.steps[step.index - 1]?.turn !== step.turn;
    const source = this.story.sourceText(step)?.trim() ?? "";
    return html("div", { role: "listitem", "aria-label": step.actor },
      opensTurn && html("div", { class: "turn", style: `top: ${top - CARD.margin / 2}px` }, String(step.turn + 1)),
      this.layout.compact && html("div", { class: classes("mark", flags), click, style: `left: ${x}px; top: ${y}px` }),
      html("div", { class: classes("step", flags), click, style: `left: ${left}px; top: ${top}px; height: ${bottom - top}px` },
           html("div", { class: "action" }, this.layout.lines(step).map((line) => html("span", {}, line))),
           html("div", { class: "where" }, step.notes.map((note) => html("span", { class: "badge" }, `note ${note.number}`)),
                step.decisive && html("span", { class: "badge cause" }, "cause"),
                step.stale && html("span", { class: "badge" }, "stale"), html("b", {}, shortPlace(step)), ` ${source}`)));
  }

  arrow(step) {
    const link = linkOf(step);
    return svg("path", { class: `arrow ${link}`, "marker-end": `url(#${link})`, d: this.layout.arrow(step) });
  }
}

