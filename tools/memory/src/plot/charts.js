// The charts over time, drawn by uPlot. They share one cursor and one zoom.

const charts = new Map();
const BYTE_STEPS = Array.from({ length: 62 }, (_, power) => 2 ** power);
const COUNT_STEPS = Array.from({ length: 12 }, (_, power) => [1, 2, 5].map(step => step * 10 ** power)).flat();
const TIME_LABELS = [
  [86400, "{MMM} {D}", null, null, null, null, null, null, 1],
  [60, "{HH}:{mm}", null, null, null, null, null, null, 1],
  [1, "{HH}:{mm}:{ss}", null, null, null, null, null, null, 1],
  [0.001, "{mm}:{ss}.{fff}", null, null, null, null, null, null, 1],
];
const resolved = variable => getComputedStyle(document.documentElement).getPropertyValue(variable).trim();

function removeChart(name) {
  charts.get(name)?.destroy();
  charts.delete(name);
}

// Each of `lines` has a name, a colour, `values`, and optionally `drawn` (what to draw, if not the
// values), `filled`, `bars` and `onClick`. Later lines paint over earlier ones.
function drawChart(run, name, { height, lines, times = run.times, format = size, steps = BYTE_STEPS, caption }) {
  const zoom = charts.get(name)?.scales.x;
  removeChart(name);
  const showValues = drawLegend(name, lines, format, caption ?? (index => moment(run, index ?? times.length - 1)));
  const axis = { stroke: resolved("--quiet"), grid: { stroke: resolved("--rule"), width: 1 }, ticks: { show: false } };
  const holder = byId(`${name}-chart`);
  const first = run.times[0];
  const last = run.times.at(-1);
  const options = {
    width: holder.clientWidth,
    height,
    padding: [10, 28, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, sync: { key: "time" } },
    scales: {
      x: {
        time: run.timed,
        range: (_, min, max) => (first === last ? [first - 1, last + 1] : min <= times[0] && max >= times.at(-1) ? [first, last] : [min, max]),
      },
      y: { range: (_, __, max) => [0, (max || 1) * 1.06] },
    },
    axes: [
      { ...axis, size: 28, space: 75, ...(run.timed ? { values: TIME_LABELS } : { incrs: COUNT_STEPS }) },
      { ...axis, size: 72, incrs: steps, values: (_, ticks) => ticks.map(tick => format(tick).replace(".0 ", " ")) },
    ],
    series: [{}, ...[...lines.filter(line => line.filled), ...lines.filter(line => !line.filled)].map(line => seriesOf(line, times))],
    hooks: { setCursor: [chart => showValues(chart.cursor.idx)] },
  };
  const chart = new uPlot(options, [times, ...options.series.slice(1).map(series => series.drawn)], holder);
  if (zoom) chart.setScale("x", { min: zoom.min, max: zoom.max });
  charts.set(name, chart);
  showValues(null);
}

function seriesOf(line, times) {
  const colour = resolved(line.colour);
  const bars = line.bars || (line.filled && times.length === 1);
  return {
    drawn: line.drawn ?? line.values,
    stroke: colour,
    width: line.filled ? 0 : 1.75,
    fill: line.filled ? colour : undefined,
    points: { show: !line.filled && times.length === 1, size: 8, fill: colour },
    ...(bars && { paths: uPlot.paths.bars({ size: [0.8, 60] }) }),
  };
}

// Returns the function that shows one sample's values, or with null the values at the end.
function drawLegend(name, lines, format, caption) {
  const heading = element("div", "quiet");
  const rows = lines.map(line => {
    const value = element("span", "");
    const row = element(line.onClick ? "button" : "div", "", swatch(line.colour, line.filled ? "" : "line"), element("span", "name", line.name), value);
    row.title = line.name;
    if (line.onClick) {
      row.onclick = line.onClick;
      row.setAttribute("aria-pressed", Boolean(line.pressed));
    }
    return { line, row, value };
  });
  byId(`${name}-legend`).replaceChildren(heading, ...rows.map(({ row }) => row));
  return index => {
    heading.textContent = caption(index);
    for (const { line, value } of rows) {
      const figure = index == null ? (line.total ?? line.values.at(-1)) : line.values[index];
      value.textContent = figure == null ? "–" : format(figure);
    }
  };
}

