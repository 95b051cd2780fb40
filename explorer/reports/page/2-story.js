/** A violation's steps in one list, each with its index, turn, actor and lane. */
class Story {
  constructor(violation) {
    const turns = violation.turns;
    const actors = new Set(turns.map((turn) => turn.actor));
    const others = [...actors].filter((actor) => !violation.nodes.includes(actor));
    others.sort((left, right) => left.localeCompare(right, "en", { numeric: true }));
    this.nodes = violation.nodes;
    this.actors = [...others, ...this.nodes];
    this.turnCount = turns.length;
    this.sources = violation.sources;
    this.steps = [];

    // A link counts the report's steps, to which an empty turn adds one here.
    const reported = [];
    turns.forEach(({ actor, steps }, turn) => {
      const lane = this.actors.indexOf(actor);
      for (const step of steps.length > 0 ? steps : [{ text: "runs", file: "" }]) {
        const entry = { ...step, actor, turn, lane, index: this.steps.length, from: reported[step.source] };
        this.steps.push(entry);
        if (steps.length > 0) reported.push(entry);
      }
    });
    this.failure = this.steps.findLast((step) => step.fails) ?? this.steps.at(-1);
  }

  startOfTurn(turn) {
    return this.steps.find((step) => step.turn === turn);
  }

  /** Undefined if the line is not in the report. */
  sourceText(where, line = where.line) {
    return this.sources[where.path]?.[line];
  }
}
