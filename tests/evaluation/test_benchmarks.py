from dataclasses import replace
from xml.etree import ElementTree

from benchmarks.accuracy import baselines, outside
from benchmarks.accuracy.curve import draw_curve
from benchmarks.accuracy.experiments import sample
from clintemp import Note
from clintemp.core.labels import Polarity, Relation, TimeBin
from clintemp.labelled.notes import LabelledEvent, LabelledLink
from clintemp.training.formats.inline import read_inline


def test_memorize_repeats_the_training_notes(notes):
    new = replace(notes[0], note=Note("Nausea and gout for two weeks."))
    [found] = baselines.memorize_spans(notes, [new])
    assert [mark[:2] for mark in found.events + found.times] == [(0, 6), (20, 29)]
    given = replace(new, events=[LabelledEvent(0, 6, {}), LabelledEvent(11, 15, {})], times=[])
    [found] = baselines.memorize_labels(notes, [given])
    assert [event.attributes["polarity"] for event in found.events] == [Polarity.NEG, Polarity.POS]


def test_closest_match_stays_in_its_sentence(annotator):
    marked = (
        "### a\nShe had a [fall|p B a]. {Today|DATE t1 ?} she woke up with a [cough|p O a] and [pain|p O a]."
    )
    [found] = baselines.closest_match(annotator, list(read_inline(marked, "test")))
    assert found.links == [LabelledLink(3, Relation.CONTAINS, 1)]


def test_the_section_baseline_gives_each_section_its_bin(annotator):
    marked = "### a\nPAST MEDICAL HISTORY: [Gout|p B wa].\n\nPLAN: [Rest|t A ad], [ice|t A ad], [scan|x O a]."
    notes = list(read_inline(marked, "test"))
    [found] = baselines.section_bins(annotator, notes, notes)
    bins = [event.attributes["time_bin"] for event in found.events]
    assert bins == [TimeBin.WAY_BEFORE_ADMISSION, *[TimeBin.AFTER_DISCHARGE] * 3]


def test_a_larger_sample_holds_a_smaller_one(notes):
    small, large = sample(notes, 1), sample(notes, 40)
    assert small == large[:1]
    assert 1 < len(large) < len(notes)


def test_negex_and_timenorm_files(annotator, tmp_path):
    file = tmp_path / "rows.tsv"
    file.write_text(
        "head\n1\tchest pain\tShe denies CHEST PAIN.\tNegated\n2\tcough\tShe has a COUGH.\tAffirmed\n"
    )
    assert outside.negex(annotator, file) == (1, 1, 1, 1, 1)
    file.write_text("x\tDATE\t2001-05-09\nyesterday\tDATE\t2001-05-08\nMarch 1999\tDATE\t1998-03\n")
    assert outside.timenorm(annotator, file)["definite dates"].recall == 1 / 2


def test_the_curve_rises_to_the_right():
    svg = ElementTree.fromstring(draw_curve({1000: {"EVENT": 0.7}, 8000: {"EVENT": 0.9}}))
    first, last = (map(int, point.split(",")) for point in svg.find("{*}polyline").get("points").split())
    (left, low), (right, high) = first, last
    assert left < right and high < low
