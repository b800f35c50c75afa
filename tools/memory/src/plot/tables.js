// The tables of a run: parts, what grows, tags, sites, and the address-space map.

const numbers = (...headings) => headings.map(heading => [heading, "number"]);
const changeOf = row => row.change ?? row.values.at(-1) - row.values[0];
const changeCell = row => element("span", row.rising ? "alarm" : "", signedSize(changeOf(row)));
const changeHeading = run => (run.change === null ? "Change" : "Since baseline");

function colourOf(run, tagName) {
  const name = tagName === "Thread Stack" ? "Thread" : tagName;
  return run.tags.find(tag => tag.name === name)?.colour ?? "--rest";
}

function tagLabel(run, name, suffix = "") {
  return element("span", "", swatch(colourOf(run, name)), name || "No tag", element("span", "quiet", suffix));
}

// Shows `row` alone in the chart that `draw` draws.
function aloneButton(run, row, chart, draw) {
  const button = element("button", "", swatch(row.colour), row.name, element("span", "quiet", row.derived ? " derived" : ""));
  button.onclick = () => {
    draw(run, row);
    byId(chart).scrollIntoView({ block: "nearest" });
  };
  return button;
}

const tagButton = (run, tag) => aloneButton(run, tag, "committed-chart", drawCommitted);
const unfolding = (summary, lines) => element("details", "", element("summary", "", element("code", "", summary)), element("pre", "", lines.join("\n")));

function trend(times, values, colour) {
  const [width, height] = [160, 18];
  const stride = Math.ceil(values.length / width);
  const indices = [];
  for (let index = 0; index < values.length - 1; index += stride) indices.push(index);
  indices.push(values.length - 1);
  const low = Math.min(...indices.map(index => values[index]));
  const high = Math.max(...indices.map(index => values[index]));
  const x = index => (width * (times[index] - times[0])) / (times.at(-1) - times[0] || 1);
  const y = index => 1 + height * (high === low ? 0.5 : (high - values[index]) / (high - low));
  const shownTimes = indices.map(index => times[index]);
  const steps = indices.map((index, place) => `${place === 0 || followsPause(shownTimes, place) ? "M" : "L"}${x(index)},${y(index)}`);
  const picture = drawing("svg", { class: "trend", "aria-hidden": true });
  picture.append(drawing("path", { d: steps.join(""), style: `stroke: var(${colour})` }));
  return picture;
}

function showParts(run) {
  fillTable("parts", [["Part", "wide"], ...numbers("Resident", "Change"), ["Trend, each to its own scale"]], run.parts.map(part => [
    aloneButton(run, part, "parts-chart", drawParts),
    size(part.values.at(-1)),
    changeCell(part),
    trend(run.look_times, part.values, part.colour),
  ]));
}

function showGrowing(run) {
  const figures = (row, times, colour) => [
    element("span", "alarm", rate(run, row.growth.rate)),
    size(row.values.at(-1)),
    signedSize(row.values.at(-1) - row.values[0]),
    trend(times, row.values, colour),
  ];
  const siteRow = (site, label) => [label, unfolding(site.name, site.stack), ...figures(site, run.site_times, colourOf(run, site.tag))];
  const rows = run.growing.flatMap(tag => [
    [tagButton(run, tag), element("span", "quiet", "whole tag"), ...figures(tag, run.times, tag.colour)],
    ...run.sites.filter(site => site.tag === tag.name).map(site => siteRow(site, "")),
  ]);
  const elsewhere = run.sites.filter(site => !run.growing.some(tag => tag.name === site.tag));
  rows.push(...elsewhere.map(site => siteRow(site, tagLabel(run, site.tag))));
  fillTable("growing", [["Tag"], ["Site", "wide"], ...numbers("Rate", "Now", "Change"), ["Trend"]], rows);
  byId("growing-section").hidden = rows.length === 0;

  const notes = [];
  if (run.site_times.length < 3) notes.push("Sites need three detail reports: run with -XX:NativeMemoryTracking=detail, or NMT=detail for a Rust service.");
  if (run.creeping.length > 0) notes.push(`Far slower: ${run.creeping.map(tag => `${tag.name} ${rate(run, tag.growth.rate)}`).join(", ")}.`);
  if (run.more_sites > 0) notes.push(`Not shown: ${plural(run.more_sites, "slower site")}.`);
  byId("growing-note").textContent = notes.join(" ");
}

function showTags(run) {
  byId("tags-section").hidden = run.tags.length === 0;
  const columns = [["Tag", "wide"], ...numbers("Committed", changeHeading(run), "Peak", "Reserved"), ["Trend, each to its own scale"]];
  fillTable("tags", columns, run.tags.map(tag => [
    tagButton(run, tag),
    size(tag.values.at(-1)),
    changeCell(tag),
    size(tag.peak),
    size(tag.reserved),
    trend(run.times, tag.values, tag.colour),
  ]));
}

function showSites(run) {
  byId("sites-section").hidden = run.last_sites.length === 0;
  const isDiff = run.last_sites.some(site => site.change !== null);
  const count = `${run.last_sites.length} of ${plural(run.last_site_count, "site")}`;
  byId("sites-note").textContent = `At the last detail report: ${count}, ${isDiff ? "largest growth" : "largest"} first`;
  fillTable("sites", [["Tag"], ["Site", "wide"], ...numbers("Committed", ...(isDiff ? ["Since baseline"] : []))], run.last_sites.map(site => [
    tagLabel(run, site.tag),
    unfolding(site.name, site.stack),
    size(site.committed),
    ...(isDiff ? [signedSize(site.change)] : []),
  ]));
}

function showMap(run) {
  byId("map-section").hidden = run.tags.length === 0;
  byId("map-note").textContent = run.map.length > 0
    ? "At the last detail report. Solid is committed, pale is only reserved; lengths are logarithmic. Reservations of one tag that follow each other share a row"
    : "No report has a virtual memory map: it takes detail tracking, and a tracked mapping";
  const length = bytes => Math.log2(2 + bytes / 4096);
  const longest = run.map.reduce((most, area) => Math.max(most, length(area.reserved)), 1);
  const extent = area => {
    const fill = `fill: var(${colourOf(run, area.tag)})`;
    const picture = drawing("svg", { class: "extent", width: `${(100 * length(area.reserved)) / longest}%` });
    picture.append(drawing("rect", { width: "100%", height: 14, opacity: 0.22, style: fill }));
    for (const [from, to] of area.committed_shares) {
      picture.append(drawing("rect", { x: `${100 * from}%`, width: `${Math.max(0.2, 100 * (to - from))}%`, height: 14, style: fill }));
    }
    let passed = 0;
    for (const [, reserved] of area.members.slice(0, area.count <= 40 ? -1 : 0)) {
      picture.append(drawing("rect", { x: `${(100 * (passed += reserved)) / area.reserved}%`, width: 2, height: 14, class: "seam" }));
    }
    return picture;
  };
  const address = area => {
    if (area.count === 1) return Object.assign(element("code", "", area.members[0][0]), { title: area.stack.join("\n") });
    const more = area.count > area.members.length ? [`and ${area.count - area.members.length} more`] : [];
    return unfolding(`${area.count} separate regions`, [...area.members.map(([base, reserved]) => `${base} ${size(reserved)}`), ...more]);
  };
  fillTable("map", [["Address"], ["Tag"], ...numbers("Reserved", "Committed"), ["", "wide"]], run.map.map(area => [
    address(area),
    tagLabel(run, area.tag, area.count > 1 ? ` × ${area.count}` : ""),
    size(area.reserved),
    size(area.committed),
    extent(area),
  ]));
}
