// Reads a pasted row: a JSON object, or a line of a table with or without its header.

export const folded = (text) => text.normalize("NFC").replace(/\s+/g, "").toLowerCase();

/** The lines of a table as cells, which may be in double quotes. */
function linesOf(text) {
  const first = text.replace(/"[^"]*"/g, "").split("\n")[0];
  const separator = ["\t", ";", ","].find((one) => first.includes(one)) ?? ",";
  const cell = new RegExp(`(?: *"((?:[^"]|"")*)" *|([^${separator}\\n]*))(${separator}|\\n|$)`, "gy");
  const lines = [[]];
  for (const [, quoted, plain, end] of text.matchAll(cell)) {
    lines.at(-1).push(quoted?.replaceAll('""', '"') ?? plain.trim());
    if (end === "") break;
    if (end === "\n") lines.push([]);
  }
  return lines.filter((line) => line.some(Boolean));
}

function fromJson(text) {
  let given;
  try {
    given = JSON.parse(text);
  } catch {
    throw new Error("This is not whole JSON.");
  }
  const rows = [given.rows ?? given].flat();
  if (rows.length !== 1 || rows[0]?.constructor !== Object) throw new Error("Paste one row.");
  return Object.entries(rows[0]).map(([name, cell]) => [name, String(cell ?? "")]);
}

function fromTable(text, columns) {
  const lines = linesOf(text);
  if (lines.length > 2) throw new Error("Paste one row.");
  const [names, cells = []] = lines.length === 2 ? lines : [columns, lines[0]];
  if (cells.length !== names.length) {
    const advice = lines.length === 2 ? "" : ` Paste its header too, or give: ${columns.join(", ")}.`;
    throw new Error(`The row has ${cells.length} cells, for ${names.length} columns.${advice}`);
  }
  return names.map((name, place) => [name, cells[place]]);
}

/** A Map from each of the columns to its cell. A part of a row is refused, as the rest would be another row's. */
export function pastedRow(text, columns) {
  const pairs = /^\s*[{[]/.test(text) ? fromJson(text) : fromTable(text, columns);
  return new Map(columns.map((column) => {
    const exact = pairs.filter(([name]) => name === column);
    const found = exact.length ? exact : pairs.filter(([name]) => folded(name) === folded(column));
    if (found.length !== 1) throw new Error(`The row has ${found.length ? "more than one" : "no"} column "${column}".`);
    return [column, found[0][1]];
  }));
}
