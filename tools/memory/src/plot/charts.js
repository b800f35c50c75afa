// One chart over time, drawn by uPlot. All the charts share one cursor and one zoom.

const charts = new Map();
const BYTE_STEPS = Array.from({ length: 62 }, (_, power) => 2 ** power);
const COUNT_STEPS = Array.from({ length: 12 }, (_, power) => [1, 2, 5].map(step => step * 10 ** power)).flat();
// For each size of step: the label, and what is added to it at a new year, month and day.
const DATE = "\n{MMM} {D}";
const TIME_LABELS = [
  [86400, "{MMM} {D}", "\n{YYYY}", null, null, null, null, null, 1],
  [60, "{HH}:{mm}", DATE, null, DATE, null, null, null, 1],
  [1, "{HH}:{mm}:{ss}", DATE, null, DATE, null, null, null, 1],
  [0.001, "{mm}:{ss}.{fff}", DATE, null, DATE, null, null, null, 1],
];
const resolved = variable => getComputedStyle(document.documentElement).getPropertyValue(variable).trim();

function removeChart(name) {
  charts.get(name)?.destroy();
  charts.delete(name);
}

// Whether sampling paused before the sample at `index`: the step to it is far longer than those around it.
function followsPause(times, index) {
  const step = at => times[at] - times[at - 1];
  const nearby = [-3, -2, -1, 1, 2, 3].map(offset => step(index + offset)).filter(length => length > 0).sort((a, b) => a - b);
  return nearby.length >= 2 && step(index) > 5 * nearby[nearby.length >> 1];
}

// The index of each sample, with a null wherever sampling paused.
function withPauses(times) {
  return times.flatMap((_, index) => (followsPause(times, index) ? [null, index] : [index]));
}

// Each of `lines` has a name, a colour, `values`, and optionally `drawn` (what to draw, if not the
// values), `filled`, `bars` and what its legend does. Later lines paint over earlier ones.
function drawChart(run, name, { height, lines, times = run.times, format = size, steps = BYTE_STEPS, caption }) {
  const zoom = charts.get(name)?.scales.x;
  removeChart(name);
  const places = withPauses(times);
  const placeTimes = places.map((index, place) => times[index] ?? (times[places[place - 1]] + times[places[place + 1]]) / 2);
  const showValues = drawLegend(name, lines, format, caption ?? (index => moment(run, times[index ?? times.length - 1])));
  const axis = { stroke: resolved("--quiet"), grid: { stroke: resolved("--rule"), width: 1 }, ticks: { show: false } };
  const holder = byId(`${name}-chart`);
  const first = run.times[0];
  const last = run.times.at(-1);
  const shown = lines.filter(line => !line.hidden);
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
      { ...axis, space: 75, ...(run.timed ? { size: 44, values: TIME_LABELS } : { size: 28, incrs: COUNT_STEPS }) },
      { ...axis, size: 72, incrs: steps, values: (_, ticks) => ticks.map(tick => (format === size ? roundSize(tick).replace(".0 ", " ") : format(tick))) },
    ],
    series: [{}, ...[...shown.filter(line => line.filled), ...shown.filter(line => !line.filled)].map(line => seriesOf(line, places))],
    hooks: {
      setCursor: [chart => showValues(places[chart.cursor.idx])],
      draw: [chart => markOnset(chart, run.verdict.since_ms)],
    },
  };
  const chart = new uPlot(options, [placeTimes, ...options.series.slice(1).map(series => series.drawn)], holder);
  if (zoom) chart.setScale("x", { min: zoom.min, max: zoom.max });
  charts.set(name, chart);
  holder.onkeydown = event => steer(event, chart, places);
  showValues(null);
}

function seriesOf(line, places) {
  const colour = resolved(line.colour);
  const bars = line.bars || (line.filled && places.length === 1);
  // No line leads to a sample that has a pause or an end on both sides.
  const lone = places.flatMap((index, place) => (index !== null && places[place - 1] == null && places[place + 1] == null ? [place] : []));
  return {
    drawn: places.map(index => (line.drawn ?? line.values)[index] ?? null),
    stroke: colour,
    width: line.filled ? 0 : 1.75,
    fill: line.filled ? colour : undefined,
    points: { show: false, filter: bars || lone.length === 0 ? null : lone, size: 8, fill: colour },
    ...(bars && { paths: uPlot.paths.bars({ size: [0.8, 60] }) }),
  };
}

function markOnset({ ctx, bbox, valToPos }, sinceMs) {
  const x = valToPos(sinceMs / 1000, "x", true);
  if (!(x >= bbox.left && x <= bbox.left + bbox.width)) return;
  ctx.fillStyle = resolved("--alarm");
  for (let y = bbox.top; y < bbox.top + bbox.height - 4; y += 8) ctx.fillRect(x, y, devicePixelRatio, 4);
}

// The arrow keys, Home and End move the cursor; + and - zoom around it, and Escape zooms out.
function steer(event, chart, places) {
  const times = chart.data[0], end = times.length - 1, { min, max } = chart.scales.x;
  const at = chart.cursor.idx ?? end;
  const stride = event.shiftKey ? Math.ceil(times.length / 20) : 1;
  const move = { ArrowLeft: -stride, ArrowRight: stride, Home: -end, End: end }[event.key];
  const factor = { "+": 0.5, "=": 0.5, "-": 2, Escape: Infinity }[event.key];
  if (event.ctrlKey || event.metaKey || event.altKey || (move ?? factor) === undefined) return;
  event.preventDefault();
  let place = Math.max(0, Math.min(end, at + (move ?? 0)));
  if (places[place] === null) place += Math.sign(move ?? 1);
  const time = times[place];
  if (factor || time < min || time > max) {
    const half = ((max - min) * (factor ?? 1)) / 2;
    const range = { min: Math.max(times[0], time - half), max: Math.min(times[end], time + half) };
    for (const each of charts.values()) each.batch(() => each.setScale("x", range));
  }
  chart.setCursor({ left: chart.valToPos(time, "x"), top: 0 }, true, true);
}

// Returns the function that shows one sample's values, or with null the values at the end.
// A line with `onToggle` has a box that hides it, and one with `onClick` is a button.
function drawLegend(name, lines, format, caption) {
  const legend = byId(`${name}-legend`);
  const focused = legend.contains(document.activeElement) && document.activeElement.dataset.key;
  const heading = element("div", "quiet");
  const rows = lines.map(line => {
    const value = element("span", "");
    const label = element(line.onClick ? "button" : "span", "label", swatch(line.colour, line.filled ? "" : "line"), element("span", "name", line.name), value);
    Object.assign(label, { title: line.name, onclick: line.onClick }).dataset.key = `label ${line.name}`;
    if (line.onClick) label.ariaPressed = Boolean(line.pressed);
    const box = Object.assign(element("input", ""), { type: "checkbox", checked: !line.hidden, disabled: !line.onToggle, onchange: line.onToggle });
    Object.assign(box, { ariaLabel: `Show ${line.name}` }).dataset.key = `box ${line.name}`;
    return { line, value, row: element("div", line.hidden ? "quiet" : "", ...(lines.some(line => line.onToggle) ? [box] : []), label) };
  });
  legend.replaceChildren(heading, ...rows.map(({ row }) => row));
  [...legend.querySelectorAll("[data-key]")].find(control => control.dataset.key === focused)?.focus();
  return index => {
    heading.textContent = caption(index);
    for (const { line, value } of rows) {
      const figure = index == null ? (line.total ?? line.values.at(-1)) : line.values[index];
      value.textContent = figure == null ? "–" : format(figure);
    }
  };
}
