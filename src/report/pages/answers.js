// A card for each row. Only the rows in view are drawn, which keeps a large file quick.
const STEP = 25;
const MOST_PRINTED = 500;
const WIDTH = 300;
/** In a chart's units: the space between the labels of two levels, and the width below which a label says nothing. */
const LABEL_GAP = 8;
const LEAST_LABEL = 18;
const STATUSES = {
  optimal: "Closest, proved", found: "Way out", already: "No change needed",
  impossible: "Impossible, proved", not_found: "Undecided", bad_row: "Unreadable",
};
const features = new Map(data.features.map((feature) => [feature.name, feature]));
const first = (row) => row.answers[0] ?? {};
/** Rows without the figure come last. */
const by = (figure, sign) => (a, b) => {
  const [x, y] = [figure(a) ?? null, figure(b) ?? null];
  return (x === null) - (y === null) || sign * (x - y) || a.row - b.row;
};
const ORDERS = {
  "Order of the file": by((row) => row.row, 1),
  "Smallest change first": by((row) => first(row).distance, 1),
  "Largest change first": by((row) => first(row).distance, -1),
  "Fewest features first": by((row) => first(row).changes?.length, 1),
  "Highest score first": by((row) => row.before, -1),
  "Least typical first": by((row) => first(row).lof, -1),
};

const chart = (description, height, ...parts) =>
  svg("svg", { viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": description }, ...parts);

/** A hollow dot for now, and a full one for the answer. An empty cell has no place, so `from` is null. */
const move = (from, to, y) => [
  from !== null && svg("line", { class: "move", x1: from, x2: to, y1: y, y2: y }),
  from !== null && svg("circle", { class: "now", cx: from, cy: y, r: 4.5 }),
  svg("circle", { class: "then", cx: to, cy: y, r: 4.5 }),
];

function bins(counts, edge, titles = []) {
  const most = counts.reduce((a, b) => Math.max(a, b), 1);
  return counts.map((count, i) => {
    const height = count ? Math.max(1, (40 * count) / most) : 0;
    const width = edge(i + 1) - edge(i);
    return svg("rect", { class: "bin", x: edge(i) + 0.05 * width, width: 0.9 * width, y: 42 - height, height },
      svg("title", {}, `${titles[i] ?? ""} ${counted(count, "row")}`));
  });
}

function numberChart(feature, change) {
  const values = [change.from ?? change.to, change.to, ...Object.values(change.range ?? {})];
  const [low, high] = [Math.min(feature.low, ...values), Math.max(feature.high, ...values)];
  const x = (value) => (WIDTH * (value - low)) / (high - low || 1);
  const edge = (i) => x(feature.low + (i * (feature.high - feature.low)) / feature.counts.length);
  const ends = feature.percent ? [low, high].map((end) => `${digits(100 * end, 4)}%`)
    : feature.whole ? [Math.ceil(low), Math.floor(high)] : [digits(low, 4), digits(high, 4)];
  const { min, max } = change.range ?? {};
  return [
    bins(feature.counts, edge),
    change.range && svg("rect", { class: "band", x: x(min), width: x(max) - x(min), y: 0, height: 54 }),
    move(change.words.is_filled ? null : x(change.from), x(change.to), 49),
    svg("text", { x: 0, y: 68 }, ends[0]),
    svg("text", { x: WIDTH, y: 68, "text-anchor": "end" }, ends[1]),
  ];
}

const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: "11px system-ui, sans-serif" });
const fits = (text, room) => ruler.measureText(text).width <= room;

function shortened(text, room) {
  if (fits(text, room)) return text;
  let start = "";
  for (const character of text) {
    if (!fits(`${start}${character}…`, room)) break;
    start += character;
  }
  return `${start.trimEnd()}…`;
}

/** A level's label, centred at `x` in one line or two, and no wider than `room`. */
function levelLabel(label, x, room) {
  const words = label.split(" ");
  let taken = 1;
  while (taken < words.length && fits(words.slice(0, taken + 1).join(" "), room)) taken += 1;
  const lines = [words.slice(0, taken), words.slice(taken)].map((line) => shortened(line.join(" "), room));
  return svg("text", { "text-anchor": "middle" }, lines.map((line, i) => line && svg("tspan", { x, y: 68 + 12 * i }, line)));
}

function levelChart({ levels, level_labels: labels, counts }, change) {
  const edge = (i) => (WIDTH * i) / levels.length;
  const x = (level) => edge(levels.indexOf(level) + 0.5);
  const room = edge(1) - LABEL_GAP;
  return [
    bins(counts, edge, labels),
    move(change.words.is_filled ? null : x(change.from), x(change.to), 49),
    room >= LEAST_LABEL && labels.map((label, i) => levelLabel(label, edge(i + 0.5), room)),
  ];
}

function changeFigure(change, follows) {
  const feature = features.get(change.feature);
  const caption = `${follows ? "As a result, " : ""}${feature.label}: ${change.words.from} → ${change.words.to} ${feature.unit}`;
  const parts = (feature.levels.length ? levelChart : numberChart)(feature, change);
  return html("figure", follows ? { class: "consequence" } : {}, html("figcaption", {}, caption), chart(`${caption}, against the data`, feature.levels.length ? 82 : 70, ...parts));
}

