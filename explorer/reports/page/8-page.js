const KEY_HELP = "Keys: ← → step, [ ] turn, Home start, End failure, Space play, n p next and previous entry";
/** Browsers refuse a page that rewrites its address as fast as a key repeats. */
const ADDRESS_MILLISECONDS = 100;

/** Whether the key already means something to the element that has the focus. */
function isTaken({ key, target }) {
  if (key === " ") return target.matches("button, input, pre, summary");
  return /^(Arrow|Home|End)/.test(key) && target.matches("input, pre");
}

/** The whole report. An entry is one violation, or one test that has none. */
class Page {
  constructor(report) {
    this.report = report;
    this.entries = report.tests.flatMap((test) => test.violations.length === 0
      ? [{ test }] : test.violations.map((violation, index) => ({ test, violation, number: index + 1 })));
    this.tabs = this.entries.map((entry) => {
      const { test, violation } = entry;
      return html("a", { class: test.verdict, href: this.address(entry) },
                  `${test.name}: ${violation ? `${violation.kind} ${shortPlace(violation)}` : test.verdict}`);
    });
    this.main = html("main", {}, block("Error", report.error));
    document.title = `${report.binary}: ${report.verdict} - Heddle`;
    // With one entry there are no tabs to name its test.
    const only = this.entries.length === 1 && report.tests[0].name !== "main" ? `: ${report.tests[0].name}` : "";
    document.body.append(html("header", {}, html("b", {}, "Heddle"), html("h1", {}, report.binary + only),
                              html("span", { class: `verdict ${report.verdict}` }, report.verdict)),
                         this.tabs.length > 1 ? html("nav", { "aria-label": "Tests" }, this.tabs) : "", this.main);
    document.addEventListener("keydown", (event) => this.press(event));
    window.addEventListener("hashchange", () => this.followAddress());
    this.followAddress();
  }

  address({ test, number }, isFull, step) {
    const parts = [["test", test.name], number > 1 && ["violation", number], isFull && ["story", "full"],
                   step && ["step", step.index + 1]];
    return `#${new URLSearchParams(parts.filter(Boolean))}`;
  }

  /** What the address does not name is the first violation, at its failing step. */
  followAddress() {
    clearTimeout(this.addressTimer);
    const wanted = new URLSearchParams(location.hash.slice(1));
    const ofTest = this.entries.filter((entry) => entry.test.name === wanted.get("test"));
    const entry = ofTest[wanted.get("violation") - 1] ?? ofTest[0] ?? this.entries.find((each) => each.violation);
    this.open(Math.max(0, this.entries.indexOf(entry)), wanted.get("story") === "full");
    if (wanted.has("step")) this.player?.go(wanted.get("step") - 1);
  }

  writeAddress() {
    const address = this.address(this.entries[this.index], this.isFull, this.player.current);
    clearTimeout(this.addressTimer);
    this.addressTimer = setTimeout(() => history.replaceState(null, "", address), ADDRESS_MILLISECONDS);
  }

  press(event) {
    const turnTo = (by) => () => {
      if (!this.tabs[this.index + by]) return;
      history.pushState(null, "", this.tabs[this.index + by].href);
      this.followAddress();
    };
    const actions = { n: turnTo(1), p: turnTo(-1), ...this.player?.actions() };
    if (event.altKey || event.ctrlKey || event.metaKey || !Object.hasOwn(actions, event.key) || isTaken(event)) return;
    event.preventDefault();
    actions[event.key]();
  }

  open(index, isFull) {
    if (!this.entries[index]) return;
    const { test, violation } = this.entries[(this.index = index)];
    this.tabs.forEach((tab, each) => tab.setAttribute("aria-current", each === index));
    this.player?.pause();
    this.isFull = isFull;
    const story = violation && new Story(violation, isFull);
    const otherStory = story?.canFold && html("a", { class: "jump other-story", href: this.address(this.entries[index], !isFull) },
                                              isFull ? "Short story" : `All ${violation.steps} steps`);
    this.player = story?.steps.length > 0 ? new Player(story, () => this.writeAddress(), otherStory) : null;
    const parts = [violation && this.finding(violation, story), summary(test, this.report.arguments)];
    // Advice on orders is what its reader came for.
    setChildren(this.main, block("Error", this.report.error), test.orders ? parts.reverse() : parts);
    this.player?.lanes.arrange();
  }

  finding(violation, story) {
    const [headline, ...more] = violation.message.split("\n");
    return [
      html("h2", { class: "headline" }, html("span", { class: "kind" }, violation.kind), " ", headline, " ",
           html("span", { class: "where" }, place(violation))),
      more.length > 0 && html("pre", { class: "message", tabindex: 0 }, more.join("\n")),
      libraryFrames(violation),
      violation.cause && html("p", { class: "cause" }, violation.cause),
      story.notes.map((note) => [this.note(note), libraryFrames(note)]),
      violation.remark && html("p", { class: "remark" }, violation.remark),
      this.player && [this.player.element, html("p", { class: "keys" }, KEY_HELP)],
      block("Output of the failing run", violation.output),
      block(violation.minimal ? "Script (minimal)" : "Script", violation.script_text, { copies: "script" }),
      block("To fail without explorer, paste into the test", violation.scheduler_lines, { copies: "lines" }),
      block("To replay it", violation.replay, { copies: "command" }),
      block("To look for memory orders that repair it", violation.orders_command, { copies: "command" }),
    ];
  }

  note(note) {
    return html("p", { class: "note" },
                html("span", { class: "badge" }, `note ${note.number}`),
                note.file && html("span", { class: "where" }, `${place(note)} `), note.text,
                note.target && [" ", jump(() => this.player.go(note.target.index), `step ${note.target.index + 1}`)]);
  }
}

new Page(JSON.parse(document.getElementById("report").textContent));
