// The patient's data, and the questions that the page asks of it. A day is a number, counted from 1970.

const content = JSON.parse(byId("content").textContent);
const DAY = 86_400_000;
const dayOf = (date) => (date ? Date.parse(date) / DAY : null);

// In the order shown. `rows` is how many a lane has before it is asked for more.
const LANES = {
  aside: { title: "Not affirmed, at the note’s date", colour: "#566070", rows: 12 },
  problem: { title: "Problems", colour: "#b3352b", rows: 15 },
  procedure: { title: "Procedures and treatments", colour: "#7040a0", rows: 8 },
  drug: { title: "Drugs", colour: "#1b7a4b", rows: 8 },
  other: { title: "Admissions and other events", colour: "#8a6100", rows: 4 },
  test: { title: "Imaging and other tests", colour: "#1c62b0", rows: 6 },
  measurement: { title: "Labs and measurements", colour: "#47707c", rows: 4 },
};

const { entries, spans, notes, stays } = content;
const items = [...entries, ...content.asides];
for (const item of items) {
  [item.startEarliest, item.startLatest, item.endEarliest, item.endLatest] = item.bounds.map(dayOf);
  // "History of MI" says only that it came before the note, which is no place on an axis.
  const beganBy = item.startLatest !== null && !item.onlyRecorded;
  item.dated = beganBy || item.startEarliest !== null || item.endEarliest !== null;
  item.days = item.bounds.filter(Boolean).map(dayOf);
  item.anchor = item.startEarliest ?? item.startLatest ?? item.endEarliest;
  const words = [
    item.name,
    item.broader,
    item.code,
    item.status,
    ...item.mentions.map((at) => spans[at].text),
  ];
  item.words = words.join(" ").toLowerCase();
  item.earlier = [];
  item.later = [];
}
for (const [first, second] of content.precedence) {
  entries[first].later.push(entries[second]);
  entries[second].earlier.push(entries[first]);
}
for (const span of spans) span.links = [];
for (const [source, relation, target] of content.links) {
  spans[source].links.push({ relation, other: spans[target], outward: true });
  spans[target].links.push({ relation, other: spans[source], outward: false });
}
for (const stay of stays) stay.days = [dayOf(stay.first), dayOf(stay.last)];
const noteDays = [...new Set(notes.filter((note) => note.date).map((note) => dayOf(note.date)))];

const when = (item) => (item.status ? `note of ${item.bounds[0] ?? "unknown date"}` : item.began);

// What lasts, has a class or has a date of its own tells more than a word that the vocabulary lacks.
const COURSE_WEIGHTS = { once: 8, chronic: 4, episodic: 1, unknown: 0.1 };

function weightOf(alike) {
  const mentions = alike.reduce((sum, item) => sum + item.mentions.length, 0);
  const bonus = (alike[0].broader ? 2 : 1) * (alike.some((item) => item.stated) ? 1.5 : 1);
  return COURSE_WEIGHTS[alike[0].course] * bonus * Math.log2(1 + mentions);
}

// Rows of one name each, the most telling first.
function rowsOf(found) {
  const groups = Map.groupBy(found, (item) => `${item.name}\n${item.status}`);
  const rows = [...groups.values()].map((alike) => ({
    name: alike[0].name,
    status: alike[0].status,
    items: alike.sort((a, b) => a.anchor - b.anchor),
    weight: weightOf(alike),
  }));
  return rows.sort((a, b) => b.weight - a.weight);
}

const datedBefore = (a, b) =>
  a.startLatest !== null && b.startEarliest !== null && a.startLatest < b.startEarliest;

// The entries known to start "earlier" or "later": those that a note orders so, and then the nearest.
function neighbours(entry, way) {
  const stated = new Set(entry[way]);
  for (const step of stated) step[way].forEach((next) => stated.add(next));
  const dated =
    way === "earlier"
      ? entries.filter((other) => datedBefore(other, entry)).sort((a, b) => b.startLatest - a.startLatest)
      : entries
          .filter((other) => datedBefore(entry, other))
          .sort((a, b) => a.startEarliest - b.startEarliest);
  return { stated, all: [...new Set([...stated, ...dated])] };
}
