// The charts of a run: RSS by part, committed memory by tag, and the heap with its collections.

const sumOf = values => values.reduce((total, value) => total + value, 0);

// Draws `rows` on top of each other, below the line `whole`. Those without a colour share one layer.
function drawStack(run, name, { rows, noun, times, whole }, alone = null) {
  const redraw = row => drawStack(run, name, { rows, noun, times, whole }, row);
  const height = 300;
  if (alone) {
    const all = times.map((_, index) => sumOf(rows.map(row => row.values[index])));
    const back = { name: `Back to all ${noun}s`, colour: "--rest", values: all, drawn: [] };
    const lines = [{ ...alone, hidden: false, pressed: true }, back].map(line => ({ ...line, filled: true, onClick: () => redraw(null) }));
    return drawChart(run, name, { height, lines, times });
  }
  const toggle = members => () => {
    const hidden = !members[0].hidden;
    for (const row of members) row.hidden = hidden;
    redraw(null);
  };
  const layerOf = row => ({ ...row, onClick: () => redraw(row), onToggle: toggle([row]) });
  const named = rows.filter(row => row.colour !== "--rest"), rest = rows.filter(row => row.colour === "--rest");
  const layers = named.filter(row => !row.rising).map(layerOf);
  if (rest.length > 0) {
    const values = times.map((_, index) => sumOf(rest.map(row => row.values[index])));
    layers.push({ name: plural(rest.length, `smaller ${noun}`), colour: "--rest", values, hidden: rest[0].hidden, onToggle: toggle(rest) });
  }
  // What grows goes on top, where it leaves the layers below it level.
  layers.push(...named.filter(row => row.rising).reverse().map(layerOf));
  let below = times.map(() => 0);
  for (const layer of layers) {
    layer.filled = true;
    if (!layer.hidden) below = layer.drawn = layer.values.map((bytes, index) => bytes + below[index]);
  }
  const outline = whole ? [{ ...whole, onToggle: toggle([whole]) }] : [];
  drawChart(run, name, { height, times, lines: [...outline, ...layers.reverse()] });
}

function drawParts(run, alone) {
  byId("parts-section").hidden = run.parts.length === 0;
  if (run.parts.length > 0) drawStack(run, "parts", { rows: run.parts, noun: "part", times: run.look_times }, alone);
}

function drawCommitted(run, alone) {
  byId("committed-section").hidden = run.tags.length === 0;
  run.rssLine ??= run.resident && { name: "Resident (RSS)", colour: "--text", values: run.resident };
  if (run.tags.length > 0) drawStack(run, "committed", { rows: run.tags, noun: "tag", times: run.times, whole: run.rssLine }, alone);
}

function drawHeap(run) {
  byId("heap-section").hidden = !run.heap;
  if (!run.heap) return;
  const lines = [
    { name: "Heap committed", colour: "--text", values: run.heap.committed },
    { name: "Heap used", colour: "--tag-1", values: run.heap.used, filled: true },
  ];
  drawChart(run, "heap", { height: 165, lines });
  drawCollections(run);
}

// The counters are cumulative. A bar is their rise over a stretch wide enough to see, within which
// sampling did not pause.
function drawCollections(run) {
  const stride = Math.ceil(run.times.length / 240);
  const stretches = [];
  for (let from = 0, to = 1; to < run.times.length; to += 1) {
    if (followsPause(run.times, to)) from = to;
    else if (to - from === stride || to === run.times.length - 1 || followsPause(run.times, to + 1)) stretches.push([from, (from = to)]);
  }
  byId("collections-chart").parentNode.hidden = stretches.length === 0;
  if (stretches.length === 0) return;
  const rises = counter => stretches.map(([from, to]) => Math.max(0, (counter[to] ?? 0) - (counter[from] ?? Infinity)));
  const [young, full, pauses] = [run.heap.young, run.heap.full, run.heap.pause_microseconds].map(rises);
  const counts = run.heap.phases
    ? [{ name: "Phases of collections", colour: "--tag-4", values: rises(run.heap.phases) }]
    : [
        { name: "Full collections", colour: "--tag-4", values: full, drawn: full.map((count, index) => count + young[index]) },
        { name: "Young collections", colour: "--tag-2", values: young },
      ];
  const lines = counts.map(line => ({ ...line, filled: true, bars: true, total: sumOf(line.values) }));
  const caption = index => {
    const chosen = index == null ? stretches : [stretches[index]];
    const paused = (index == null ? sumOf(pauses) : pauses[index]) / 1000;
    const [amount, unit] = paused < 1000 ? [paused, "ms"] : [paused / 1000, "s"];
    const length = sumOf(chosen.map(([from, to]) => run.times[to] - run.times[from]));
    return `Paused ${amount.toLocaleString(undefined, { maximumFractionDigits: 1 })} ${unit} in ${duration(length)}`;
  };
  const times = stretches.map(([from, to]) => (run.times[from] + run.times[to]) / 2);
  drawChart(run, "collections", { height: 125, lines, times, format: count => count.toLocaleString(), steps: COUNT_STEPS, caption });
}
