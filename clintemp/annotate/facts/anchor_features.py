"""Features of what an anchor is to a mention: its start, its end, a day on which it held, or nothing."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from clintemp.annotate.context.clauses import clauses_of
from clintemp.annotate.context.notes import note_type, stay_phase
from clintemp.annotate.facts.anchors import Candidates
from clintemp.annotate.layout.lines import lines_of
from clintemp.core.arrays import Array, run_starts, shift, take
from clintemp.core.claims import JUDGEMENTS
from clintemp.core.hashing import join
from clintemp.core.labels import FactKind, Tag
from clintemp.models.blocks import AnyBlock, Block, Features, bag, bucket, day_bucket, grade

_BETWEEN_TOKENS = 8
_HEDGES = "about approximately approx around nearly almost roughly ~ [** the early mid late"


class Geometry:
    """How each pair lies in the text. Arrays have one entry a pair."""

    def __init__(self, pairs: Candidates) -> None:
        self.pairs, self.reading, self.batch = pairs, pairs.reading, pairs.reading.batch
        self.anchors = pairs.anchors.at(pairs.anchor)
        phrase = self.reading.names.phrase
        self.head = self.reading.events.last[pairs.mention]
        self.first, self.last = phrase.first[pairs.mention], phrase.last[pairs.mention]
        self.follows = self.anchors.first > self.head
        self.start = np.where(self.follows, self.head, self.anchors.last)
        self.stop = np.maximum(np.where(self.follows, self.anchors.first, self.head), self.start + 1)
        self.kind = pairs.judged["fact_kind"][pairs.mention]
        self.sort = join(self.kind, self.reading.names.course[pairs.mention])

    def between(self, so_far: Array, most: int) -> Array:
        return np.minimum(so_far[self.stop - 1] - so_far[self.start], most)

    def apart(self, unit: Array, most: int) -> Array:
        return np.minimum(unit[self.stop] - unit[self.start], most)

    @cached_property
    def anchors_between(self) -> Array:
        following = np.searchsorted(self.pairs.anchors.first, self.head, side="right")
        return np.minimum(
            np.where(self.follows, self.pairs.anchor - following, following - 1 - self.pairs.anchor), 3
        )

    @cached_property
    def things_between(self) -> Array:
        return self.between(self.reading.things_so_far, 3)

    @cached_property
    def side(self) -> Array:
        """Before or after, in the same sentence or not, and past another anchor or not."""
        return join(self.follows, self.apart(self.batch.sentence, 1), self.anchors_between > 0)

    @cached_property
    def reach(self) -> Array:
        """`side`, and past another problem, test or treatment or not."""
        return join(self.side, self.things_between > 0)

    @cached_property
    def lead(self) -> Array:
        """The token that introduces the anchor, such as "since"."""
        lead = self.anchors.first - 1
        for _ in range(2):
            lead = lead - self.batch.tokens.among(_HEDGES + " :")[lead]
        return lead

    @cached_property
    def precision(self) -> Array:
        """The anchor's basis, whether it is a day, a month or wider, and whether it is a range."""
        opening, closing = self.anchors.opening, self.anchors.closing
        width = np.searchsorted([1, 15, 100], opening[:, 1] - opening[:, 0], side="right")
        return join(self.anchors.basis, width, closing[:, 0] > opening[:, 0])

    @cached_property
    def age(self) -> Array:
        """How long before the note the anchor lies."""
        return day_bucket(np.minimum(self.anchors.opening[:, 1] - self.reading.today[self.pairs.mention], 0))

    @cached_property
    def link(self) -> Array:
        """The relation and the confidence of the pair's link; 0 with none."""
        links, count = self.reading.links, len(self.reading.events)
        keys = np.minimum(links.source, links.target) << 32 | np.maximum(links.source, links.target)
        order = np.argsort(keys)
        wanted = self.pairs.mention << 32 | (count + self.anchors.time)
        found = take(order, np.searchsorted(keys[order], wanted, side="right") - 1, -1)
        found = np.where((take(keys, found, -1) == wanted) & (self.anchors.time >= 0), found, -1)
        return take(join(links.relation + 1, (links.confidence * 4).astype(np.int64)), found)