function typicality(lof) {
  if (lof === null) return "Not measured";
  const words = lof <= 1.2 ? "Typical of the data" : lof <= 1.5 ? "Somewhat unusual" : "Unusual";
  return `${words} (outlier factor ${lof.toFixed(2)})`;
}

function proof(answer) {
  const others = answer.option > 1 ? " that differs from the earlier options" : "";
  const ranges = answer.changes.some((change) => change.range?.min < change.range?.max) ? " The shaded ranges give the same outcome." : "";
  if (answer.status === "optimal") return `No answer${others} is closer by more than ${digits(100 * data.settings.gap)}%.${ranges}`;
  if (answer.lower_bound > 0) return `No answer${others} is closer than ${digits(answer.lower_bound)}.${ranges}`;
  return `Valid. A closer answer may exist.${ranges}`;
}

const fact = (name, ...said) => html("div", {}, html("dt", {}, name), html("dd", {}, ...said));
const scoreName = (row) => (row.is_interval ? "Value" : `Probability of ${row.target}`);
const score = (row, value) => (row.is_interval ? digits(value, 6) : percent(value));

function optionSection(row, answer) {
  const scores = `${score(row, row.before)} → ${score(row, answer.after)}`;
  const track = svg("line", { class: "track", x1: 0, x2: WIDTH, y1: 7, y2: 7 });
  return html("section", { class: "option" },
    html("div", { class: "soft" }, `Option ${answer.option}, at distance ${digits(answer.distance)}`),
    html("p", { class: "sentence" }, answer.sentence),
    html("div", { class: "grid" },
      answer.changes.map((change) => changeFigure(change, false)),
      answer.consequences.map((change) => changeFigure(change, true))),
    html("dl", { class: "grid" },
      fact(scoreName(row), scores, !row.is_interval && chart(scores, 14, track, move(WIDTH * row.before, WIDTH * answer.after, 7))),
      fact("How typical", typicality(answer.lof)),
      fact("What was proved", proof(answer))));
}

function printAlone(event) {
  event.target.closest(".card").classList.add("chosen");
  main.classList.add("alone");
  print();
}

function card(row) {
  const labels = row.other_cells.map((cell, c) => cell && `${data.columns[c]} ${cell}`.trim()).filter(Boolean);
  const options = row.answers.filter((answer) => answer.changes.length);
  return html("article", { class: "card" },
    html("header", {},
      html("h2", {}, `Row ${row.row}`),
      html("span", { class: "labels" }, labels.join(" · ")),
      html("span", { class: `badge ${row.status}` }, STATUSES[row.status]),
      html("button", { onclick: printAlone }, "Print")),
    !options.length && html("p", { class: "sentence" }, row.sentence),
    !options.length && row.before !== null && html("p", {}, `${scoreName(row)}: ${score(row, row.before)}`),
    row.note && html("p", { class: "soft" }, row.note),
    options.map((answer) => optionSection(row, answer)));
}

let matching = [];
let texts;
const present = Object.keys(STATUSES)
  .map((name) => [name, data.rows.filter((row) => row.status === name).length])
  .filter(([, count]) => count);
const search = searchBox("Search ids, values and sentences", refresh);
const filter = html("select", { id: "status", "aria-label": "Status", onchange: refresh },
  html("option", { value: "" }, "Any status"), present.map(([name]) => html("option", { value: name }, STATUSES[name])));
const order = html("select", { id: "order", "aria-label": "Order", onchange: refresh },
  Object.keys(ORDERS).map((name) => html("option", {}, name)));
const tally = html("p", { id: "shown", class: "soft summary", "aria-live": "polite" });
const list = html("div", {});
const more = html("button", { class: "more", onclick: () => show(list.children.length + STEP) }, "Show more");

function show(count) {
  while (list.children.length > count) list.lastChild.remove();
  list.append(...matching.slice(list.children.length, count).map(card));
  more.hidden = list.children.length === matching.length;
  tally.textContent = `${list.children.length} of ${counted(matching.length, "row")} shown. ` +
    "Bars are the data; a hollow dot is the row now, and a full dot the answer.";
}

function refresh() {
  const words = (row) => [`row ${row.row}`, ...row.cells, row.note, row.sentence, ...row.answers.map((one) => one.sentence)];
  if (search.value) texts ??= data.rows.map((row) => folded(words(row).join("\n")));
  const matches = matcher(search.value);
  matching = data.rows
    .filter((row, i) => (!filter.value || row.status === filter.value) && (!search.value || matches(texts[i])))
    .sort(ORDERS[order.value]);
  list.replaceChildren();
  show(STEP);
}

let onScreen;
onbeforeprint = () => {
  onScreen = list.children.length;
  if (!main.classList.contains("alone")) show(Math.max(onScreen, MOST_PRINTED));
};
onafterprint = () => {
  main.classList.remove("alone");
  main.querySelector(".chosen")?.classList.remove("chosen");
  show(onScreen);
};

main.append(
  html("h1", {}, "What would change the decision"),
  html("p", { class: "summary" },
    [counted(data.rows.length, "row"), ...present.map(([name, count]) => `${STATUSES[name]}: ${count}`)].join(" · ")),
  criterion(),
  ...data.cautions.map((caution) => html("p", { class: "caution summary" }, caution)),
  html("div", { class: "controls" }, search, filter, order),
  tally, list, more, footer());
refresh();
