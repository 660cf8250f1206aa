// Switches between views that were estimated in advance, and draws the charts.
// No name or text from a log is ever handed to Plotly, which would read it as markup.
"use strict";

const AXIS_HEIGHT = 26;
const DAY_MS = 86400000;
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const axis = (more) => ({ fixedrange: true, gridcolor: colour("rule"), zerolinecolor: colour("muted"), ...more });
const bars = (middles, lows, highs, color, thickness) => ({
  array: highs.map((high, at) => high - middles[at]),
  arrayminus: lows.map((low, at) => middles[at] - low),
  color, thickness, width: 0,
});

function plot(element, traces, layout) {
  const font = { family: getComputedStyle(document.body).fontFamily, size: 11, color: colour("muted") };
  Plotly.react(element, traces, {
    width: element.clientWidth, height: element.clientHeight, font, showlegend: false, dragmode: false,
    paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)",
    hoverlabel: { bgcolor: colour("ink"), font: { ...font, color: colour("paper") } },
    ...layout,
  }, { displayModeBar: false });
}

function drawIntervals(table) {
  const slots = [...table.querySelectorAll(".slot[data-value]")];
  if (!slots.length) return;
  const frame = table.getBoundingClientRect();
  const lane = slots[0].getBoundingClientRect();
  const top = table.querySelector(".head").getBoundingClientRect().bottom;
  const element = table.querySelector(".plot");
  Object.assign(element.style, {
    left: `${lane.left - frame.left}px`, width: `${lane.width}px`, top: `${top - frame.top}px`, bottom: 0,
  });
  const y = slots.map((slot) => slot.getBoundingClientRect().top + lane.height / 2 - top);
  const [x, low, high, raw] = ["value", "low", "high", "raw"].map((key) => slots.map((slot) => 100 * slot.dataset[key]));
  const isRanked = table.dataset.unit === "points";
  const hollow = { symbol: "diamond", size: 9, color: colour("paper"), line: { color: colour("muted"), width: 1.5 } };
  const shared = { y, mode: "markers", hoverinfo: "skip", cliponaxis: false };
  const traces = isRanked
    ? [{ ...shared, x: raw, marker: hollow },
       { ...shared, x, marker: { size: 11, color: colour("accent") }, error_x: bars(x, low, high, colour("accent"), 3) }]
    : [{ ...shared, x, marker: hollow, error_x: bars(x, low, high, colour("muted"), 2) }];
  // Where the chart lies under the rows' text, lines may cross only the slots.
  const isStacked = lane.width > frame.width - 2;
  const zeros = y.map((middle) => ({
    type: "line", layer: "below", x0: 0, x1: 0, y0: middle - 12, y1: middle + 12, line: { color: colour("muted"), width: 1 },
  }));
  plot(element, traces, {
    margin: { l: 16, r: 18, t: 0, b: AXIS_HEIGHT },
    shapes: isStacked && isRanked ? zeros : [],
    xaxis: axis({
      showgrid: !isStacked, zeroline: isRanked && !isStacked, nticks: 7,
      ...(isRanked ? { tickformat: "+~g", labelalias: { "+0": "0" } } : { range: [0, 100], ticksuffix: "%" }),
    }),
    yaxis: axis({ visible: false, range: [element.clientHeight - AXIS_HEIGHT, 0] }),
  });
}

function drawCosts(section) {
  // The best is drawn last, on top.
  const points = [...section.querySelectorAll("[data-point]")].map((row) => JSON.parse(row.dataset.point)).reverse();
  const ends = (key, scale) => [1, 0, 2].map((end) => points.map((point) => scale * point[key][end]));
  const [x, y] = [ends("x", 1), ends("y", 100)];
  // A trace for each, so that a point covers the number of the one beneath it.
  const pins = points.map(({ rank, isEfficient }, at) => ({
    x: [x[0][at]], y: [y[0][at]], mode: "markers+text", hoverinfo: "skip", cliponaxis: false,
    text: String(rank), textfont: { color: colour(isEfficient ? "paper" : "ink") },
    marker: { size: 21, color: colour(isEfficient ? "accent" : "paper"), line: { color: colour("accent"), width: 1.5 } },
  }));
  const isWide = Math.min(...x[1]) > 0 && Math.max(...x[0]) > 10 * Math.min(...x[0]);
  plot(section.querySelector(".plot"), [{
    x: x[0], y: y[0], mode: "markers", hoverinfo: "skip",
    error_x: bars(...x, colour("muted"), 1), error_y: bars(...y, colour("muted"), 1),
  }, ...pins], {
    margin: { l: 50, r: 14, t: 12, b: 44 },
    xaxis: axis({ title: { text: section.dataset.title }, zeroline: false, ...(isWide ? { type: "log", dtick: "D2", tickformat: ",~r" } : {}) }),
    yaxis: axis({ title: { text: "Net gain, points" }, tickformat: "+~g", labelalias: { "+0": "0" } }),
  });
}

function trendTraces({ day: x, level, low, high, n }, unit, periodDays) {
  const text = level.map((value, at) => `${value}${unit} (${low[at]} to ${high[at]}), n = ${n[at]}`);
  const line = { x, y: level, text, hoverinfo: "x+text", cliponaxis: false, marker: { size: 5, color: colour("accent") } };
  const days = (Date.parse(x.at(-1)) - Date.parse(x[0])) / DAY_MS + 1;
  // A line through days that lie far apart would invent a trend.
  if (x.length < Math.max(3, 0.6 * days, 0.1 * periodDays)) {
    return [{ ...line, mode: "markers", error_y: bars(level, low, high, colour("band"), 4) }];
  }
  const edge = { x, mode: "lines", line: { width: 0 }, hoverinfo: "skip" };
  return [
    { ...edge, y: low },
    { ...edge, y: high, fill: "tonexty", fillcolor: colour("band") },
    { ...line, mode: "lines", line: { width: 2, color: colour("accent") } },
  ];
}

