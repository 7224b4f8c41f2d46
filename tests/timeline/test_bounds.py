import pytest

VISIT = "note=2020-06-15 birth=1960-03-10\n"
ED = "note=2020-06-15 type=emergency\n"
STAY = "note=2020-06-15 admit=2020-06-10 discharge=2020-06-15\n"
SUMMARY = "note=2020-06-15 type=discharge_summary\n"

STARTS = [
    (VISIT + "[Appendectomy|t B wa in:t] in {1998|DATE t ?}.", "1998-01-01..1998-12-31", "date"),
    (VISIT + "[Stroke|p B wa] in {March 2011|DATE t ?}.", "2011-03-01..2011-03-31", "date"),
    (
        VISIT + "[Cough|p BO ba from:t] began {2 days ago|DATE t ?}.",
        "2020-06-13..2020-06-13",
        "relative_date",
    ),
    (
        VISIT + "He has had a [cough|p BO ba for:t] for {3 days|DURATION t ?}.",
        "2020-06-12..2020-06-12",
        "duration",
    ),
    (
        STAY + "Admitted after {3 days|DURATION t ?} of [fever|p B ba for:t].",
        "2020-06-07..2020-06-07",
        "duration",
    ),
    (VISIT + "[Keflex|t O a for:t] for {7 days|DURATION t ?}.", "..2020-06-15", "note_date"),
    (VISIT + "He had a [stroke|p B wa] at age 40.", "2000-03-10..2001-03-09", "age"),
    (VISIT + "[Tonsillectomy|t B wa] at 6.", "1966-03-10..1967-03-09", "age"),
    (VISIT + "[Meningitis|p B wa] at 3 months of age.", "1960-06-10..1960-07-09", "age"),
    (VISIT + "[Asthma|p BO wa] since childhood.", "1960-03-10..1978-03-09", "age"),
    (VISIT + "A man, age 60, with [hypertension|p BO wa].", "..2020-06-15", "note_date"),
    ("note=2020-06-15\nHe had a [stroke|p B wa] at age 40.", "..2020-06-15", "note_date"),
    (VISIT + "[Splenectomy|t B wa in:t] before {1997|DATE t ?}.", "..1997-12-31", "link"),
    # A bin dates the start of a point event or an acute episode, and of nothing else.
    (VISIT + "[ECG|x O a] is normal.", "2020-06-15..2020-06-15", "note_date"),
    (ED + "Impression: [pneumonia|p O a].", "2020-06-08..2020-06-15", "note_date"),
    (STAY + "A [colonoscopy|x B aa] was done.", "2020-06-10..2020-06-15", "stay"),
    (STAY + "His [diabetes|p BO aa] was controlled.", "..2020-06-15", "stay"),
    (STAY + "He took [lisinopril|t B aa] throughout.", "..2020-06-15", "stay"),
    (STAY + "[Lisinopril|t BO aa] was [started|o B aa ASPECTUAL].", "2020-06-10..2020-06-15", "stay"),
    (VISIT + "Assessment: [hypertension|p O a].", "..2020-06-15", "note_date"),
    (VISIT + "[Prednisone|t O a] is down to 5 mg.", "..2020-06-15", "note_date"),
    (VISIT + "He is on [metformin|t O a in:t] {today|DATE t ?}.", "..2020-06-15", "note_date"),
    (VISIT + "History of [MI|p B wa].", "..2020-06-15", "note_date"),
    (SUMMARY + "A [colonoscopy|x B aa] was done.", "..2020-06-15", "note_date"),
    (SUMMARY + "On arrival the [ECG|x O a] is normal.", "..2020-06-15", "note_date"),
    (SUMMARY + "HPI: [Fever|p B ba from:t] began {2 days ago|DATE t ?}.", "..2020-06-13", "relative_date"),
    (VISIT + "[Asthma|p BO wa in:t], DOB: {03/10/1960|DATE t ?}", "..2020-06-15", "note_date"),
    (
        VISIT + "He had a [stroke|p B ba in:t] on {2021-02-03|DATE t ?}.",
        "2019-06-08..2020-06-15",
        "note_date",
    ),
    ("note=0001-01-02\n[Pneumonia|p O a].", "..0001-01-02", "note_date"),
    (VISIT + "A {3-day|DURATION t ?} history of [fever|p B ba for:t].", "2020-06-12..2020-06-12", "duration"),
    (STAY + "Adhesions from her old [cesarean|t B aa].", "..2020-06-15", "stay"),
    (VISIT + "He will have a [colonoscopy|x A ad].", "2020-06-15..", "note_date"),
    ("\n[ECG|x O a] is normal.", "..", "none"),
    ("\n[Stroke|p B wa in:t] in {2011|DATE t ?}.", "2011-01-01..2011-12-31", "date"),
]


