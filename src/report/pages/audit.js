// A table for each section of the audit. A click on a heading sorts by it.
const SECTIONS = {
  ratio: ["Approval ratios", "Each group's rate of approval, over that of the reference group. The dashed line marks four fifths, a common rule of thumb."],
  gap: ["Gaps between groups", "Each group less the others. The intervals hold together at 95%, so chance alone rarely puts one clear of zero."],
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
const named = (group) => group || "(empty)";
const groupName = (figure) => (figure.group === null ? "All rows" : (figure.by ? `${figure.by}: ` : "") + named(figure.group));
const compared = (figure) => groupName(figure) + (figure.other === null ? "" : ` less ${named(figure.other)}`);
const isReference = (figure) => figure.section === "ratio" && figure.group === figure.detail;

function itemName(figure) {
  if (figure.section === "ratio") return `Ratio to ${named(figure.detail)}`;
  return figure.detail ? `${figure.item}: ${figure.detail}` : ITEMS[figure.item];
}

function amount(figure, value) {
  if (value === null) return "–";
  if (figure.section === "ratio") return value.toFixed(3);
  if (figure.section !== "gap") return isCost(figure) ? digits(value) : percent(value);
  return (value > 0 ? "+" : "") + (isCost(figure) ? digits(value) : `${(100 * value).toFixed(1)} points`);
}

const CHART_WIDTH = 160;
const FOUR_FIFTHS = 0.8;
/** A longer interval is cut off, so that it does not squeeze the others. */
const LARGEST_RATIO = 4;

/** The least round number that is at least `value`, and whose half is round too. */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 3, 4, 6, 8, 10].find((factor) => factor * power >= value * (1 - 1e-9));
}

const largest = (section) => data.figures
  .filter((figure) => figure.section === section && (section === "ratio" || isCost(figure)))
  .reduce((most, figure) => Math.max(most, ...[figure.value, figure.low, figure.high].map(Math.abs)), 0);
const SCALES = {
  cost: roundUp(largest("cost") || 1), gap: roundUp(largest("gap") || 1),
  ratio: Math.min(LARGEST_RATIO, 2 * Math.ceil(Math.max(1, largest("ratio")) / 2)),
};

/** The ends and the middle of a figure's chart. */
function ticks(figure) {
  const scale = isCost(figure) || figure.section === "ratio" ? SCALES[figure.section] : 1;
  return figure.section === "gap" ? [-scale, 0, scale] : [0, scale / 2, scale];
}

function axis(figure) {
  const unit = figure.section === "gap" ? "" : "%";
  const label = (value) => (isCost(figure) || figure.section === "ratio" ? digits(value) : `${100 * value}${unit}`);
  return svg("svg", { class: "axis", viewBox: `0 0 ${CHART_WIDTH} 14`, role: "img", "aria-label": `From ${ticks(figure).map(label).join(" to ")}` },
    ticks(figure).map((value, i) => svg("text", { x: (i * CHART_WIDTH) / 2, y: 11, "text-anchor": ["start", "middle", "end"][i] }, label(value))));
}

function intervalChart(figure) {
  if (figure.value === null) return "";
  const [low, , high] = ticks(figure);
  const x = (value) => (CHART_WIDTH * (Math.min(value, high) - low)) / (high - low);
  const mark = (value, kind) => svg("line", { class: kind, x1: x(value), x2: x(value), y1: 0, y2: 14 });
  return [
    svg("svg", { viewBox: `0 0 ${CHART_WIDTH} 14`, "aria-hidden": true },
      svg("line", { class: "track", x1: 0, x2: CHART_WIDTH, y1: 7, y2: 7 }),
      ticks(figure).map((value) => mark(value, "track")),
      figure.section === "ratio" && mark(FOUR_FIFTHS, "limit"),
      figure.low !== null && svg("line", { class: "move", x1: x(figure.low), x2: x(figure.high), y1: 7, y2: 7 }),
      svg("circle", { class: "then", cx: x(figure.value), cy: 7, r: 3.5 })),
    // Among the gaps, a cost has an axis of its own.
    figure.section === "gap" && isCost(figure) && axis(figure),
  ];
}

function interval(figure) {
  if (isReference(figure)) return "the reference";
  if (figure.section === "ratio" && figure.value === null && figure.total) return "no approval in the reference";
  return figure.low === null ? "too few rows" : `${amount(figure, figure.low)} to ${amount(figure, figure.high)}`;
}

const line = (figure) => html("tr", figure.significant ? { class: "significant" } : {}, [
  itemName(figure),
  compared(figure),
  amount(figure, figure.value) + (figure.is_below ? ", below four fifths" : ""),
  `${figure.count} of ${figure.total}`,
  interval(figure),
  intervalChart(figure),
].map((cell) => html("td", {}, cell)));

const HEADINGS = [
  ["Figure", itemName], [data.figures.some((figure) => figure.by) ? "Group" : data.by ?? "Group", groupName], ["Value", (figure) => figure.value ?? -Infinity],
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
    body.replaceChildren(...figures.filter((figure) => matches(folded(`${compared(figure)}\n${itemName(figure)}`))).map(line));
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
  const table = html("table", {}, html("thead", {}, html("tr", {}, headings, html("td", {}, axis({ section: name })))), body);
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
  const kinds = gaps.some((figure) => figure.section === "ratio") ? "Gaps or ratios" : "Gaps";
  return html("p", { id: "finding", class: "significant" }, `${kinds} beyond chance, in red below: ${groups}.`);
}

const sections = Object.entries(SECTIONS).map(sectionCard);
const below = data.figures.filter((figure) => figure.is_below).map(groupName);
const overall = data.figures.filter((figure) => figure.group === null && figure.section === "outcome");
main.append(
  html("h1", {}, data.by === null ? "Audit of rejections" : `Audit of rejections by ${data.by}`),
  html("p", {}, [counted(overall[0].total, "rejected row"), ...overall.map((one) => `${itemName(one)}: ${one.count}`)].join(" · ")),
  criterion(),
  data.by === null ? "" : finding(),
  below.length ? html("p", { id: "below", class: "significant" }, `Approved at under four fifths of the reference's rate: ${below.join(", ")}.`) : "",
  html("div", { class: "controls" }, search),
  ...sections.map((section) => section.card), footer());
