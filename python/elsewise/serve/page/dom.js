// Text reaches the page only as text nodes and attributes' values.

export const byId = (id) => document.getElementById(id);

export function html(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const labelled = (text, control) => html("label", {}, text, control);

/** Each choice is a value and its text. */
export const select = (attributes, choices) =>
  html("select", attributes, choices.map(([value, text]) => html("option", { value }, text)));
