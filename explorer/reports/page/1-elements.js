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