def _position(pairs: Geometry, window: int) -> Iterator[AnyBlock]:
    batch, side, reach, sort = pairs.batch, pairs.side, pairs.reach, pairs.sort
    lines, clauses = lines_of(batch), clauses_of(batch)
    sentences, rows = pairs.apart(batch.sentence, 4), pairs.apart(lines.line, 3)
    punctuation = join(
        pairs.between(clauses.comma_count, 2),
        pairs.between(clauses.bracket_count, 2),
        pairs.between(clauses.finite_count, 2),
    )
    anchor_line = lines.line[pairs.anchors.first]
    heads_line = join(
        np.minimum(pairs.anchors.first - lines.opening[anchor_line], 4),
        bucket(lines.last[anchor_line] - pairs.anchors.last) // 2,
    )
    heads_sentence = np.minimum(pairs.anchors.first - batch.sentence_first[pairs.anchors.first], 4)
    indented = np.sign(lines.indent[lines.line[pairs.head]] - lines.indent[anchor_line])
    anchors = pairs.pairs.anchors.first
    in_sentence = np.bincount(batch.sentence[anchors], minlength=len(batch.sentence_bounds))
    own_anchors = np.minimum(in_sentence[batch.sentence[pairs.head]], 2)
    linked_time = pairs.reading.linked_time[0][pairs.pairs.mention]
    linked = np.where(linked_time < 0, 0, 1 + (linked_time == pairs.anchors.time))
    yield Block(
        [
            ("distance", join(side, bucket(pairs.stop - pairs.start))),
            ("sentences", join(pairs.follows, sentences, pairs.anchors_between, own_anchors)),
            ("lines", join(side, rows, pairs.apart(batch.paragraph, 2), pairs.kind)),
            ("things", join(side, pairs.things_between, pairs.kind)),
            ("reach+sort", join(reach, sort)),
            ("reach+precision+sort", join(reach, pairs.precision, sort)),
            ("punctuation", join(reach, punctuation)),
            ("heads line", join(side, heads_line, rows > 0)),
            ("heads block", join(side, pairs.anchors.first - lines.opening[anchor_line] < 3, rows, indented)),
            ("heads sentence", join(side, heads_sentence, pairs.kind)),
            ("cells", join(side, rows > 0, pairs.apart(np.cumsum(lines.cell_starts), 3), pairs.kind)),
            ("link", pairs.link),
            ("link+sort", join(pairs.link, sort)),
            ("linked", join(linked, side, pairs.kind)),
            ("linked+precision", join(linked, pairs.precision, own_anchors)),
        ]
    )


def _wording(pairs: Geometry, window: int) -> Iterator[AnyBlock]:
    batch, reading, side, reach, kind = pairs.batch, pairs.reading, pairs.side, pairs.reach, pairs.kind
    form, tokens, anchors = batch.of_tokens("form"), batch.tokens, pairs.anchors
    lead, after = form[pairs.lead], form[anchors.last + 1]
    of_anchor = reading.phase_before(anchors.first)
    is_inside = np.where(pairs.follows, of_anchor.token > pairs.head, of_anchor.token >= 0)
    before, later = reading.phase_before(pairs.head), reading.phase_after(pairs.head)
    things = reading.things_so_far
    own = (before.token >= 0) & (things[pairs.head - 1] == things[before.token])
    own_later = (later.token >= 0) & (things[pairs.head] == things[later.token])
    by_count, by_width = lines_of(batch).column_headings(anchors.first)
    same_line = pairs.apart(lines_of(batch).line, 1) == 0
    yield Block(
        [
            ("lead+side", join(lead, side)),
            ("lead+reach+kind", join(lead, reach, kind)),
            ("lead+precision", join(lead, side, pairs.precision)),
            ("lead pair", join(form[pairs.lead - 1], lead, side)),
            ("after anchor", join(after, side)),
            ("around anchor", join(lead, after, side)),
            ("anchor words", join(form[anchors.first], form[anchors.last], side)),
            ("anchor words+kind", join(form[anchors.last], reach, kind)),
            ("anchor's phase", join(of_anchor.phase, is_inside, reach, kind)),
            ("anchor's phase word", join(form[of_anchor.token], is_inside, side)),
            ("anchor's phase+lead", join(of_anchor.phase, lead, side)),
            ("phase before", join(before.phase, own, side, kind)),
            ("phase before+lead", join(before.phase, own, form[pairs.first - 1], side)),
            ("phase after", join(later.phase, own_later, side, kind)),
            ("phases", join(before.phase * own, later.phase * own_later, of_anchor.phase * is_inside, side)),
            ("before mention", join(form[pairs.first - 1], side, kind)),
            ("after mention", join(form[pairs.last + 1], side, kind)),
            ("after mention+lead", join(form[pairs.last + 1], lead, reach)),
            ("head+side", join(form[pairs.head], side)),
            ("governor", join(form[clauses_of(batch).governor[pairs.head]], side, kind)),
            ("column", join(form[by_count], same_line, kind)),
            ("column by width", join(form[by_width], form[by_width + 1], same_line)),
            ("column rank", join(by_count >= 0, same_line, pairs.anchors_between, pairs.follows, kind)),
        ]
    )
    joins = (batch.tag != Tag.NOUN) & (batch.tag != Tag.ADJECTIVE) & (batch.tag != Tag.NUMBER)
    so_far = np.cumsum(joins)
    upto = so_far[pairs.stop - 1]
    since = np.maximum(so_far[pairs.start], upto - _BETWEEN_TOKENS)
    for name, chosen in (("on the way to", pairs.follows), ("on the way from", ~pairs.follows)):
        words = bag(np.where(chosen, since, upto), upto, tokens.type[joins], len(tokens.types), 1.2)
        yield Block([(name, batch.of_types("form"))], (words,))


