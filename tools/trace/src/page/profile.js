// The profile page: a thread chooser, and rows that open to show callers and callees.

let scope, scopeRows, openRow;

function chooseScope(place) {
  scope = data.scopes[place];
  scopeRows = scope.tables.map(rows => rows.map(([label, figures, callers, callees, members, source, alphabetical]) =>
    ({ label: data.labels[label], figures, callers, callees, members, source, alphabetical })));
  openRow = undefined;
  flame.showScope(place);
  table.restart();
}

const figureColumn = (title, place) => ({
  title,
  value: row => row.figures[place],
  cell: row => element("td", {}, figure(row.figures[place])),
});

const shareColumn = place => ({
  title: "%",
  value: row => row.figures[place],
  cell(row) {
    const share = percent(row.figures[place], scope.total);
    return element("td", { className: "share", style: `--part:${share}` }, share);
  },
});

const nameCell = (row, onclick, ...notes) =>
  element("td", { className: "name" }, element("button", { onclick }, ...styledLabel(row.label)), ...notes);

// Opens a row wherever it is: in another tab, hidden by the search, or not listed yet.
function reveal(grouping, row) {
  if (!plain(row.label).includes(searchText())) {
    byId("search").value = "";
    flame.draw();
  }
  openRow = row;
  table.grouping = grouping;
  table.shown = Math.max(table.shown, table.listed().indexOf(row) + 20);
  table.draw();
  byId("rows").querySelector(".open").scrollIntoView({ block: "center" });
}

function relatives(caption, grouping, [count, links]) {
  const partial = count > links.length ? ` (the ${links.length} largest of ${figure(count)})` : "";
  const list = element("table", {}, element("caption", {}, caption + partial));
  for (const [rank, time, calls, recursive] of links) {
    const row = scopeRows[grouping][rank];
    const notes = recursive ? [element("span", { className: "tag" }, "in recursion")] : [];
    list.append(element("tr", {},
      element("td", {}, `${figure(time)} µs`),
      element("td", {}, `${figure(calls)} ${calls === 1 ? "call" : "calls"}`),
      nameCell(row, () => reveal(grouping, row), ...notes)));
  }
  return links.length ? [list] : [];
}

function detail(row, line) {
  line.querySelector("button").ariaExpanded = row === openRow;
  if (row !== openRow) return [];
  line.classList.add("open");
  const members = row.members.map(rank => {
    const [exclusive, , calls, recursiveCalls] = scopeRows[0][rank].figures;
    return [rank, exclusive, calls + recursiveCalls, false];
  });
  return [element("tr", { className: "detail" }, element("td", { colSpan: table.columns.length },
    element("p", { className: "muted" }, row.source ?? ""),
    ...relatives("Methods, by exclusive time", 0, [members.length, members]),
    ...relatives("Called by", table.grouping, row.callers),
    ...relatives("Calls", table.grouping, row.callees)))];
}

function toggle(row) {
  openRow = row === openRow ? undefined : row;
  table.draw();
  const line = byId("rows").querySelectorAll(".row")[table.listed().indexOf(row)];
  line.querySelector("button").focus();
}

// As with `--sort calls`, recursive calls count.
const allCalls = ({ figures }) => figures[2] + figures[3];
const callsColumn = { title: "Calls", value: allCalls, cell: row => element("td", {}, figure(allCalls(row))) };
const measures = [figureColumn("Exclusive µs", 0), figureColumn("Inclusive µs", 1), callsColumn];
const table = new Table({
  columns: [measures[0], shareColumn(0), measures[1], shareColumn(1), measures[2], figureColumn("Of them recursive", 3)],
  sortedBy: measures[data.measure],
  rows: grouping => scopeRows[grouping],
  nameCell: row => nameCell(row, () => toggle(row)),
  afterRow: detail,
  breakTie: (a, b) => a.alphabetical - b.alphabetical,
});
const flame = new Flame();

const chooser = byId("thread");
for (const { name, total } of data.scopes) chooser.append(element("option", {}, `${name} · ${figure(total)} µs`));
chooser.hidden = data.scopes.length === 1;
chooser.onchange = () => chooseScope(chooser.selectedIndex);
chooseScope(0);
// On going back, a browser may restore the controls after this script has run.
addEventListener("pageshow", () => setTimeout(() => {
  if (data.scopes[chooser.selectedIndex] !== scope) chooser.onchange();
}));
