// The page as a whole: its data, its heading and verdict, and the choice of a run.

const COLOURS = 8;
const CALM_CAUSES = ["none", "heap-first-touch"];

// Series arrive as differences from the previous sample, with null where one is missing.
function accumulate(differences) {
  let value = 0;
  return differences?.map(difference => (difference === null ? null : (value += difference)));
}

// The first colour is the alarm's, kept for what the verdict blames.
function colour(run, rows) {
  const blamed = CALM_CAUSES.includes(run.verdict.cause) ? undefined : rows.find(row => row.name === run.verdict.subject);
  if (blamed) blamed.rising = true;
  const ranked = [...new Set([blamed, ...rows.slice(0, 4), ...rows.filter(row => row.rising), ...rows])];
  ranked.forEach((row, rank) => row && (row.colour = rank < COLOURS ? `--tag-${rank}` : "--rest"));
}

function unpack(run) {
  run.times = accumulate(run.times).map(thousandths => thousandths / 1000);
  run.committed = accumulate(run.committed);
  run.resident = accumulate(run.resident);
  for (const name in run.heap) run.heap[name] = accumulate(run.heap[name]);
  for (const row of [...run.parts, ...run.tags, ...run.sites]) row.values = accumulate(row.values);
  // Beside a leak, growth a hundred times slower gets a mention and no more.
  const growing = run.tags.filter(tag => tag.growth).sort((a, b) => b.growth.rate - a.growth.rate);
  const fastest = Math.max(run.verdict.bytes_per_second ?? 0, growing[0]?.growth.rate ?? 0, run.sites[0]?.growth.rate ?? 0);
  const matters = row => row.growth.rate >= fastest / 100;
  run.growing = growing.filter(matters);
  run.creeping = growing.filter(tag => !matters(tag));
  for (const tag of run.growing) tag.rising = true;
  run.more_sites += run.sites.filter(site => !matters(site)).length;
  run.sites = run.sites.filter(matters);
  colour(run, run.parts);
  colour(run, run.tags);
  return run;
}

function showHeader(run) {
  document.title = `${run.title}: native memory`;
  byId("title").textContent = run.title;
  const count = plural(run.times.length, run.timed ? "sample" : "report");
  const span = run.timed ? `${count} over ${duration(run.times.at(-1) - run.times[0])}, from ${moment(run, run.times[0])}` : count;
  const pauses = withPauses(run.times).length - run.times.length;
  byId("subtitle").textContent = [run.pid && `pid ${run.pid}`, span, pauses && `${plural(pauses, "pause")} in sampling`, run.note].filter(Boolean).join(" · ");
  const resident = run.resident?.filter(bytes => bytes !== null), isTracked = run.tags.length > 0;
  const figures = [
    ["Committed", isTracked && size(run.committed.at(-1))],
    [changeHeading(run), isTracked && signedSize(changeOf({ change: run.change, values: run.committed }))],
    ["Resident (RSS)", resident && size(resident.at(-1))],
    ["RSS change", resident && signedSize(changeOf({ values: resident }))],
    ["Cgroup limit", run.cgroup?.limit && size(run.cgroup.limit)],
    ["Reserved", isTracked && size(run.reserved)],
  ];
  const tile = ([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value));
  byId("figures").replaceChildren(...figures.filter(([, value]) => value).map(tile));
}

function showVerdict({ verdict }) {
  const mood = CALM_CAUSES.includes(verdict.cause) ? "" : verdict.cause === "unknown" ? "undecided" : "growing";
  byId("verdict-section").className = byId("verdict").className = mood;
  byId("verdict").textContent = verdict.text;
  byId("cause").textContent = verdict.cause;
  byId("evidence").replaceChildren(...verdict.evidence.map(fact => element("li", "", fact)));
  byId("advice").textContent = verdict.advice;
  byId("next").textContent = verdict.next;
}

function show(run) {
  for (const step of [showHeader, showVerdict, showParts, showFlame, showGrowing, showTags, showSites, showMap, drawParts, drawCommitted, drawHeap]) step(run);
}

const runs = JSON.parse(byId("data").textContent).map(unpack);
const showChosen = () => show(runs[byId("runs").selectedIndex]);
byId("runs").append(...runs.map(run => new Option(`${run.title}${run.pid ? `, pid ${run.pid}` : ""}`)));
byId("runs").selectedIndex = runs.length - 1;
byId("runs").hidden = runs.length === 1;
byId("runs").onchange = () => {
  // The zoom of one run means nothing in another.
  [...charts.keys()].forEach(removeChart);
  showChosen();
};
byId("exact").onchange = showChosen;
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", showChosen);
addEventListener("resize", () => {
  for (const [name, chart] of charts) chart.setSize({ width: byId(`${name}-chart`).clientWidth, height: chart.height });
});
showChosen();
