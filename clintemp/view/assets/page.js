// Ties the filters, the pointer and the keyboard to the chart and the panel.

const FEWEST_DAYS = 4;
const stayDays = stays.flatMap((stay) => stay.days);
const allRange = extentOf([
  ...noteDays,
  ...stayDays,
  ...items.filter((item) => item.dated).flatMap((item) => item.days),
]);
const notesRange = noteDays.length > 1 ? extentOf([...noteDays, ...stayDays]) : allRange;

const FILTERS = {
  "in-view": (item) =>
    item.startEarliest !== null &&
    item.anchor < chart.range[1] &&
    (item.startLatest ?? item.anchor) + 1 > chart.range[0],
  stated: (item) => item.stated,
  conflicts: (item) => item.conflict,
};

function refresh() {
  const words = byId("search").value.toLowerCase().split(/\s+/),
    lane = byId("lane").value,
    asides = byId("asides").checked;
  const tests = Object.keys(FILTERS)
    .filter((id) => byId(id).checked)
    .map((id) => FILTERS[id]);
  const matching = items.filter(
    (item) => words.every((word) => item.words.includes(word)) && tests.every((test) => test(item)),
  );
  const found = matching.filter((item) => (item.status ? asides : !lane || item.lane === lane));
  const others = matching.filter((item) => item.status).length;
  const count = `Found: ${number(found.filter((item) => !item.status).length)}`;
  byId("found").textContent = others
    ? `${count}. Not affirmed${asides ? "" : " and hidden"}: ${number(others)}`
    : count;
  drawRows(found);
  redraw();
}

function redraw() {
  document.querySelector("[aria-current]")?.removeAttribute("aria-current");
  buttonOf.get(chart.selected)?.setAttribute("aria-current", "true");
  labelEdges();
  drawChart();
}

function showRange([first, last]) {
  const half = Math.max(last - first, FEWEST_DAYS) / 2,
    middle = (first + last) / 2;
  chart.range = [Math.max(middle - half, FIRST_DAY), Math.min(middle + half, LAST_DAY)];
  if (byId("in-view").checked) refresh();
  else redraw();
}

function showDragged(target) {
  const [first, last] = target.layout.xaxis.range.map((time) => dayOf(time.slice(0, "2020-01-31".length)));
  showRange([first, last + 1]);
}

function zoom(factor) {
  const [first, last] = chart.range,
    chosen = chart.selected?.anchor;
  const fixed = chart.selected?.dated && first < chosen && chosen < last ? chosen : (first + last) / 2;
  showRange(chart.range.map((day) => fixed + (day - fixed) * factor));
}

function pan(share) {
  const days = (chart.range[1] - chart.range[0]) * share;
  if (chart.range.every((day) => FIRST_DAY <= day + days && day + days <= LAST_DAY))
    showRange(chart.range.map((day) => day + days));
}

function select(item, { reveal = false, focusPanel = false } = {}) {
  chart.selected = item;
  drawDetails(item);
  const [first, last] = chart.range,
    half = (last - first) / 2;
  if (reveal && item.dated && !buttonOf.has(item)) refresh();
  const unseen = reveal && item.dated && (Math.max(...item.days) + 1 < first || item.anchor > last);
  if (unseen) showRange([item.anchor - half, item.anchor + half]);
  else redraw();
  if (reveal) buttonOf.get(item)?.scrollIntoView({ block: "nearest" });
  if (focusPanel) byId("panel").focus();
}

function openRow(row, event) {
  const inView = row.items.find((item) => item.anchor >= chart.range[0]) ?? row.items.at(-1);
  const byKeyboard = event.detail === 0;
  select(row.items.includes(chart.selected) ? chart.selected : inView, { focusPanel: byKeyboard });
}

function closeDetails() {
  const button = buttonOf.get(chart.selected);
  select(null);
  button?.focus();
}

function moveInRows(event) {
  const buttons = [...byId("rows").querySelectorAll("button")],
    at = buttons.indexOf(event.target);
  const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: buttons.length - 1 }[event.key];
  const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key],
    inRow = event.target.row?.items;
  if (event.altKey || (to === undefined && !(step && inRow))) return;
  event.preventDefault();
  if (!step) return buttons[to]?.focus();
  const now = inRow.indexOf(chart.selected);
  select(now < 0 ? inRow.at(step > 0 ? 0 : -1) : (inRow[now + step] ?? inRow[now]), { reveal: true });
}

function showTip(event, text) {
  const tip = Object.assign(byId("tip"), { hidden: !text, textContent: text ?? "" });
  tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 4)}px`;
  tip.style.top = `${event.clientY + 16}px`;
}

function describeAt(event) {
  const item = event.currentTarget.id === "plot" && itemAt(event),
    stay = stayAt(event);
  if (item)
    return [
      capital(item.name),
      item.status ? capital(when(item)) : `Began ${item.began}`,
      capital(item.status ?? item.ended),
    ].join("\n");
  return stay && `Stay from ${stay.first}${stay.discharged ? ` to ${stay.last}` : ", discharge unknown"}`;
}

const ACTIONS = [
  ["zoom-in", "+=", () => zoom(0.5)],
  ["zoom-out", "-", () => zoom(2)],
  ["earlier", "[", () => pan(-0.3)],
  ["later", "]", () => pan(0.3)],
  ["fit-notes", "0", () => showRange(notesRange)],
  ["fit-all", "", () => showRange(allRange)],
];

function onKey(event) {
  if (event.ctrlKey !== event.altKey || event.metaKey || event.target.matches("#search, #lane")) return;
  if (event.key === "Escape") closeDetails();
  if (event.key === "/") {
    event.preventDefault();
    byId("search").focus();
  }
  ACTIONS.find(([, keys]) => keys.includes(event.key))?.[2]();
}

byId("patient").textContent = `Patient ${content.patient}`;
byId("summary").textContent = content.summary;
byId("rows").style.setProperty("--row", `${ROW}px`);
for (const [lane, { title }] of Object.entries(LANES))
  if (lane !== "aside") byId("lane").add(new Option(title, lane));
chart.range = notesRange;
refresh();

byId("filters").oninput = refresh;
for (const [id, , action] of ACTIONS) byId(id).onclick = action;
document.onkeydown = onKey;
byId("rows").onkeydown = moveInRows;
// The rows are one stop for Tab, at the row that last had the focus.
byId("rows").addEventListener("focusin", (event) => {
  byId("rows").querySelector('[tabindex="0"]').tabIndex = -1;
  event.target.tabIndex = 0;
});
byId("plot").onclick = (event) => itemAt(event) && select(itemAt(event));
byId("axis").onclick = (event) => stayAt(event) && showRange(extentOf(stayAt(event).days));
for (const target of [byId("plot"), byId("axis")]) {
  target.on("plotly_relayout", (change) => "xaxis.range[0]" in change && showDragged(target));
  target.onmousemove = (event) => showTip(event, describeAt(event));
  target.onmouseleave = (event) => showTip(event);
}
onresize = redraw;
