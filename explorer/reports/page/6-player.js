const STEP_MILLISECONDS = 450;
const CONTEXT_LINES = 7;

/** Steps through one violation's story, keeping the lanes, the cluster and the source in line. */
class Player {
  /** `moved` is called after each change of the current step. `extra` goes among the controls. */
  constructor(story, moved, extra) {
    this.story = story;
    const select = (step) => this.go(step.index);
    this.lanes = new Lanes(story, select);
    this.cluster = story.nodes.length > 0 ? new Cluster(story, select) : null;
    this.detail = html("section", { class: "detail" });
    this.position = html("span", { class: "position" });
    this.playButton = html("button", { class: "play", click: () => this.togglePlay() }, "Play");
    this.slider = html("input", { type: "range", min: 0, max: story.steps.length - 1, "aria-label": "Step",
                                  input: () => this.go(Number(this.slider.value)) });
    const links = new Set(story.steps.filter((step) => step.from).map(linkOf));
    const legend = [...links].map((link) => html("span", { class: `legend ${link}` }, LINKS[link].legend));
    const controls = html("div", { class: "controls" },
                          html("button", { click: () => this.move(-1) }, "Back"), this.playButton,
                          html("button", { click: () => this.move(1) }, "Next"),
                          html("button", { class: "to-failure", click: () => select(story.failure) }, "Failing step"),
                          this.slider, this.position, extra, legend);
    this.announcement = html("p", { class: "unseen", "aria-live": "polite" });
    // Playing on would move what the pointer is about to click.
    const pointerdown = (event) => event.target !== this.playButton && this.pause();
    this.element = html("div", { class: "player", pointerdown }, controls, this.lanes.element, this.announcement,
                        html("div", { class: "panel" }, this.cluster?.picture, this.cluster?.fields, this.detail));
    this.show(story.failure);
    this.moved = moved;
  }

  /** What each key does. */
  actions() {
    const [back, next] = [() => this.move(-1), () => this.move(1)];
    const toTurn = (turn) => this.go((this.story.startOfTurn(turn) ?? this.current).index);
    return {
      ArrowLeft: back, ArrowUp: back, k: back,
      ArrowRight: next, ArrowDown: next, j: next,
      "[": () => toTurn(this.current.turn - 1),
      "]": () => toTurn(this.current.turn + 1),
      Home: () => this.go(0),
      End: () => this.go(this.story.failure.index),
      " ": () => this.togglePlay(),
    };
  }

  move(by) {
    this.go(this.current.index + by);
  }

  go(index) {
    this.pause();
    this.show(this.story.steps[index] ?? this.current);
    this.announcement.textContent = `${this.current.actor}: ${this.current.text}`;
  }

  pause() {
    clearInterval(this.timer);
    this.timer = null;
    this.playButton.firstChild.data = "Play";
  }

  /** Plays up to the next step that fails; from the end, it starts again. */
  togglePlay() {
    if (this.timer) return this.pause();
    const steps = this.story.steps;
    if (this.current === steps.at(-1)) this.show(steps[0]);
    this.playButton.firstChild.data = "Pause";
    this.timer = setInterval(() => {
      this.show(steps[this.current.index + 1] ?? this.current);
      if (this.current.fails || this.current === steps.at(-1)) this.pause();
    }, this.cluster ? STEP_MILLISECONDS / 2 : STEP_MILLISECONDS);
  }

  show(step) {
    this.current = step;
    this.slider.value = step.index;
    this.position.textContent =
      `step ${step.index + 1} of ${this.story.steps.length}, turn ${step.turn + 1} of ${this.story.turnCount}`;
    this.slider.setAttribute("aria-valuetext", this.position.textContent);
    this.lanes.show(step);
    this.cluster?.show(step);
    setChildren(this.detail,
                html("h3", {}, step.actor),
                html("p", { class: classes("action", { fails: step.fails, stale: step.stale }) }, step.text),
                step.from && this.origin(step),
                step.notes.map((note) => html("p", {}, html("span", { class: "badge" }, `note ${note.number}`), note.text)),
                step.file && html("p", { class: "where" }, place(step), step.function && ` in ${step.function}`),
                libraryFrames(step), this.excerpt(step));
    this.moved?.();
  }

  origin(step) {
    const from = step.from;
    return html("p", { class: "origin" }, LINKS[linkOf(step)].origin, " ",
                jump(() => this.go(from.index), `${from.actor}: ${firstLine(from.text)}`));
  }

  excerpt(step) {
    const numbers = Array.from({ length: 2 * CONTEXT_LINES + 1 }, (_, index) => step.line - CONTEXT_LINES + index);
    const rows = numbers.filter((line) => this.story.sourceText(step, line) !== undefined).map((line) =>
      html("div", { class: classes("line", { here: line === step.line, fails: step.fails }) },
           html("span", {}, String(line)), this.story.sourceText(step, line)));
    return rows.length > 0 && html("div", { class: "source" }, rows);
  }
}

