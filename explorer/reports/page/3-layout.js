const GUTTER = 36;
const GAP = 30;
const NARROWEST_CARD = 200;
const PHONE_CARD = 160;
const ROOMY_CARD = 280;
const NARROW_LANE = 20;
/** These agree with `.step` in the style sheet. */
const CARD = { line: 18, frame: 24, sides: 20, margin: 8, mostLines: 8 };

/**
 * Where each step stands. Cards are in a monospaced font and are wrapped here, so none need exist to be measured.
 * With too many lanes for cards to fit in them, the lanes hold marks and the cards stand to their right.
 */
class Layout {
  /** `head` is the width of the longest lane's name, and `character` that of one in a card. */
  constructor(story, width, head, character) {
    const count = story.actors.length;
    const room = width - GUTTER;
    this.compact = room / count < Math.max(NARROWEST_CARD + GAP, head);
    this.upright = this.compact && room - count * head < ROOMY_CARD;
    this.lane = Math.floor(this.upright ? NARROW_LANE : this.compact ? head + 1 : room / count);
    this.lanesEnd = GUTTER + count * this.lane;
    this.card = this.compact ? Math.max(PHONE_CARD, width - this.lanesEnd - 12) : this.lane - GAP;
    this.width = this.lanesEnd + (this.compact ? this.card + 12 : 0);
    this.columns = Math.floor((this.card - CARD.sides) / character);
    this.tops = [CARD.margin];
    for (const step of story.steps) {
      this.tops.push(this.tops.at(-1) + this.lines(step).length * CARD.line + CARD.frame + CARD.margin);
    }
  }

  lines(step) {
    const lines = wrapped(firstLine(step.text), this.columns);
    return lines.length > CARD.mostLines ? [...lines.slice(0, CARD.mostLines - 1), "…"] : lines;
  }

  /** Of the step's card. */
  box(step) {
    const left = this.compact ? this.lanesEnd + 6 : GUTTER + step.lane * this.lane + GAP / 2;
    const top = this.tops[step.index];
    return { left, top, right: left + this.card, bottom: this.tops[step.index + 1] - CARD.margin };
  }

  /** On the step's lane, level with its first lines. */
  anchor(step) {
    return { x: GUTTER + (step.lane + 0.5) * this.lane, y: this.tops[step.index] + (CARD.line + CARD.frame) / 2 };
  }

  indexAt(y) {
    let [low, high] = [0, this.tops.length - 1];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      [low, high] = this.tops[middle] <= y ? [middle, high] : [low, middle];
    }
    return low;
  }

  /** An SVG path to the step from the one that it links to. */
  arrow(step) {
    const [from, to] = [this.anchor(step.from), this.anchor(step)];
    if (this.compact) {
      const side = step.lane > step.from.lane ? -1 : 1;
      return `M${from.x} ${from.y} Q${to.x + side * NARROW_LANE} ${to.y - 8} ${to.x + side * 7} ${to.y - 3}`;
    }
    // It leaves and enters the cards by the sides that face each other, or loops round within one lane.
    const leaves = step.lane >= step.from.lane ? 1 : -1;
    const enters = step.lane > step.from.lane ? -1 : 1;
    const [start, end] = [from.x + (leaves * this.card) / 2, to.x + (enters * this.card) / 2];
    const bend = end + enters * (GAP - 6 - 4 * (step.index % 3));  // Staggered, so that neighbours stay apart.
    return `M${start} ${from.y} H${bend - leaves * 6} q${leaves * 6} 0 ${leaves * 6} 6 ` +
           `V${to.y - 6} q0 6 ${-enters * 6} 6 H${end}`;
  }
}