function drawCommitted(run, alone = null) {
  const height = 300;
  if (alone) {
    const back = { name: "Back to all tags", colour: "--rest", values: run.committed, drawn: run.times.map(() => null) };
    const lines = [{ ...alone, pressed: true }, back].map(line => ({ ...line, filled: true, onClick: () => drawCommitted(run) }));
    return drawChart(run, "committed", { height, lines });
  }
  // Growing tags go on top, where they leave the layers below them level.
  const named = run.tags.filter(tag => tag.colour !== "--rest");
  const layerOf = tag => ({ ...tag, onClick: () => drawCommitted(run, tag) });
  const layers = named.filter(tag => !run.growing.includes(tag)).map(layerOf);
  const rest = run.tags.filter(tag => !named.includes(tag));
  if (rest.length > 0) {
    const values = run.times.map((_, index) => rest.reduce((sum, tag) => sum + tag.values[index], 0));
    layers.push({ name: plural(rest.length, "smaller tag"), colour: "--rest", values });
  }
  layers.push(...run.growing.filter(tag => named.includes(tag)).reverse().map(layerOf));
  layers.forEach((layer, level) => {
    layer.filled = true;
    layer.drawn = level === 0 ? layer.values : layer.values.map((bytes, index) => bytes + layers[level - 1].drawn[index]);
  });
  const resident = run.resident ? [{ name: "Resident (RSS)", colour: "--text", values: run.resident }] : [];
  drawChart(run, "committed", { height, lines: [...resident, ...layers.reverse()] });
}

function drawHeap(run) {
  byId("heap-section").hidden = !run.heap;
  if (!run.heap) return;
  const lines = [
    { name: "Heap committed", colour: "--text", values: run.heap.committed },
    { name: "Heap used", colour: "--tag-1", values: run.heap.used, filled: true },
  ];
  drawChart(run, "heap", { height: 150, lines });
  drawCollections(run);
}

// The counters are cumulative. A bar is their rise over a stretch wide enough to see.
function drawCollections(run) {
  const stride = Math.ceil(run.times.length / 240);
  const stretches = [];
  for (let from = 0; from < run.times.length - 1; from += stride) stretches.push([from, Math.min(from + stride, run.times.length - 1)]);
  byId("collections-chart").parentNode.hidden = stretches.length === 0;
  if (stretches.length === 0) return;
  const rises = counter => stretches.map(([from, to]) => Math.max(0, (counter[to] ?? 0) - (counter[from] ?? Infinity)));
  const sum = values => values.reduce((total, value) => total + value, 0);
  const [young, full, pauses] = [run.heap.young, run.heap.full, run.heap.pause_microseconds].map(rises);
  const lines = [
    { name: "Full collections", colour: "--tag-4", values: full, drawn: full.map((count, index) => count + young[index]) },
    { name: "Young collections", colour: "--tag-2", values: young },
  ].map(line => ({ ...line, filled: true, bars: true, total: sum(line.values) }));
  const caption = index => {
    const [from, to] = index == null ? [0, run.times.length - 1] : stretches[index];
    const paused = (index == null ? sum(pauses) : pauses[index]) / 1000;
    const [amount, unit] = paused < 1000 ? [paused, "ms"] : [paused / 1000, "s"];
    return `Paused ${amount.toLocaleString(undefined, { maximumFractionDigits: 1 })} ${unit} in ${duration(run.times[to] - run.times[from])}`;
  };
  const times = stretches.map(([from, to]) => (run.times[from] + run.times[to]) / 2);
  drawChart(run, "collections", { height: 110, lines, times, format: count => count.toLocaleString(), steps: COUNT_STEPS, caption });
}
