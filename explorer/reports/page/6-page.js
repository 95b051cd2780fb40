const KEY_HELP = "Keys: ← → step, [ ] turn, Home start, End failure, Space play, n p next and previous entry";

/** The whole report. An entry is one violation, or one test that has none. */
class Page {
  constructor(report) {
    this.entries = report.tests.flatMap((test) =>
      test.violations.length > 0 ? test.violations.map((violation) => ({ test, violation })) : [{ test }]);
    this.tabs = this.entries.map(({ test, violation }, index) =>
      html("button", { class: test.verdict, click: () => this.open(index) },
           `${test.name}: ${violation ? `${violation.kind} ${shortPlace(violation)}` : test.verdict}`));
    this.main = html("main");
    document.title = `${report.binary}: ${report.verdict} - Heddle`;
    // With one entry there are no tabs to name its test.
    const only = this.entries.length === 1 && report.tests[0].name !== "main" ? `: ${report.tests[0].name}` : "";
    const header = html("header", {}, html("b", {}, "Heddle"), html("h1", {}, report.binary + only),
                        html("span", { class: `verdict ${report.verdict}` }, report.verdict));
    document.body.append(header, html("nav", {}, this.tabs.length > 1 && this.tabs), this.main);
    setChildren(this.main, this.block("Error", report.error));
    document.addEventListener("keydown", (event) => this.press(event));
    this.open(Math.max(0, this.entries.findIndex((entry) => entry.violation)));
  }

  press(event) {
    const actions = { n: () => this.open(this.index + 1), p: () => this.open(this.index - 1),
                      ...this.player?.actions() };
    if (event.altKey || event.ctrlKey || event.metaKey || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  }

  open(index) {
    if (!this.entries[index]) return;
    const { test, violation } = this.entries[(this.index = index)];
    this.tabs.forEach((tab, each) => tab.setAttribute("aria-current", each === index));
    this.player?.pause();
    this.player = violation?.turns.length > 0 ? new Player(violation) : null;
    setChildren(this.main, violation && this.finding(violation), this.summary(test));
  }

  finding(violation) {
    const [headline, ...more] = violation.message.split("\n");
    return [
      html("h2", {}, html("span", { class: "kind" }, violation.kind), " ", headline, " ",
           html("span", { class: "where" }, place(violation))),
      more.length > 0 && html("pre", { class: "message" }, more.join("\n")),
      violation.notes.map((note) =>
        html("p", { class: "note" }, note.file && html("span", { class: "where" }, `${place(note)} `), note.text)),
      violation.remark && html("p", { class: "remark" }, violation.remark),
      this.player && [this.player.element, html("p", { class: "keys" }, KEY_HELP)],
      this.block("Output of the failing run", violation.output),
      this.block(violation.minimal ? "Script (minimal)" : "Script", violation.script_text),
      this.block("To replay it", violation.replay),
    ];
  }

  summary(test) {
    return html("section", { class: "summary" },
                html("h3", {}, `${test.name}: ${test.verdict}`),
                [test.outcome, `under ${test.coverage}`, ...test.caveats].map((text) => html("p", {}, text)));
  }

  block(title, text) {
    return text && html("section", {}, html("h3", {}, title), html("pre", {}, text));
  }
}

new Page(JSON.parse(document.getElementById("report").textContent));
