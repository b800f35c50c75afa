// The page around the charts: the verdict, the tables and the address-space map.

const TAG_COLOURS = 8;

// Series arrive as differences from the previous sample, with null where one is missing.
function accumulate(differences) {
  let value = 0;
  return differences?.map(difference => (difference === null ? null : (value += difference)));
}

function unpack(run) {
  run.times = accumulate(run.times).map(thousandths => thousandths / 1000);
  run.committed = accumulate(run.committed);
  run.resident = accumulate(run.resident);
  for (const name in run.heap) run.heap[name] = accumulate(run.heap[name]);
  for (const row of [...run.tags, ...run.sites]) row.values = accumulate(row.values);
  // Beside a leak, growth a hundred times slower gets a mention and no more.
  const growing = run.tags.filter(tag => tag.growth).sort((a, b) => b.growth.rate - a.growth.rate);
  const fastest = Math.max(growing[0]?.growth.rate ?? 0, run.sites[0]?.growth.rate ?? 0);
  const matters = row => row.growth.rate >= fastest / 100;
  run.growing = growing.filter(matters);
  run.creeping = growing.filter(tag => !matters(tag));
  run.more_sites += run.sites.filter(site => !matters(site)).length;
  run.sites = run.sites.filter(matters);
  // The first colour is the alarm's, kept for the fastest-growing tag.
  const ranked = [...new Set([run.growing[0], ...run.tags.slice(0, 4), ...run.growing, ...run.tags])];
  ranked.forEach((tag, rank) => tag && (tag.colour = rank < TAG_COLOURS ? `--tag-${rank}` : "--rest"));
  return run;
}

function colourOf(run, tagName) {
  const name = tagName === "Thread Stack" ? "Thread" : tagName;
  return run.tags.find(tag => tag.name === name)?.colour ?? "--rest";
}

function tagLabel(run, name, suffix = "") {
  return element("span", "", swatch(colourOf(run, name)), name || "No tag", element("span", "quiet", suffix));
}

function tagButton(run, tag) {
  const button = element("button", "", tagLabel(run, tag.name));
  button.onclick = () => {
    drawCommitted(run, tag);
    byId("committed-chart").scrollIntoView({ block: "nearest" });
  };
  return button;
}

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
  const picture = drawing("svg", { class: "trend", "aria-hidden": true });
  picture.append(drawing("polyline", { points: indices.map(index => `${x(index)},${y(index)}`).join(" "), style: `stroke: var(${colour})` }));
  return picture;
}

function showHeader(run) {
  document.title = `${run.title}: native memory`;
  byId("title").textContent = run.title;
  const count = plural(run.times.length, run.timed ? "sample" : "report");
  const span = run.timed ? `${count} over ${duration(run.times.at(-1) - run.times[0])}, from ${moment(run, 0)}` : count;
  byId("subtitle").textContent = [run.pid && `pid ${run.pid}`, span, run.note].filter(Boolean).join(" · ");
  const figures = [
    ["Committed", size(run.committed.at(-1))],
    ["Change", signedSize(run.committed.at(-1) - run.committed[0])],
    ["Resident (RSS)", run.resident && size(run.resident.findLast(bytes => bytes !== null))],
    ["Reserved", size(run.reserved)],
  ];
  const tile = ([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value));
  byId("figures").replaceChildren(...figures.filter(([, value]) => value).map(tile));
}

