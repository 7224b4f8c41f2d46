// The panel for one entry: its facts, the notes behind it, and what comes before and after.

// As read from the link's source, and from its target.
const RELATIONS = {
  CONTAINS: ["includes", "during"],
  BEFORE: ["before", "after"],
  OVERLAP: ["at the time of", "at the time of"],
  "BEGINS-ON": ["began at", "is the start of"],
  "ENDS-ON": ["ended at", "is the end of"],
};

function highlightsOf(mentions) {
  return mentions.flatMap((mention) => [
    { style: "mention", at: mention.at },
    ...(mention.cue ? [{ style: "cue", at: mention.cue }] : []),
    ...mention.links.map(({ other }) => ({ style: other.isTime ? "time" : "linked", at: other.at })),
  ]);
}

// Offsets count code points, and a JavaScript string counts UTF-16 units: `letters` is the text split up.
function highlighted(letters, [start, end], highlights) {
  const edges = highlights.flatMap(({ at }) => at).filter((edge) => start < edge && edge < end);
  const cuts = [...new Set([start, ...edges, end])].sort((a, b) => a - b);
  return cuts.slice(1).map((to, index) => {
    const from = cuts[index],
      text = letters.slice(from, to).join("");
    const styles = new Set(
      highlights.filter(({ at }) => at[0] <= from && to <= at[1]).map(({ style }) => style),
    );
    return styles.size ? element("mark", { className: [...styles].join(" ") }, text) : text;
  });
}

// Each mention's sentence, stretched to hold what it is linked to. Those that overlap are joined.
function excerptsOf(mentions) {
  const stretches = mentions.map((mention) => {
    const edges = [...mention.sentence, ...highlightsOf([mention]).flatMap(({ at }) => at)];
    return [Math.min(...edges), Math.max(...edges)];
  });
  const joined = [];
  for (const [start, end] of stretches.sort((a, b) => a[0] - b[0])) {
    const last = joined.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else joined.push([start, end]);
  }
  return joined;
}

function linksOf(mentions) {
  const lines = mentions.flatMap((mention) =>
    mention.links.map(({ relation, other, outward }) => {
      const days = other.days && other.days !== other.text ? ` (${other.days})` : "";
      return `${capital(RELATIONS[relation][outward ? 0 : 1])} “${other.text}”${days}`;
    }),
  );
  return element(
    "ul",
    { className: "links" },
    [...new Set(lines)].map((line) => element("li", {}, line)),
  );
}

function noteCard(mentions) {
  const note = notes[mentions[0].note];
  const about = element("small", {}, ` note ${note.id}`);
  const title = element("h4", {}, [note.date ?? "No date", note.type].filter(Boolean).join(" · "), about);
  if (note.text === null) {
    const phrases = mentions.map(({ text }) =>
      element("blockquote", {}, element("mark", { className: "mention" }, text)),
    );
    return element(
      "article",
      { tabIndex: -1 },
      title,
      phrases,
      linksOf(mentions),
      element("small", {}, "This run kept no note text."),
    );
  }
  const letters = Array.from(note.text),
    highlights = highlightsOf(mentions);
  const text = element("div", {}),
    toggle = element("button", { className: "more" });
  function show(whole) {
    const quote = (stretch) =>
      element("blockquote", { className: whole ? "whole" : "" }, highlighted(letters, stretch, highlights));
    text.replaceChildren(...(whole ? [[0, letters.length]] : excerptsOf(mentions)).map(quote));
    Object.assign(toggle, { textContent: whole ? "Show less" : "Show the whole note", ariaExpanded: whole });
    toggle.onclick = () => show(!whole).querySelector(".mention").scrollIntoView({ block: "nearest" });
    return text;
  }
  return element("article", {}, title, show(false), linksOf(mentions), toggle);
}

function notesSection(item) {
  const byNote = [
    ...Map.groupBy(
      item.mentions.map((at) => spans[at]),
      (mention) => mention.note,
    ).values(),
  ];
  const marks = ["mention", "time", item.status ? "cue" : "linked"].flatMap((className) => [
    " ",
    element("mark", { className }, className),
  ]);
  const count = byNote.length > 1 ? `In ${number(byNote.length)} notes` : "In 1 note";
  const title = element("h3", {}, count, element("small", { className: "marks", ariaHidden: true }, marks));
  return element("section", { id: "notes" }, title, growingList("div", byNote, noteCard, 5, 20));
}

function listSection(id, title, found, remark = () => "") {
  function line(item) {
    const onclick = () => select(item, { reveal: true, focusPanel: true });
    const name = element("span", {}, capital(item.name), element("small", {}, remark(item)));
    return element(
      "li",
      {},
      element("button", { className: "neighbour", onclick }, name, element("small", {}, when(item))),
    );
  }
  const heading = element(
    "h3",
    {},
    `${title} `,
    element("small", {}, found.length ? number(found.length) : "none"),
  );
  return element("section", { id }, heading, growingList("ul", found, line, 4, 50));
}

function orderSection(entry, way, title) {
  const { stated, all } = neighbours(entry, way);
  return listSection(`began-${way}`, title, all, (other) => (stated.has(other) ? " (order stated)" : ""));
}

function factsOf(item) {
  const facts = item.status
    ? { Status: "not affirmed, so it makes no entry" }
    : {
        Began: item.began,
        Course: item.ended,
        "Dated by": item.basis,
        Conflict: item.conflict && "the notes disagree on its dates or its order",
        Code: item.code,
      };
  const known = Object.entries(facts).filter(([, value]) => value);
  return element(
    "dl",
    {},
    known.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]),
  );
}

function drawDetails(item) {
  byId("help").hidden = Boolean(item);
  byId("panel").scrollTop = 0;
  if (!item) return byId("details").replaceChildren();
  const others = items.filter(
    (other) => other !== item && other.name === item.name && other.status === item.status,
  );
  const parts = [
    element("button", { id: "close", ariaLabel: "Close", onclick: closeDetails }, "×"),
    element(
      "h2",
      {},
      capital(item.name),
      " ",
      item.status && `(${item.status})`,
      item.conflict && conflictSign(),
    ),
    factsOf(item),
    notesSection(item),
    others.length && listSection("others", "Other times", others),
    !item.status && orderSection(item, "earlier", "Known to begin before it"),
    !item.status && orderSection(item, "later", "Known to begin after it"),
  ];
  byId("details").replaceChildren(...parts.filter(Boolean));
}
