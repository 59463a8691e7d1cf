"use strict";
// The whole lists of findings, pages, moves and changes. They are packed into the page, and are
// shown one at a time in a dialog, to search, copy and download.
//
//   #list=pages&of=DOMAIN&only=COLUMN:VALUE&find=words     where the value * means any but none

const LIST_PARAMETERS = ["list", "of", "only", "find"];
const ROWS_AT_ONCE = 200;
const LINES_IN_A_CELL = 3;
const LONGEST_CELL = 32_000; // that a spreadsheet takes
const LISTS = {
  findings: { title: "Findings", columns: ["subject", "severity", "title", "message", "listed_in", "linked_from"] },
  pages: { title: "Pages", columns: ["url", "standing", "status", "title", "listed", "inlinks", "traffic", "redirects_to", "reason"] },
  moves: { title: "Former pages", columns: ["url", "outcome", "status", "final", "suggested", "traffic"] },
  changes: { title: "Changes", columns: ["subject", "change", "title", "message"] },
};
const HEADINGS = {
  subject: "Address", url: "Address", message: "What was seen", inlinks: "Links to it",
  listed: "Listed in", final: "Leads to", suggested: "Should lead to", reason: "Why",
};

const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => Array.from(within.querySelectorAll(selector));
const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const headingOf = (column) => HEADINGS[column] ?? column[0].toUpperCase() + column.slice(1).replace("_", " ");
const cellText = (cell) => (Array.isArray(cell) ? cell.join("\n") : String(cell ?? ""));
const wordsOf = (phrase) => (phrase ?? "").toLowerCase().split(/\s+/).filter(Boolean);

function element(name, content = [], properties = {}) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...[content].flat()); // a string becomes text, never markup
  return made;
}

// Unpacking

const unpacked = new Map();

function packedList(name, domain) {
  return all(".packed").find(({ dataset }) => dataset.list === name && dataset.of === domain);
}

// Gives the list's columns, by name.
function unpack(template) {
  if (!unpacked.has(template)) {
    const text = atob(template.content.textContent);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    unpacked.set(template, new Response(stream).json());
  }
  return unpacked.get(template);
}

// The positions of the rows that meet the conditions and have all the words.
function matchingRows(columns, conditions, words) {
  const searched = Object.values(columns);
  const meets = (row, [column, value]) =>
    value === "*" ? Boolean(columns[column]?.[row]) : columns[column]?.[row] === value;
  const has = (row, word) => searched.some((cells) => cellText(cells[row]).toLowerCase().includes(word));
  return Array.from((searched[0] ?? []).keys()).filter(
    (row) => conditions.every((one) => meets(row, one)) && words.every((word) => has(row, word)),
  );
}

// Drawing

let shownList = { columns: {}, rows: [], shown: [], drawn: 0 };

async function drawList(view) {
  const dialog = byId("list");
  const name = view.get("list");
  if (!dialog || !name) return dialog?.close();
  const template = packedList(name, view.get("of"));
  byId("list-title").textContent = `${LISTS[name]?.title ?? "List"} of ${view.get("of")}`;
  byId("list-search").value = view.get("find") ?? "";
  byId("list-cut").hidden = !template?.dataset.cut;
  byId("list-cut").textContent = template?.dataset.cut ?? "";
  if (!dialog.open) {
    byId("list-count").textContent = "Unpacking…";
    byId("list-rows").hidden = true;
    dialog.showModal();
    byId("list-title").focus();
  }
  const address = location.hash;
  const columns = template ? await unpack(template) : {};
  if (address !== location.hash) return; // the reader has gone on meanwhile

  const conditions = view.getAll("only").map((one) => one.split(/:(.*)/s, 2));
  const rows = matchingRows(columns, conditions, wordsOf(view.get("find")));
  const isOfOneCheck = conditions.some(([column]) => column === "check");
  const said = [...conditions.filter(([, value]) => value !== "*").map(([column]) => column), isOfOneCheck && "title"];
  const shown = (LISTS[name]?.columns ?? []).filter(
    (column) => !said.includes(column) && rows.some((row) => columns[column][row] !== null),
  );
  shownList = { name, domain: view.get("of"), columns, rows, shown, drawn: 0 };
  byId("list-only").textContent = conditions.map((one) => describeCondition(one, columns)).join(" · ");
  byId("list-links").hidden = !rows.some((row) => unnamedLinks(columns, row) > 0);
  byId("list-rows").hidden = !rows.length;
  byId("list-rows").tHead.replaceChildren(
    element("tr", shown.map((column) => element("th", headingOf(column), { scope: "col" }))),
  );
  byId("list-rows").tBodies[0].replaceChildren();
  for (const id of ["list-copy", "list-download"]) byId(id).disabled = !rows.length;
  drawMoreRows();
  if (!template) byId("list-count").textContent = "This report has no such list.";
}