function showVerdict(run) {
  const say = (mood, ...words) => {
    byId("verdict").className = mood;
    byId("verdict").replaceChildren(...words);
  };
  const alarm = text => element("span", "alarm", text);
  const [tag] = run.growing;
  const site = run.sites.find(site => !tag || site.tag === tag.name);
  const untracked = run.untracked_growth && ["Resident memory grows by ", alarm(rate(run, run.untracked_growth.rate)),
    " more than committed. Either committed pages are being touched for the first time, or the memory is not tracked."];
  if (tag) {
    const place = site ? [site.growth.rate > tag.growth.rate / 2 ? ", mostly at " : ", fastest at ", element("code", "", site.name)] : ["."];
    say("growing", alarm(tag.name), " grows steadily, by ", alarm(rate(run, tag.growth.rate)), ...place);
  } else if (site) {
    say("growing", "No tag grows steadily, but ", element("code", "", site.name), " does, by ", alarm(rate(run, site.growth.rate)), ".");
  } else if (untracked) {
    say("undecided", "No tag grows steadily. ", ...untracked);
  } else if (run.times.length < 3) {
    say("undecided", "It takes at least three samples to tell steady growth.");
  } else {
    say("", "Nothing grows steadily.");
  }
  const notes = [];
  if (run.site_times.length < 3) notes.push("Sites need three detail reports: run with -XX:NativeMemoryTracking=detail, or NMT=detail for a Rust service.");
  if (run.creeping.length > 0) notes.push(`Far slower: ${run.creeping.map(tag => `${tag.name} ${rate(run, tag.growth.rate)}`).join(", ")}.`);
  if (run.more_sites > 0) notes.push(`Not shown: ${plural(run.more_sites, "slower site")}.`);
  byId("growing-note").replaceChildren(notes.join(" "), " ", ...(untracked || []));
}

function showGrowing(run) {
  const figures = (row, times, colour) => [
    element("span", "alarm", rate(run, row.growth.rate)),
    size(row.values.at(-1)),
    signedSize(row.values.at(-1) - row.values[0]),
    trend(times, row.values, colour),
  ];
  const stack = site => element("details", "", element("summary", "", element("code", "", site.name)), element("pre", "", site.stack.join("\n")));
  const siteRow = (site, label) => [label, stack(site), ...figures(site, run.site_times, colourOf(run, site.tag))];
  const rows = run.growing.flatMap(tag => [
    [tagButton(run, tag), element("span", "quiet", "whole tag"), ...figures(tag, run.times, tag.colour)],
    ...run.sites.filter(site => site.tag === tag.name).map(site => siteRow(site, "")),
  ]);
  const elsewhere = run.sites.filter(site => !run.growing.some(tag => tag.name === site.tag));
  rows.push(...elsewhere.map(site => siteRow(site, tagLabel(run, site.tag))));
  fillTable("growing", [["Tag"], ["Site", "wide"], ["Rate", "number"], ["Now", "number"], ["Change", "number"], ["Trend"]], rows);
  byId("growing-section").hidden = rows.length === 0;
}

function showTags(run) {
  const columns = [["Tag", "wide"], ...["Committed", "Change", "Peak", "Reserved"].map(name => [name, "number"]), ["Trend, each to its own scale"]];
  fillTable("tags", columns, run.tags.map(tag => [
    tagButton(run, tag),
    size(tag.values.at(-1)),
    element("span", run.growing.includes(tag) ? "alarm" : "", signedSize(tag.values.at(-1) - tag.values[0])),
    size(tag.peak),
    size(tag.reserved),
    trend(run.times, tag.values, tag.colour),
  ]));
}

function showMap(run) {
  byId("map-note").textContent = run.map.length > 0
    ? "At the last detail report. Solid is committed, pale is only reserved; lengths are logarithmic"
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
    return picture;
  };
  fillTable("map", [["Address"], ["Tag"], ["Reserved", "number"], ["Committed", "number"], ["", "wide"]], run.map.map(area => [
    Object.assign(element("code", "", area.base), { title: area.stack.join("\n") }),
    tagLabel(run, area.tag, area.count > 1 ? ` × ${area.count}` : ""),
    size(area.reserved),
    size(area.committed),
    extent(area),
  ]));
}

function show(run) {
  [...charts.keys()].forEach(removeChart);
  for (const part of [showHeader, showVerdict, showGrowing, showTags, showMap, drawCommitted, drawHeap]) part(run);
}

const runs = JSON.parse(byId("data").textContent).map(unpack);
const showChosen = () => show(runs[byId("runs").selectedIndex]);
byId("runs").append(...runs.map(run => new Option(`${run.title}${run.pid ? `, pid ${run.pid}` : ""}`)));
byId("runs").selectedIndex = runs.length - 1;
byId("runs").hidden = runs.length === 1;
byId("runs").onchange = showChosen;
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", showChosen);
addEventListener("resize", () => {
  for (const [name, chart] of charts) chart.setSize({ width: byId(`${name}-chart`).clientWidth, height: chart.height });
});
showChosen();
