// The time axis and the marks, drawn by Plotly. It reads markup in its labels, so it is given no user's text.

const ROW = 22;
const AXIS_HEIGHT = 52;
// In pixels: an open end's tail, the narrowest range drawn, and how near a click must be.
const TAIL = 20,
  NARROWEST = 7,
  REACH = 12;
const FIRST_DAY = dayOf("0001-01-01"),
  LAST_DAY = dayOf("9999-12-31");

const chart = { range: [0, 1], rows: [], selected: null };

// Plotly reads a number as local time, and a string as it stands.
const stamp = (day) =>
  new Date(Math.min(Math.max(day, FIRST_DAY), LAST_DAY) * DAY).toISOString().slice(0, -1);
// A notebook may load the page in a frame that has no size yet.
const plotWidth = () => Math.max(byId("plot").clientWidth, 100);
const daysPerPixel = () => (chart.range[1] - chart.range[0]) / plotWidth();

function extentOf(days) {
  if (!days.length) return [0, 1];
  const first = days.reduce((a, b) => Math.min(a, b)),
    last = days.reduce((a, b) => Math.max(a, b)) + 1;
  const margin = Math.max((last - first) * 0.07, 4);
  return [first - margin, last + margin];
}

function widened(first, last) {
  const lacking = Math.max(0, NARROWEST * daysPerPixel() - (last - first)) / 2;
  return [first - lacking, last + lacking];
}

// Where an item's start is drawn, and how far its whole mark reaches. Day d covers d to d + 1.
function shapeOf({ startEarliest, startLatest, endEarliest, endLatest }) {
  const tail = TAIL * daysPerPixel();
  const began = (startLatest ?? startEarliest ?? endEarliest) + 0.5;
  const ranged = startEarliest !== null && startLatest !== null && startEarliest < startLatest;
  const box = ranged ? widened(startEarliest, startLatest + 1) : null;
  const held = Math.max(began, (endEarliest ?? -Infinity) + 0.5);
  const left = startEarliest === null ? began - tail : (box?.[0] ?? startEarliest + 0.5);
  return {
    began,
    box,
    held,
    left,
    right: endLatest === null ? held + tail : Math.max(held, endLatest + 0.5),
  };
}

// One trace holds all the marks of a style and colour, which keeps thousands of them quick.
const lineStyle = (width, dash) => (color) => ({ mode: "lines", line: { color, width, dash } });
const markerStyle = (symbol, size, fill) => (color) => ({
  mode: "markers",
  marker: { symbol, size, color: fill ?? color, line: { color, width: 1.5 } },
});
const STYLES = {
  unsure: lineStyle(1.5, "2px,2px"),
  held: lineStyle(4),
  range: (color) => ({
    ...lineStyle(1)(color),
    fill: "toself",
    fillpattern: { shape: "/", size: 5, solidity: 0.25, fgcolor: color, bgcolor: "#fff" },
  }),
  ended: markerStyle("line-ns", 7),
  openStart: markerStyle("triangle-left", 8, "#fff"),
  openEnd: markerStyle("triangle-right", 8, "#fff"),
  day: markerStyle("circle", 7),
  aside: markerStyle("x-thin", 8),
  conflict: () => ({
    mode: "markers+text",
    marker: { symbol: "square", size: 13, color: "#1c2430" },
    texttemplate: "<b>!</b>",
    textfont: { color: "#fff", size: 11 },
  }),
  selected: lineStyle(1.5),
};

const corners = (left, right, y, half) => [
  [left, y - half],
  [right, y - half],
  [right, y + half],
  [left, y + half],
  [left, y - half],
];

function drawItem(item, next, y, add) {
  const { began, box, held, left, right } = shapeOf(item);
  const pixel = daysPerPixel();
  if (right < chart.range[0] - TAIL * pixel || left > chart.range[1] + TAIL * pixel) return;
  if (item === chart.selected) add("selected", ...corners(left - 9 * pixel, right + 9 * pixel, y, 0.42));
  if (item.status) return add("aside", [began, y]);
  if (item.startEarliest === null) {
    add("unsure", [left, y], [began, y]);
    add("openStart", [left, y]);
    add("ended", [began, y]);
  } else if (box) add("range", ...corners(...box, y, 0.25));
  else add(item.startLatest === null ? "ended" : "day", [began, y]);
  if (held > began) add("held", [began, y], [held, y]);
  // An end is left out where it would blur the mark's own start, or run into the row's next mark.
  const crowded = next && item !== chart.selected && shapeOf(next).left < right + TAIL * pixel;
  if (!crowded && right > began + NARROWEST * pixel) {
    if (right > held) add("unsure", [held, y], [right, y]);
    add(item.endLatest === null ? "openEnd" : "ended", [right, y]);
  }
  if (item.conflict) add("conflict", [Math.max(left - 14 * pixel, chart.range[0] + 8 * pixel), y]);
}