function describeCondition([column, value], columns) {
  if (column === "check") return columns.title?.[columns.check.indexOf(value)] ?? value;
  if (value === "*") return column === "inlinks" ? "linked" : column;
  return value;
}

function drawMoreRows() {
  const { columns, rows, shown, drawn } = shownList;
  const next = rows.slice(drawn, drawn + ROWS_AT_ONCE);
  const drawRow = (row) => element("tr", shown.map((column) => drawCell(columns, column, row)));
  byId("list-rows").tBodies[0].append(...next.map(drawRow));
  shownList.drawn += next.length;
  const isWhole = shownList.drawn === rows.length;
  byId("list-more").hidden = isWhole;
  byId("list-count").textContent = !rows.length
    ? "No row matches."
    : `${counted(rows.length, "row")}${isWhole ? "" : `. The first ${number(shownList.drawn)} are shown; a copy or a download has all`}.`;
}

const unnamedLinks = ({ inlinks, linked_from }, row) => (linked_from?.[row] ? inlinks[row] - linked_from[row].length : 0);

function drawCell(columns, column, row) {
  const value = columns[column][row];
  const texts = Array.isArray(value) ? value : [typeof value === "number" ? number(value) : value];
  const lines = texts.slice(0, LINES_IN_A_CELL).map((text) => element(texts.length > 1 ? "div" : "span", text));
  const rest = texts.slice(LINES_IN_A_CELL);
  if (rest.length) lines.push(element("details", [element("summary", `${number(rest.length)} more`), rest.join("\n")]));
  const unnamed = column === "linked_from" ? unnamedLinks(columns, row) : 0;
  if (unnamed > 0) lines.push(element("small", `and ${counted(unnamed, "other page")}, not in this file`));
  const cell = element("td", value === null ? [] : lines, { className: column });
  cell.dataset.label = headingOf(column);
  return cell;
}

// Taking it away

function listedAddresses() {
  const { columns, rows } = shownList;
  return [...new Set(rows.map((row) => (columns.url ?? columns.subject)[row]))].join("\n");
}

// A spreadsheet takes a leading apostrophe to mean text, and may begin a new cell after a semicolon.
function csvCell(cell) {
  let text = typeof cell === "number" ? String(cell) : cellText(cell).replace(/(^|;)(?=[\s"]*[-=+@])/g, "$1'");
  if (text.length > LONGEST_CELL) text = `${text.slice(0, text.lastIndexOf("\n", LONGEST_CELL))}\n… (cut: a cell holds no more)`;
  return /[",;\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function downloadList() {
  const { name, domain, columns, rows } = shownList;
  const lines = rows.map((row) => Object.values(columns).map((cells) => csvCell(cells[row])));
  const text = [Object.keys(columns), ...lines].map((line) => `${line.join(",")}\r\n`).join("");
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" })); // Excel needs the mark
  element("a", [], { href, download: `${domain}-${name}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
