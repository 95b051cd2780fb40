/** A test's verdict, with all that the terminal says of it. */
function summary(test, programArguments) {
  const sentences = [test.outcome, ...test.remarks, programArguments && `The program's arguments: ${programArguments}`];
  return html("section", { class: "summary" },
              html("h2", {}, `${test.name}: ${test.verdict}`), paragraphs(sentences), test.tables.map(table));
}

const paragraphs = (sentences) => sentences.filter(Boolean).map((text) => html("p", {}, text));

/** The first cell of each row heads it. */
function table({ title, rows, remarks }) {
  const row = ([first, ...others]) =>
    html("tr", {}, html("th", { scope: "row" }, first), others.map((cell) => html("td", {}, cell)));
  return [html("h3", {}, title), rows.length > 0 && html("table", {}, html("tbody", {}, rows.map(row))),
          paragraphs(remarks)];
}