@pytest.mark.parametrize(("note", "start", "basis"), STARTS)
def test_start(mentions, note, start, basis):
    mention = mentions(note)[0]
    assert (mention.start, mention.date_basis) == (start, basis)


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("[Warfarin|t B wa in:t] was stopped in {2018|DATE t ?}.", "..2018-12-31", "2018-01-01..2018-12-31"),
        ("Off [warfarin|t B wa from:t] since {2018|DATE t ?}.", "..2018-12-31", "2018-01-01..2018-12-31"),
        ("[Warfarin|t BO wa in:t] was started in {2018|DATE t ?}.", "2018-01-01..2018-12-31", "2020-06-15.."),
        (
            "[Warfarin|t B wa] was [started|o B wa ASPECTUAL in:a] in {2016|DATE a ?} and "
            "[stopped|o B wa ASPECTUAL in:b] in {2018|DATE b ?}.",
            "2016-01-01..2016-12-31",
            "2018-01-01..2018-12-31",
        ),
        ("[Tamoxifen|t B wa in:t] {2014-2019|DATE t ?}.", "2014-01-01..2014-12-31", "2019-01-01..2019-12-31"),
        ("[Warfarin|t O ba], which we will [stop|o A ad ASPECTUAL].", "..2020-06-15", "2020-06-15.."),
        ("On [warfarin|t O ba to:t] until {2021-01-05|DATE t ?}.", "..2020-06-15", "2020-06-15.."),
        ("The [cough|p BO ba] has not resolved.", "..2020-06-15", "2020-06-15.."),
        ("He had [diabetes|p B wa].", "..2020-06-15", ".."),
        ("He had a lung [nodule|p B wa].", "..2020-06-15", ".."),
        ("History of [MI|p BO wa].", "..2020-06-15", ".."),
    ],
)
def test_phases(mentions, text, start, end):
    mention = mentions(VISIT + text)[0]
    assert (mention.start, mention.end) == (start, end)


def test_a_test_dates_its_measurements_and_only_limits_its_findings(mentions):
    _, fraction, stenosis = mentions(
        VISIT
        + "[Echo|x B ba e1 in:t] on {2020-02-03|DATE t ?}: [EF|x B ba in:e1] 40%, aortic [stenosis|p B ba in:e1]."
    )
    assert (fraction.start, fraction.date_basis) == ("2020-02-03..2020-02-03", "link")
    assert stenosis.start == "..2020-02-03"


def test_an_event_follows_what_it_is_said_to_follow(mentions):
    _, later = mentions(
        VISIT + "[MI|p B wa e1 in:t] in {2011|DATE t ?}, and later a [stroke|p B wa after:e1]."
    )
    assert (later.start, later.date_basis) == ("2011-01-01..2020-06-15", "link")


def test_a_date_in_a_list_is_its_own_item_s(mentions):
    found = mentions(VISIT + "PMH: [HTN|p BO wa], [gout|p BO wa], [MI|p B wa] {2011|DATE t ?}")
    assert [mention.start for mention in found] == ["..2020-06-15", "..2020-06-15", "2011-01-01..2011-12-31"]


@pytest.mark.parametrize(
    ("note", "start"),
    [
        (
            VISIT
            + "[CT|x B ba in:t] on {2020-05-03|DATE t ?} [showed|o B ba EVIDENTIAL] a [stone|p B ba in:t].",
            "..2020-05-03",
        ),
        (
            STAY + "[Admitted|o B a in:t] {2020-06-10|DATE t ?} with [pneumonia|p B a in:t].",
            "2020-06-03..2020-06-10",
        ),
        (ED + "There is a lung [nodule|p O a].", "..2020-06-15"),
        (VISIT + "On {2020-05-03|DATE t ?}, well after his [appendectomy|t B wa in:t].", "..2020-05-03"),
        (VISIT + "[Prednisone|t BO ba in:t] tapered in {May|DATE t ?}.", "..2020-05-31"),
        (VISIT + "He is s/p [splenectomy|t B ba].", "..2020-06-15"),
        (
            VISIT + "[Gout|p BO wa in:t] in {2009|DATE t ?}, on [allopurinol|t BO wa] ever since.",
            "2009-01-01..2009-12-31",
        ),
    ],
)
def test_a_date_that_is_another_events_is_no_start_unless_it_is_pointed_to(mentions, note, start):
    assert mentions(note)[-1].start == start


@pytest.mark.parametrize(
    ("text", "side"),
    [
        ("Left knee [pain|p O a].", "left"),
        ("R hip [fracture|p O a].", "right"),
        ("[Fracture|p O a] of the left wrist.", "left"),
        ("On 2 L [oxygen|t O a].", "none"),
        ("Bilateral knee [pain|p O a].", "none"),
        ("Left arm is fine, but he has a [cough|p O a].", "none"),
    ],
)
def test_side(mentions, text, side):
    assert mentions(VISIT + text)[0].side == side


def test_a_mention_depends_on_its_own_note_alone(mentions):
    notes = [note for note, _, _ in STARTS]

    def without_ids(rows):
        return [
            {name: value for name, value in row.columns.items() if not name.endswith("_id")} for row in rows
        ]

    assert without_ids(mentions(*notes)) == [row for note in notes for row in without_ids(mentions(note))]
