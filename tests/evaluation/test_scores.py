from dataclasses import replace

import pytest

from clintemp import InputError
from clintemp.evaluation.scores import in_common, score
from clintemp.training.formats.inline import read_inline


def labelled(*texts):
    return list(read_inline("".join(f"### n{at}\n{text}\n" for at, text in enumerate(texts)), "test"))


def test_a_labelling_agrees_with_itself(notes):
    assert {row.f1 for table in score(notes, notes).values() for row in table.values()} == {1}


def test_tempeval_counts_a_missed_span_against_its_attributes_and_the_found_table_does_not():
    scores = score(
        labelled("no [rash|p O a NEG], [fever|p O a NEG], [pain|p O a NEG], [cough|p O a] here"),
        labelled("no [rash|p O a NEG], [fever|x O a], pain, cough [here|p O a NEG]"),
    )
    assert scores["tempeval"]["event_span"][:2] == (2 / 3, 2 / 4)
    assert scores["tempeval"]["polarity"][:2] == (1 / 3, 1 / 4)
    assert scores["events_found"]["negation"][:2] == (1, 1 / 2)
    assert scores["events_found"]["kind_accuracy"].f1 == 1 / 2


def test_affirmed_needs_all_four_attributes():
    scores = score(
        labelled("[a|p O a] [b|p A ad] [c|p O a FAMILY] [d|p O a HEDGED] [e|p O a NEG]"),
        labelled("[a|p B a] [b|p O a] [c|p O a OTHER] [d|p O a HYPOTHETICAL] [e|p O a]"),
    )["events_found"]
    assert scores["affirmed"][:2] == (1 / 3, 1)
    assert (scores["not_the_patient"].f1, scores["hedged"].recall, scores["hypothetical"].precision) == (
        1,
        0,
        0,
    )


def test_a_bin_that_is_never_predicted_lowers_the_macro_means():
    bins = score(labelled("[a|p O a] [b|p O a] [c|p O wa]"), labelled("[a|p O a] [b|p O a] [c|p O a]"))
    assert bins["time_bins"]["macro"][:2] == (1 / 3, 1 / 2)


def test_closure_credits_an_implied_link_and_overlap_has_no_direction():
    scores = score(
        labelled("{May|DATE t1 ?} [a|x O a e1 in:t1] [b|p O a e2 in:e1 with:e3] [c|p O a e3]"),
        labelled("{May|DATE t1 ?} [a|x O a e1] [b|p O a e2 in:t1] [c|p O a e3 with:e2]"),
    )
    assert scores["tempeval"]["contains"][:2] == (1, 0)
    assert (scores["links"]["CONTAINS"].precision, scores["links"]["OVERLAP"].f1) == (0, 1)


def test_only_definite_dates_count():
    dates = score(
        labelled(
            "{a|DATE t1 2019} {b|TIME t2 2019-03-04} {c|DATE t3 2019-03} {d|DATE t4 2018..2019} {e|DATE t5 ?}"
        ),
        labelled("{a|DATE t1 2019} {b|DATE t2 2019-03} c {d|DATE t4 2018} {e|DATE t5 2019}"),
    )["dates"]
    assert (dates["right_of_found"].recall, dates["right_of_all"].recall) == (1 / 2, 1 / 3)


def test_what_is_not_labelled_is_not_scored():
    [reference] = labelled("[rash|p O a] today, aspirin")
    reference = replace(reference, tasks=frozenset({"event_span"}), unlabelled=[(12, 19)])
    found = labelled("[rash|t O a NEG in:t1] {today|DATE t1 ?}, [aspirin|t O a]")
    assert score([reference], found) == {"tempeval": {"event_span": (1, 1, 1, 1, 1)}}


def test_labellings_are_paired_by_id_and_must_share_their_texts(notes):
    first, second = in_common(notes, [notes[3], notes[1]])
    assert first == second == [notes[1], notes[3]]
    with pytest.raises(InputError, match="same texts"):
        score(notes[:2], notes[1:3])
