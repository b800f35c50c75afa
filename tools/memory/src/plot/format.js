// Numbers as people read them, and elements built so that text stays text.

const UNITS = ["B", "KB", "MB", "GB", "TB", "PB", "EB"];

function size(bytes) {
  return byId("exact").checked ? `${Math.round(bytes).toLocaleString()} B` : roundSize(bytes);
}

function roundSize(bytes) {
  let power = 0;
  while (Math.abs(bytes) >= 1024 && power < UNITS.length - 1) {
    bytes /= 1024;
    power += 1;
  }
  return `${bytes.toFixed(power === 0 ? 0 : 1)} ${UNITS[power]}`;
}

function signedSize(bytes) {
  return bytes === 0 ? "0" : (bytes > 0 ? "+" : "−") + size(Math.abs(bytes));
}

// In the longest unit of time that the recording covers, so that a rate promises no more than was seen.
function rate(run, perUnit) {
  if (!run.timed) return `${signedSize(perUnit)}/report`;
  const span = run.times.at(-1) - run.times[0];
  const [seconds, name] = span >= 3600 ? [3600, "h"] : span >= 60 ? [60, "min"] : [1, "s"];
  return `${signedSize(perUnit * seconds)}/${name}`;
}

function duration(seconds) {
  const [unit, name] = seconds >= 172800 ? [86400, "days"] : seconds >= 7200 ? [3600, "h"] : seconds >= 120 ? [60, "min"] : [1, "s"];
  return `${Number((seconds / unit).toFixed(1))} ${name}`;
}

function moment(run, time) {
  if (!run.timed) return `report ${time}`;
  const style = { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" };
  return new Date(time * 1000).toLocaleString(undefined, style);
}

function plural(count, noun) {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

const byId = id => document.getElementById(id);

function element(name, className, ...children) {
  const node = document.createElement(name);
  node.className = className;
  node.append(...children);
  return node;
}

function drawing(name, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  return node;
}

function swatch(colour, shape = "") {
  const node = element("span", `swatch ${shape}`);
  node.style.background = `var(${colour})`;
  return node;
}

// `columns` holds [heading, class] pairs, and each row one node or string per column. On a narrow
// screen the headings go, and each figure shows its own.
function fillTable(id, columns, rows) {
  const cell = (name, content, [heading, className = ""]) => {
    const node = element(name, className, content);
    node.dataset.heading = heading;
    return node;
  };
  const row = (name, cells) => element("tr", "", ...cells.map((content, index) => cell(name, content, columns[index])));
  byId(id).replaceChildren(row("th", columns.map(([heading]) => heading)));
  for (const cells of rows) byId(id).append(row("td", cells));
  byId(id).hidden = rows.length === 0;
}
