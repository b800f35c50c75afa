// What both pages share: the heading, the search box, and a sortable table with a tab per grouping.

const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const GROUPINGS = [["Methods", "Method"], ["Classes", "Class"], ["Method names", "Method name"]];
const ROWS_AT_A_TIME = 200;

// Strings among the children become text nodes. Nothing on this page is parsed as markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const figure = number => number.toLocaleString("en-US");
const percent = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;
const plain = text => text.toLowerCase().replaceAll("/", ".");
const searchText = () => plain(byId("search").value.trim());

// Splits "java.util.Map.get (I)V" into "java.util.", "Map.get" and " (I)V".
function labelParts(label) {
  const [, path, name, signature = ""] = label.match(/^(.*?)([^./ ]+\.[^./ ]+)( \(.*)$/) ?? [, "", label];
  return [path, name, signature];
}

function styledLabel(label) {
  const [path, name, signature] = labelParts(label);
  const muted = text => element("span", { className: "muted" }, text);
  return [muted(path), name, muted(signature)];
}

// A column has a `title`, a `value` to sort by and a `cell` to show, both functions of a row.
// `rows` gives the rows of a grouping, each with a `label`; `nameCell` shows that label.
class Table {
  constructor({ columns, sortedBy, rows, nameCell, afterRow = () => [], breakTie = () => 0 }) {
    this.nameColumn = { value: row => row.label, cell: nameCell };
    this.columns = [...columns, this.nameColumn];
    Object.assign(this, { sortedBy, rows, afterRow, breakTie, grouping: data.grouping, descending: true });
    byId("search").addEventListener("input", () => this.restart());
    byId("more").onclick = () => { this.shown += 5 * ROWS_AT_A_TIME; this.draw(); };
    byId("tabs").append(...GROUPINGS.map(([title], grouping) =>
      element("button", { onclick: () => { this.grouping = grouping; this.restart(); } }, title)));
  }

  restart() {
    this.shown = ROWS_AT_A_TIME;
    this.draw();
  }

  sortBy(column) {
    this.descending = column === this.sortedBy ? !this.descending : column !== this.nameColumn;
    this.sortedBy = column;
    this.restart();
    byId("rows").querySelector("[aria-sort] button").focus({ preventScroll: true });
  }

  listed() {
    const wanted = searchText(), value = this.sortedBy.value, sign = this.descending ? -1 : 1;
    const rows = this.rows(this.grouping).filter(row => plain(row.label).includes(wanted));
    return rows.sort((a, b) => sign * ((value(a) > value(b)) - (value(a) < value(b))) || this.breakTie(a, b));
  }

  headingCell(column) {
    const isName = column === this.nameColumn;
    const title = isName ? GROUPINGS[this.grouping][1] : column.title;
    const cell = element("th", { className: isName ? "name" : "", onclick: () => this.sortBy(column) },
      element("button", {}, title));
    if (column === this.sortedBy) cell.ariaSort = this.descending ? "descending" : "ascending";
    return cell;
  }

  // On a narrow screen the cells are not under their headings, so each carries its own.
  cell(column, row) {
    const cell = column.cell(row);
    if (column.title && column.title !== "%") cell.dataset.title = column.title;
    return cell;
  }

  draw() {
    const rows = this.listed(), body = element("tbody");
    for (const row of rows.slice(0, this.shown)) {
      const line = element("tr", { className: "row" }, ...this.columns.map(column => this.cell(column, row)));
      body.append(line, ...this.afterRow(row, line));
    }
    const heading = element("tr", {}, ...this.columns.map(column => this.headingCell(column)));
    byId("rows").replaceChildren(element("thead", {}, heading), body);
    [...byId("tabs").children].forEach((tab, grouping) => { tab.ariaPressed = grouping === this.grouping; });
    byId("more").hidden = rows.length <= this.shown;
    byId("count").textContent = rows.length > this.shown
      ? `First ${figure(this.shown)} of ${figure(rows.length)} rows`
      : `${figure(rows.length)} ${rows.length === 1 ? "row" : "rows"}`;
  }
}

document.title = document.querySelector("h1").textContent = data.title;
byId("heading").append(...data.summary.map(line =>
  element("p", { className: "muted" }, line.replace(/\d{4,}/g, digits => figure(BigInt(digits))))));
byId("warnings").append(...data.warnings.map(warning => element("p", {}, `Warning: ${warning}`)));
