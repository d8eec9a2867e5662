// What both pages share. Text reaches the page only as text nodes.
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const main = document.querySelector("main");

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const digits = (value, count = 3) => String(Number(value.toPrecision(count)));
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** Whether a folded text has every word that was typed. */
function matcher(query) {
  const words = folded(query).split(/\s+/);
  return (text) => words.every((word) => text.includes(word));
}

const searchBox = (hint, oninput) => html("input", { type: "search", id: "search", placeholder: hint, "aria-label": hint, oninput });

/** The line that says what counts as accepted. */
const criterion = () => (data.criterion ? html("p", { id: "criterion", class: "summary" }, `Counts as accepted: ${data.criterion}.`) : "");

function footer() {
  const { rules, ...settings } = data.settings;
  const hashes = Object.entries(data.sha256).filter(([, hash]) => hash);
  return html("footer", { class: "soft" },
    html("p", {}, `Made by Elsewise ${data.version}.`),
    hashes.map(([name, hash]) => html("div", {}, `SHA-256 of the ${name}: ${hash}`)),
    html("details", {}, html("summary", {}, "Settings and rules"),
      html("pre", {}, Object.entries(settings).map(([name, value]) => `${name} = ${JSON.stringify(value)}\n`)),
      html("pre", {}, rules)));
}