function tracesOfRows() {
  const traces = new Map();
  // Cut to just beyond the view: a dotted line of millions of pixels stalls the browser.
  const beyond = 3 * TAIL * daysPerPixel();
  const cut = (day) => Math.min(Math.max(day, chart.range[0] - beyond), chart.range[1] + beyond);
  chart.rows.forEach((row, at) => {
    for (const [index, item] of (row.items ?? []).entries()) {
      drawItem(item, row.items[index + 1], at + 0.5, (style, ...points) => {
        const key = `${style} ${item.lane}`;
        if (!traces.has(key))
          traces.set(key, { meta: style, x: [], y: [], ...STYLES[style](LANES[item.lane].colour) });
        const { x, y } = traces.get(key);
        x.push(...points.map((point) => stamp(cut(point[0]))), null);
        y.push(...points.map((point) => point[1]), null);
      });
    }
  });
  const order = Object.keys(STYLES);
  return [...traces.values()].sort((a, b) => order.indexOf(a.meta) - order.indexOf(b.meta));
}

const bandOf = (stay) => widened(stay.days[0], stay.days[1] + 1);

function staysTrace(middle, half, fillcolor, width) {
  const points = stays.flatMap((stay) => [...corners(...bandOf(stay), middle, half), null]);
  const x = points.map((point) => point && stamp(point[0])),
    y = points.map((point) => point && point[1]);
  return { meta: "stay", x, y, mode: "lines", line: { color: "#b39736", width }, fill: "toself", fillcolor };
}

function plot(target, traces, height, rows, top) {
  const xaxis = {
    type: "date",
    range: chart.range.map(stamp),
    side: "top",
    showticklabels: top > 0,
    tickangle: 0,
    nticks: Math.floor(plotWidth() / 85),
    gridcolor: "#e3e7ec",
    tickformatstops: [
      { dtickrange: [null, 27 * DAY], value: "%-d %b %Y" },
      { dtickrange: [27 * DAY, "M11"], value: "%b %Y" },
      { dtickrange: ["M11", null], value: "%Y" },
    ],
  };
  // Notes have days, not hours.
  const days = chart.range[1] - chart.range[0];
  if (days < xaxis.nticks) xaxis.dtick = DAY;
  const layout = {
    width: plotWidth(),
    height,
    margin: { l: 0, r: 0, t: top, b: 0 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#1c2430" },
    xaxis,
    yaxis: { range: [rows, 0], visible: false, fixedrange: true },
    showlegend: false,
    hovermode: false,
  };
  return Plotly.react(target, traces, layout, {
    displayModeBar: false,
    doubleClick: false,
    showTips: false,
    showAxisDragHandles: false,
  });
}

function drawChart() {
  const rows = Math.max(chart.rows.length, 1);
  const ticks = {
    x: noteDays.map((day) => stamp(day + 0.5)),
    y: noteDays.map(() => 0.8),
    ...markerStyle("triangle-down", 4)("#566070"),
  };
  plot("axis", [staysTrace(0.5, 0.45, "#f6ecc9", 1), ticks], AXIS_HEIGHT, 1, 26);
  plot("plot", [staysTrace(rows / 2, rows, "#e9cf7540", 0), ...tracesOfRows()], rows * ROW, rows, 0);
}

const dayAt = (event) =>
  chart.range[0] + (event.clientX - byId("plot").getBoundingClientRect().left) * daysPerPixel();
const distance = (day, first, last) => Math.max(first - day, day - last, 0) / daysPerPixel();

// Where marks overlap, the one whose start is nearest.
function itemAt(event) {
  const row = chart.rows[Math.floor((event.clientY - byId("plot").getBoundingClientRect().top) / ROW)];
  const day = dayAt(event);
  const near = (row?.items ?? [])
    .map((item) => ({ item, ...shapeOf(item) }))
    .filter(({ left, right }) => distance(day, left, right) <= REACH);
  const away = ({ left, began }) => distance(day, left, began);
  return near.sort((a, b) => away(a) - away(b))[0]?.item;
}

const stayAt = (event) => stays.find((stay) => distance(dayAt(event), ...bandOf(stay)) <= 2);