function listFigures(body, { day, level, low, high, n }, unit) {
  const cell = (tag, text, detail) => {
    const element = Object.assign(document.createElement(tag), { textContent: text });
    element.append(Object.assign(document.createElement("small"), { textContent: detail }));
    return element;
  };
  body.replaceChildren();
  day.forEach((each, at) => body.insertRow(0).append(
    cell("th", each, `n = ${n[at]}`), cell("td", `${level[at]}${unit}`, `${low[at]} to ${high[at]}`),
  ));
}

function drawTrends(section) {
  const { first, last, series } = JSON.parse(section.dataset.trends);
  const metric = section.querySelector("select").value;
  const isGain = metric === "net_gain";
  const unit = isGain ? " points" : "%";
  section.querySelectorAll("[data-for]").forEach((lede) => { lede.hidden = (lede.dataset.for === "gain") !== isGain; });
  const ends = series[metric].flatMap((each) => [...(each.low ?? []), ...(each.high ?? [])]);
  const range = [ends.reduce((a, b) => Math.min(a, b)) - 1, ends.reduce((a, b) => Math.max(a, b)) + 1];
  const span = Date.parse(last) - Date.parse(first);
  const padding = Math.max(span / 40, DAY_MS / 2);
  const period = [Date.parse(first) - padding, Date.parse(last) + padding].map((time) => new Date(time).toISOString());
  const figures = [...section.querySelectorAll("figure")];
  figures.forEach((figure, at) => { figure.hidden = !series[metric][at].day; });
  figures.forEach((figure, at) => {
    if (figure.hidden) return;
    const marks = new Map();
    for (const [number, day] of JSON.parse(figure.dataset.marks)) marks.set(day, [...(marks.get(day) ?? []), number]);
    listFigures(figure.querySelector("tbody"), series[metric][at], unit);
    plot(figure.querySelector(".plot"), trendTraces(series[metric][at], unit, span / DAY_MS), {
      margin: { l: 38, r: 12, t: 16, b: 22 }, hovermode: "x",
      xaxis: axis({
        type: "date", range: period, showgrid: false, nticks: 4, tickangle: 0, hoverformat: "%-d %b %Y",
        tickformat: span > 150 * DAY_MS ? "%b %Y" : "%-d %b", ...(span < 4 * DAY_MS ? { dtick: DAY_MS } : {}),
      }),
      yaxis: axis({ range, nticks: 5, zeroline: isGain, ...(isGain ? { tickformat: "+~g", labelalias: { "+0": "0" } } : { ticksuffix: "%" }) }),
      shapes: [...marks.keys()].map((day) => ({
        type: "line", x0: day, x1: day, y0: 0, y1: 1, yref: "paper", line: { color: colour("muted"), width: 1, dash: "dot" },
      })),
      annotations: [...marks].map(([day, each]) => ({
        x: day, y: 1, yref: "paper", yanchor: "bottom", showarrow: false, text: each.join(","),
      })),
    });
  });
}

const DRAWERS = { intervals: drawIntervals, costs: drawCosts, trends: drawTrends };
const draw = (root) => root.querySelectorAll("[data-chart]").forEach((each) => DRAWERS[each.dataset.chart](each));

// In the order of a view's key.
const FILTERS = ["period", "tasks", "open", "profile"];
const filters = document.getElementById("filters");
const parts = [...document.querySelectorAll("[data-part]")];
const OPENING = FILTERS.map(() => 0).join("-");
const openingViews = new Map(parts.map((part) => [part, part.cloneNode(true)]));
const placeOf = (name) => filters.elements[name].selectedIndex ?? Number(filters.elements[name].checked);
const labelOf = (name) => filters.elements[name].labels[0].querySelector("span").textContent;
// Only the reader's own choice is kept: a view that lacks the first trend opens on another.
let chosenTrend;

function showView(part) {
  const followed = part.dataset.follows.split(" ");
  const key = FILTERS.map((name) => (followed.includes(name) ? placeOf(name) : 0)).join("-");
  if (key !== (part.dataset.key ?? OPENING)) {
    const view = key === OPENING ? openingViews.get(part) : document.getElementById(`${part.dataset.part}-${key}`).content;
    part.querySelectorAll(".js-plotly-plot").forEach((chart) => Plotly.purge(chart));
    part.replaceChildren(...view.cloneNode(true).childNodes);
    part.dataset.key = key;
    part.querySelectorAll("option").forEach((option) => { if (option.value === chosenTrend) option.selected = true; });
    draw(part);
  }
  const ignored = FILTERS.filter((name) => !followed.includes(name) && placeOf(name)).map(labelOf);
  part.querySelectorAll(".unfollowed").forEach((line) => line.remove());
  if (!ignored.length) return;
  const textContent = `This section does not follow ${new Intl.ListFormat("en-GB").format(ignored)}.`;
  for (const heading of part.querySelectorAll("h2")) {
    heading.after(Object.assign(document.createElement("p"), { className: "unfollowed", textContent }));
  }
}

filters.hidden = false;
document.addEventListener("change", ({ target }) => {
  if (target.form === filters) return parts.forEach(showView);
  chosenTrend = target.value;
  drawTrends(target.closest("#trends"));
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => draw(document));

let drawnWidth = 0;
new ResizeObserver(([{ contentRect }]) => {
  if (contentRect.width === drawnWidth) return;
  drawnWidth = contentRect.width;
  requestAnimationFrame(() => draw(document));
}).observe(document.querySelector("main"));