def _setting(pairs: Geometry, window: int) -> Iterator[AnyBlock]:
    batch, reading, mention, side = pairs.batch, pairs.reading, pairs.pairs.mention, pairs.side
    events, lines, form = reading.events, lines_of(batch), batch.of_tokens("form")
    placed = join(events.doc_time_rel, events.time_bin)[mention]
    section, note = batch.section[pairs.head], reading.note[mention]
    from_admission = day_bucket(pairs.anchors.opening[:, 0] - reading.admission[mention])
    title = lines.title[lines.line[pairs.head]]
    titled = np.where(title >= 0, lines.opening[title], -1)
    neighbour = (shift(pairs.pairs.judged["fact_kind"] + 1, -1) * ~run_starts(reading.note))[mention]
    yield Block(
        [
            ("age+sort", join(pairs.age, pairs.sort, side)),
            ("age+placed", join(pairs.age, placed)),
            ("age+placed+kind", join(pairs.age, placed, pairs.kind, side)),
            ("admission+bin", join(from_admission, events.time_bin[mention], pairs.kind)),
            ("admission+side", join(from_admission, side, pairs.sort, stay_phase(batch)[note])),
            ("section+side+kind", join(section, side, pairs.kind)),
            ("section+precision", join(section, pairs.reach, pairs.precision)),
            ("sections", join(pairs.apart(batch.sections.start, 1), pairs.follows, pairs.kind, pairs.age)),
            ("type+side", join(note_type(batch)[note], side, pairs.kind, pairs.age)),
            ("title+side", join(form[titled], side, pairs.kind)),
            ("concept+side", join(reading.concept[mention], pairs.anchors_between > 0)),
            ("kinds", join(neighbour, pairs.kind, pairs.reach)),
        ]
    )


def _judgements(pairs: Geometry, window: int) -> Iterator[AnyBlock]:
    """What the mention's own wording said of its start and end, against where the anchor lies."""
    reading, mention, opening = pairs.reading, pairs.pairs.mention, pairs.anchors.opening
    judged = {name: grade(pairs.pairs.judged[name][mention]) for name in JUDGEMENTS}
    from_admission = np.sign(np.nan_to_num(opening[:, 0] - reading.admission[mention], nan=0))
    in_stay = ~np.isnan(reading.admission[mention]) * (2 + from_admission.astype(np.int64))
    is_today = opening[:, 0] == reading.today[mention]
    in_sentence = pairs.apart(pairs.batch.sentence, 1) == 0
    yield Block(
        [
            ("new+today", join(judged["new"], is_today, in_sentence)),
            ("recent+age", join(judged["recent"], pairs.age, in_sentence)),
            ("recent+reach", join(judged["recent"], pairs.reach)),
            ("brief+reach", join(judged["brief"], pairs.reach)),
            ("ended+reach", join(judged["ended"], judged["brief"] > 2, pairs.reach)),
            ("current+today", join(judged["current"], is_today, in_sentence)),
            ("started+reach", join(judged["started"], pairs.reach, pairs.kind == FactKind.DRUG)),
            ("stopped+reach", join(judged["stopped"], pairs.reach, pairs.kind == FactKind.DRUG)),
            ("since admission", join(judged["since_admission"], in_stay, in_sentence)),
            ("by admission", join(judged["by_admission"], in_stay, in_sentence)),
        ]
    )


ANCHOR_FEATURES = Features[Geometry](
    {"position": _position, "wording": _wording, "setting": _setting, "judgements": _judgements}
)
