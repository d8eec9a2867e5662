// A table for each section of the audit. A click on a heading sorts by it.
const SECTIONS = {
  gap: ["Gaps between groups", "Each group less all the others. The intervals hold together at 95%, so chance alone rarely puts one clear of zero."],
  outcome: ["Who has a way out", "Of the rejected rows. An undecided row may have one: nothing was found, and nothing was proved."],
  cost: ["What it costs", "Quantiles of the distance to the closest answer, over the rows with a way out."],
  change: ["What is asked for", "Of the rows with a way out, those whose closest answer makes this change."],
  blocker: ["Which rules block", "Of the impossible rows, or the undecided ones, those that get an answer when this rule alone is removed."],
  rows: ["Rows", "Those that need no change, or could not be read, count nowhere else."],
};
const ITEMS = {
  way_out: "Way out", impossible: "Impossible, proved", undecided: "Undecided", rejected: "Rejected",
  already: "No change needed", bad_row: "Unreadable", q10: "10th percentile", q25: "25th percentile",
  q50: "Median cost", q75: "75th percentile", q90: "90th percentile",
};
const isCost = (figure) => figure.section === "cost" || (figure.section === "gap" && figure.item === "q50");
const groupName = (figure) => (figure.group === null ? "All rows" : figure.group || "(empty)");
const itemName = (figure) => (figure.detail ? `${figure.item}: ${figure.detail}` : ITEMS[figure.item]);

function amount(figure, value) {
  if (value === null) return "–";
  if (figure.section !== "gap") return isCost(figure) ? digits(value) : percent(value);
  return (value > 0 ? "+" : "") + (isCost(figure) ? digits(value) : `${(100 * value).toFixed(1)} points`);
}

const costScales = Object.fromEntries(["cost", "gap"].map((section) => [section, Math.max(1e-12, ...data.figures
  .filter((figure) => figure.section === section && isCost(figure))
  .flatMap((figure) => [figure.value, figure.low, figure.high].map(Math.abs)))]));

function intervalChart(figure) {
  if (figure.value === null) return "";
  const scale = isCost(figure) ? costScales[figure.section] : 1;
  const x = (value) => (figure.section === "gap" ? 80 + (80 * value) / scale : (160 * value) / scale);
  return svg("svg", { viewBox: "0 0 160 14", "aria-hidden": true },
    svg("line", { class: "track", x1: 0, x2: 160, y1: 7, y2: 7 }),
    svg("line", { class: "track", x1: x(0), x2: x(0), y1: 0, y2: 14 }),
    figure.low !== null && svg("line", { class: "move", x1: x(figure.low), x2: x(figure.high), y1: 7, y2: 7 }),
    svg("circle", { class: "then", cx: x(figure.value), cy: 7, r: 3.5 }));
}

const line = (figure) => html("tr", figure.significant ? { class: "significant" } : {}, [
  itemName(figure),
  groupName(figure),
  amount(figure, figure.value),
  `${figure.count} of ${figure.total}`,
  figure.low === null ? "too few rows" : `${amount(figure, figure.low)} to ${amount(figure, figure.high)}`,
  intervalChart(figure),
].map((cell) => html("td", {}, cell)));

const HEADINGS = [
  ["Figure", itemName], [data.by ?? "Group", groupName], ["Value", (figure) => figure.value ?? -Infinity],
  ["Rows", (figure) => figure.count], ["95% interval", (figure) => figure.low ?? -Infinity],
];
const search = searchBox("Search groups, features and rules", () => sections.forEach((section) => section.draw()));

function sectionCard([name, [title, about]]) {
  // At first, the groups of each figure stand together.
  const together = new Map();
  for (const figure of data.figures.filter((figure) => figure.section === name))
    together.set(itemName(figure), [...(together.get(itemName(figure)) ?? []), figure]);
  const figures = [...together.values()].flat();
  const body = html("tbody", {});
  const draw = () => {
    const matches = matcher(search.value);
    body.replaceChildren(...figures.filter((figure) => matches(folded(`${groupName(figure)}\n${itemName(figure)}`))).map(line));
  };
  const sortBy = (key) => (event) => {
    const heading = event.target.closest("th");
    const sign = heading.getAttribute("aria-sort") === "descending" ? 1 : -1;
    for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    figures.sort((a, b) => sign * ((key(a) > key(b)) - (key(a) < key(b))));
    draw();
  };
  const headings = HEADINGS.map(([text, key]) => html("th", {}, html("button", { onclick: sortBy(key) }, text)));
  const table = html("table", {}, html("thead", {}, html("tr", {}, headings, html("td", {}))), body);
  draw();
  const card = html("section", { class: "card", id: name },
    html("h2", {}, title), html("p", { class: "soft" }, about), html("div", { class: "wide" }, table));
  card.hidden = !figures.length;
  return { card, draw };
}

function finding() {
  const gaps = data.figures.filter((figure) => figure.significant);
  if (!gaps.length) return html("p", { id: "finding" }, "No gap between the groups is beyond chance.");
  const groups = [...new Set(gaps.map(groupName))].join(", ");
  return html("p", { id: "finding", class: "significant" }, `Gaps beyond chance, in red below: ${groups}.`);
}

const sections = Object.entries(SECTIONS).map(sectionCard);
const overall = data.figures.filter((figure) => figure.group === null && figure.section === "outcome");
main.append(
  html("h1", {}, data.by === null ? "Audit of rejections" : `Audit of rejections by ${data.by}`),
  html("p", {}, [counted(overall[0].total, "rejected row"), ...overall.map((one) => `${itemName(one)}: ${one.count}`)].join(" · ")),
  data.by === null ? "" : finding(),
  html("div", { class: "controls" }, search),
  ...sections.map((section) => section.card), footer());
