/** A violation's steps in one list, each with its index, turn, actor, lane and notes. */
class Story {
  /** The short story is told if there is one, unless the full one is wanted. */
  constructor(violation, wantsFull) {
    const shortSteps = violation.short_turns.flatMap((turn) => turn.steps).length;
    this.canFold = shortSteps > 0 && shortSteps < violation.steps;
    this.isFolded = this.canFold && !wantsFull;
    const turns = this.isFolded ? violation.short_turns : violation.turns;
    const actors = new Set(turns.map((turn) => turn.actor));
    const others = [...actors].filter((actor) => !violation.nodes.includes(actor));
    others.sort((left, right) => left.localeCompare(right, "en", { numeric: true }));
    this.nodes = violation.nodes;
    this.actors = [...others, ...this.nodes];
    this.turnCount = turns.length;
    this.sources = violation.sources;
    this.initialFields = violation.initial_fields ?? {};
    this.steps = [];

    // A link counts the report's steps, to which an empty turn adds one here.
    const reported = [];
    turns.forEach(({ actor, steps }, turn) => {
      const lane = this.actors.indexOf(actor);
      for (const step of steps.length > 0 ? steps : [{ text: "runs", file: "" }]) {
        const entry = { ...step, actor, turn, lane, index: this.steps.length, from: reported[step.source], notes: [] };
        this.steps.push(entry);
        if (steps.length > 0) reported.push(entry);
      }
    });
    this.failure = this.steps.findLast((step) => step.fails) ?? this.steps.at(-1);
    const all = violation.turns.flatMap(({ actor, steps }) => steps.map((step) => ({ ...step, actor })));
    this.notes = violation.notes.map((note, index) => {
      const step = this.isFolded ? all[note.step] && this.foldOf(all[note.step]) : reported[note.step];
      step?.notes.push({ ...note, number: index + 1 });
      return { ...note, number: index + 1, target: step };
    });
  }

  /** The short story's step for one of the full story's: the same, or the library call that it is part of. */
  foldOf({ actor, path, line, text }) {
    const there = this.steps.filter((step) => step.actor === actor && step.path === path && step.line === line);
    return there.findLast((step) => step.text === text) ?? there.findLast((step) => !step.fails);
  }

  startOfTurn(turn) {
    return this.steps.find((step) => step.turn === turn);
  }

  /** Undefined if the line is not in the report. */
  sourceText(where, line = where.line) {
    return this.sources[where.path]?.[line];
  }
}
