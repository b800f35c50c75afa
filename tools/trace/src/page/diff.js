// The diff page: old, new and the change for each measure.

const changes = data.tables.map(rows => rows.map(([label, measures]) => ({ label: data.labels[label], measures })));

function measureColumns(title, place) {
  const side = (sideTitle, which) => ({
    title: sideTitle,
    value: row => row.measures[place][which] ?? -1,
    cell: ({ measures }) => element("td", {}, measures[place][which] === null ? "–" : figure(measures[place][which])),
  });
  const difference = ({ measures }) => measures[place][1] - measures[place][0];
  const change = {
    title: "Change",
    value: row => Math.abs(difference(row)),
    cell(row) {
      const by = difference(row), [old] = row.measures[place];
      const className = by > 0 ? "worse" : by < 0 ? "better" : "muted";
      const sign = by > 0 ? "+" : by < 0 ? "−" : "";
      const title = old ? sign + percent(Math.abs(by), old) : "";
      return element("td", { className, title }, sign + figure(Math.abs(by)));
    },
  };
  return [side(`Old ${title}`, 0), side("New", 1), change];
}

function changeName({ label, measures: [[old, now]] }) {
  const only = old === null ? "only in new" : now === null ? "only in old" : "";
  const notes = only ? [element("span", { className: "tag" }, only)] : [];
  return element("td", { className: "name" }, ...styledLabel(label), ...notes);
}

const columns = ["exclusive µs", "inclusive µs", "calls"].map(measureColumns);
new Table({
  columns: columns.flat(),
  sortedBy: columns[data.measure][2],
  rows: grouping => changes[grouping],
  nameCell: changeName,
}).restart();
