// The labels beside the chart, and the undated history below it.

const MORE_ROWS = 50,
  SHORT_HISTORY = 80;
const extraRows = Object.fromEntries(Object.keys(LANES).map((lane) => [lane, 0]));
const buttonOf = new Map();

function rowButton(row, className) {
  const count = row.items.length > 1 && `×${row.items.length}`;
  const button = element(
    "button",
    {
      className,
      title: count ? row.name : `${row.name}: ${when(row.items[0])}`,
      onclick: (event) => openRow(row, event),
    },
    element("span", { className: "name" }, capital(row.name)),
    " ",
    element("small", {}, [row.status, count].filter(Boolean).join(" ")),
    row.items.some((item) => item.conflict) && conflictSign(),
  );
  button.row = row;
  for (const item of row.items) buttonOf.set(item, button);
  return button;
}

function linesOfLane(lane, rows, limit) {
  const { title, colour } = LANES[lane];
  const shown = rows.filter(
    (row, rank) => rank < limit + extraRows[lane] || row.items.includes(chart.selected),
  );
  shown.sort((a, b) => a.items[0].anchor - b.items[0].anchor);
  const count =
    shown.length < rows.length && element("small", {}, `${shown.length} of ${number(rows.length)}`);
  const heading = element("h2", { className: "row heading" }, title, count);
  heading.style.setProperty("--colour", colour);
  for (const row of shown) {
    row.edges = [0, 1].map(() => element("span", { className: "beyond" }));
    row.line = element("div", { className: "row" }, rowButton(row, "label"), row.edges);
  }
  const lines = [{ line: heading }, ...shown];
  if (rows.length > shown.length) {
    const onclick = () => showMore(lane);
    const more = element(
      "button",
      { className: "more", onclick },
      moreText(rows.length - shown.length, MORE_ROWS),
    );
    lines.push({ line: element("div", { className: "row" }, more) });
  }
  return lines;
}

function showMore(lane) {
  const top = byId("scroller").scrollTop;
  extraRows[lane] += MORE_ROWS;
  const known = new Set(buttonOf.keys());
  refresh();
  byId("scroller").scrollTop = top;
  buttonOf.get([...buttonOf.keys()].find((item) => !known.has(item))).focus();
}

function byLane(found) {
  const lanes = Object.keys(LANES).map((lane) => [lane, rowsOf(found.filter((item) => item.lane === lane))]);
  return lanes.filter(([, rows]) => rows.length);
}

function drawRows(found) {
  const focused = byId("rows").contains(document.activeElement) && document.activeElement;
  buttonOf.clear();
  const lanes = byLane(found.filter((item) => item.dated));
  // A short history, or a single lane, has room to be shown in full.
  const roomy = lanes.length === 1 || lanes.flatMap(([, rows]) => rows).length <= SHORT_HISTORY;
  chart.rows = lanes.flatMap(([lane, rows]) =>
    linesOfLane(lane, rows, roomy ? SHORT_HISTORY : LANES[lane].rows),
  );
  const nothing = element(
    "div",
    { className: "row empty soft" },
    found.length ? "Nothing with a date." : "Nothing to show.",
  );
  byId("rows").replaceChildren(...(lanes.length ? chart.rows.map((row) => row.line) : [nothing]));
  byId("rows")
    .querySelectorAll("button")
    .forEach((button, at) => (button.tabIndex = at ? -1 : 0));
  if (focused?.row) (buttonOf.get(focused.row.items[0]) ?? byId("rows").querySelector("button"))?.focus();

  const undated = byLane(found.filter((item) => !item.dated)).flatMap(([lane, rows]) => [
    element("h3", {}, LANES[lane].title),
    ...growingList("div", rows, (row) => rowButton(row, "chip"), 20, MORE_ROWS),
  ]);
  const title = element("h2", {}, "Undated history ", element("small", {}, "The notes don’t say when"));
  byId("undated").replaceChildren(...(undated.length ? [title, ...undated] : []));
}

// In years or months, unless the view is short: a long label would cover marks.
function roughly(item) {
  const days = chart.range[1] - chart.range[0];
  const length = (days > 730 ? "2020" : days > 60 ? "2020-01" : "2020-01-31").length;
  const dates = item.began?.match(/[\d-]+/g) ?? item.bounds.filter(Boolean);
  const rough = [...new Set(dates.map((date) => date.slice(0, length)))].join(" to ");
  return item.startEarliest === null ? `by ${rough}` : item.startLatest === null ? `from ${rough}` : rough;
}

// A row whose start lies outside the view says when that is, so that it never looks empty or new.
function labelEdges() {
  for (const row of chart.rows.filter((row) => row.items)) {
    const before = row.items
      .filter((item) => (item.startLatest ?? item.anchor) + 1 < chart.range[0])
      .reverse();
    const after = row.items.filter((item) => item.anchor > chart.range[1]);
    [before, after].forEach((beyond, side) => {
      const words = beyond.length > 1 ? `×${beyond.length}` : beyond.length && roughly(beyond[0]);
      row.edges[side].textContent = words ? (side ? `${words} »` : `« ${words}`) : "";
      row.edges[side].onclick = () => select(beyond[0]);
    });
  }
}
