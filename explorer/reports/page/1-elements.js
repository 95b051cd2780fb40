// Builds elements. Strings only ever become text nodes or attribute values, so users' text stays text.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  setChildren(node, ...children);
  return node;
}

/** A child may be a list of children, and one that is false, empty or missing is left out. */
function setChildren(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** classes("step", {stale: true}) is "step stale". */
const classes = (base, flags) => [base, ...Object.keys(flags).filter((name) => flags[name])].join(" ");

const place = (where) => (where.file && where.line ? `${where.file}:${where.line}` : where.file);
const shortPlace = (where) => place(where).split("/").pop();
const firstLine = (text) => text.split("\n")[0];
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** A button that reads as a link. */
const jump = (click, ...children) => html("button", { class: "jump", click }, ...children);

/** The calls inside libraries, innermost first, that lie between the user's line and what was done. */
function libraryFrames({ frames }) {
  if (!frames) return null;
  return html("details", { class: "frames where" }, html("summary", {}, "Inside libraries"),
              frames.map((frame) => html("p", {}, `in ${frame.function}, at ${place(frame)}`)));
}

/** A heading, with the text below it. Nothing if there is no text. */
function block(title, text, { copies } = {}) {
  if (!text) return null;
  const body = html("pre", { tabindex: 0 }, text);
  return html("section", {}, html("div", { class: "title" }, html("h2", {}, title), copies && copyButton(body, copies)),
              body);
}

/** A page that is served over plain HTTP has no clipboard, so there the text is selected instead. */
function copyButton(source, what) {
  const status = html("span", { class: "status", role: "status" });
  const click = async () => {
    try {
      await navigator.clipboard.writeText(source.textContent);
      status.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(source);
      status.textContent = "Selected: copy it with your keyboard";
    }
  };
  return [html("button", { class: "copy", click }, `Copy the ${what}`), status];
}

/** Breaks a line after spaces, or within a word that is too long. The parts add up to the line. */
function wrapped(line, columns) {
  const parts = [];
  while (line.length > columns) {
    const end = line.lastIndexOf(" ", columns) + 1 || columns;
    parts.push(line.slice(0, end));
    line = line.slice(end);
  }
  return [...parts, line];
}
