// The service's replies for one row, as nodes.
import { html } from "./dom.js";

const soft = (...said) => html("p", { class: "soft" }, ...said);

function scores(row, isClass, ...values) {
  const shown = values.map((value) => (isClass ? `${(100 * value).toFixed(1)}%` : Number(value.toPrecision(6))));
  return `${isClass ? `Probability of ${row.target}` : "Value"}: ${shown.join(" → ")}`;
}

export function optionNodes({ rows: [row], settings, criterion }, classes) {
  const isClass = Array.isArray(settings.target) || classes.includes(row.target);
  const options = row.answers.filter((answer) => answer.changes.length);
  const item = (answer) => html("li", {},
    html("p", { class: "sentence" }, answer.sentence),
    soft(scores(row, isClass, row.before, answer.after), " ",
      answer.status === "optimal" && answer.option === 1 && html("span", { class: "badge" }, "Closest, proved")));
  const said = options.length ? [html("ol", {}, options.map(item))]
    : [html("p", { class: "sentence" }, row.sentence), soft(scores(row, isClass, row.before))];
  const accepted = html("p", { id: "criterion", class: "soft" }, `Counts as accepted: ${criterion}.`);
  return options.length ? [soft(row.note), ...said, accepted] : [...said, soft(row.note), accepted];
}

export function leverNodes({ rows: [row] }, fields) {
  if (row.status === "already") return [html("p", {}, "None is needed.")];
  const line = (lever) => {
    const { feature, isLocked } = fields.find((one) => one.feature.name === lever.feature);
    const none = lever.status === "not_found" ? "None found; one may still exist."
      : feature.frozen || isLocked() ? "Locked."
      : lever.from === null ? "Unknown, and no allowed change is enough." : "No allowed change is enough, proved.";
    return html("tr", { class: lever.status },
      html("th", { scope: "row" }, feature.label),
      html("td", {}, lever.to === null ? none : lever.sentence, lever.status === "found" && soft("A smaller change may do.")));
  };
  return [html("table", {}, html("tbody", {}, row.levers.map(line)))];
}
