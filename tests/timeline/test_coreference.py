import pytest


def visit(day, text):
    return f"note={day}\n{text}"


def emergency(day, text):
    return f"note={day} type=emergency\n{text}"


def test_forty_mentions_give_one_stroke_with_the_best_date(entries):
    notes = [visit(f"{2016 + n // 9}-0{1 + n % 9}-01", "History of [stroke|p B wa].") for n in range(38)]
    notes.append(visit("2017-05-05", "[CVA|p B wa in:t] in {2015|DATE t ?}."))
    notes.append(visit("2018-05-05", "[Stroke|p B wa in:t] on {2015-03-04|DATE t ?}."))
    (stroke,) = entries(*notes)
    assert (stroke.start, stroke.mention_count, stroke.conflict) == ("2015-03-04..2015-03-04", 40, False)
    assert str(stroke.first_note_date) == "2016-01-01"


def test_two_infarctions_stay_two_and_a_general_name_joins_the_one_it_fits(entries):
    old, new = entries(
        emergency("2019-05-16", "History of [MI|p B wa]. Impression: [NSTEMI|p O a]."),
        visit("2020-02-06", "He had a heart [attack|p B ba in:t] in {May 2019|DATE t ?}."),
        visit("2021-02-06", "[MI|p B wa in:t] in {2011|DATE t ?}."),
    )
    assert (old.start, old.mention_count) == ("2011-01-01..2011-12-31", 2)
    assert (new.concept, new.start, new.mention_count) == ("NSTEMI", "2019-05-09..2019-05-16", 2)


@pytest.mark.parametrize(
    ("texts", "count"),
    [
        (["Left hip [fracture|p B wa].", "Right hip [fracture|p B wa]."], 2),
        (["Left hip [fracture|p B wa].", "Hip [fracture|p B wa]."], 1),
        (["Left hip [fracture|p B wa].", "Hip [fracture|p B wa].", "Right hip [fracture|p B wa]."], 2),
        (["[NSTEMI|p B wa].", "[STEMI|p B wa].", "[MI|p B wa]."], 2),
        (["[Hypertension|p BO wa].", "Pulmonary [hypertension|p BO wa]."], 2),
        (["[Diabetes|p BO wa].", "Type 2 [diabetes|p BO wa]."], 1),
        (["Chronic kidney [disease|p BO wa].", "[ESRD|p BO wa]."], 2),
        (["A [stroke|p B wa], and then a second [stroke|p B wa]."], 2),
        (["[ECG|x O a] is normal.", "[ECG|x O a] is normal."], 2),
        (["[Pneumonia|p O a].", "[Pneumonia|p O a]."], 2),
        (["[Appendectomy|t B wa].", "He had [surgery|t O a in:t] {today|DATE t ?}."], 2),
        (["[Glanzmann|p BO wa].", "[Glanzmann|p BO ba]."], 1),
        (["[MI|p O a].", "[MI|p O a]."], 2),
        (["Lung [nodule|p O a].", "Lung [nodule|p O a]."], 1),
        (["Lung [nodule|p O a].", "A new lung [nodule|p O a]."], 2),
        (["[Hemodialysis|t BO wa].", "He likes [HD|t BO wa]."], 1),
        (["On [levetiracetam|t O ba].", "On [levet|t O ba]."], 1),
    ],
)
def test_notes_a_year_apart(entries, texts, count):
    assert len(entries(*(visit(f"{2015 + n}-06-01", text) for n, text in enumerate(texts)))) == count


@pytest.mark.parametrize(
    ("text", "concepts"),
    [
        ("[Cholecystectomy|t O a]. The [procedure|t O a] went well.", ["cholecystectomy"]),
        ("A breast [lump|p O a]. The spiculated [lesion|p O a] is firm.", ["breast mass"]),
        ("A breast [lump|p O a]. An adrenal [lesion|p O a].", ["adrenal lesion", "breast mass"]),
        (
            "A splenic artery [aneurysm|p O a]. [AAA|p O a].",
            ["abdominal aortic aneurysm", "splenic artery aneurysm"],
        ),
        ("Alport [syndrome|p O a]. Nephrotic [syndrome|p O a].", ["alport syndrome", "nephrotic syndrome"]),
    ],
)
def test_a_looser_name_joins_only_what_it_may_mean(entries, text, concepts):
    assert sorted(entry.concept for entry in entries(emergency("2020-06-15", text))) == concepts


def test_a_symptom_that_joins_its_diagnosis_is_still_found(entries):
    (entry,) = entries(
        emergency("2020-06-15", "[Numbness|p O a] of both feet. Impression: [neuropathy|p O a].")
    )
    assert entry.concept == "neuropathy"
    assert "numbness" in entry.broader.split("|")


def test_two_earlier_notes_outvote_a_later_start(entries):
    (entry,) = entries(
        visit("2012-01-01", "[Diabetes|p BO wa from:t] since {2009|DATE t ?}."),
        visit("2013-01-01", "[Diabetes|p BO wa]."),
        visit("2018-01-01", "[Diabetes|p BO wa in:t] in {2017|DATE t ?}."),
    )
    assert (entry.start, entry.conflict) == ("2009-01-01..2009-12-31", True)


def test_steps_and_vague_words_make_no_entry_unless_they_are_dated(entries):
    found = entries(
        visit(
            "2020-06-15",
            "The duct was [grasped|t O a] under [local|t O a] and closed with a silk [suture|t O a]. "
            "[Sclerotomy|t O a]. [Ideas|p O a]. A [spell|p O a]. An [illness|p B wa in:t] in {2009|DATE t ?}.",
        )
    )
    assert sorted(entry.concept for entry in found) == ["illness", "sclerotomy", "spell"]


def test_an_entry_has_the_side_that_any_mention_gives(entries):
    notes = visit("2015-06-01", "Hip [fracture|p B wa]."), visit("2016-06-01", "Left hip [fracture|p B wa].")
    assert [entry.side for entry in entries(*notes)] == ["left"]


def test_an_episode_goes_on_through_a_stay(entries):
    days = [f"note=2020-06-{day} admit=2020-06-10\n[Pneumonia|p O aa]." for day in range(10, 25)]
    (pneumonia,) = entries(*days)
    assert (pneumonia.start, pneumonia.end) == ("2020-06-03..2020-06-10", "2020-06-24..")


@pytest.mark.parametrize("thing", ["[Appendectomy|t", "[Diabetes|p", "[Stroke|p"])
def test_notes_that_disagree_give_bounds_that_cover_both(entries, thing):
    (entry,) = entries(
        *(visit(f"{year + 8}-01-01", f"{thing} B wa in:t] in {{{year}|DATE t ?}}.") for year in (2010, 2011))
    )
    assert (entry.start, entry.conflict) == ("2010-01-01..2011-12-31", True)


def test_one_note_that_tells_of_both_keeps_them_apart(entries):
    both = "[Stroke|p B wa in:a] in {2010|DATE a ?}. [Stroke|p B wa in:b] in {2011|DATE b ?}."
    assert [entry.conflict for entry in entries(visit("2018-01-01", both))] == [False, False]


def test_a_start_after_an_earlier_sighting_is_a_conflict(entries):
    (entry,) = entries(
        visit("2012-01-01", "[Diabetes|p BO wa]."),
        visit("2018-01-01", "[Diabetes|p BO wa from:t] since {2015|DATE t ?}."),
    )
    assert (entry.start, entry.conflict) == ("..2015-12-31", True)


def test_a_drug_that_is_stopped_and_started_again_is_two_entries(entries):
    first, second = entries(
        visit("2012-03-01", "[Warfarin|t O a in:t] started {today|DATE t ?}."),
        visit("2012-09-01", "[Warfarin|t B ba in:t] stopped on {2012-08-20|DATE t ?}."),
        visit("2016-03-01", "We started [warfarin|t O a]."),
        visit("2017-03-01", "Takes [Coumadin|t O ba]."),
    )
    assert (first.start, first.end) == ("2012-03-01..2012-03-01", "2012-08-20..2012-08-20")
    assert (second.start, second.end) == ("2016-03-01..2016-03-01", "2017-03-01..")


FELL = "She had a [seizure|p B ba in:t] {2 days ago|DATE t ?} while walking her dog."


@pytest.mark.parametrize(
    ("day", "pasted"), [("2020-06-22", FELL), ("2020-06-30", "In brief, " + FELL), ("2021-06-22", FELL)]
)
def test_copied_text_makes_no_new_or_later_entry(entries, day, pasted):
    (seizure,) = entries(visit("2020-06-15", FELL), visit(day, pasted))
    assert (seizure.start, seizure.mention_count, seizure.conflict) == ("2020-06-13..2020-06-13", 2, False)


def test_a_template_filled_in_a_year_later_is_no_copy(entries):
    report = "Screening [mammogram|x O a in:t] {today|DATE t ?} shows nothing suspicious in either breast."
    assert len(entries(visit("2020-06-15", report), visit("2021-06-15", report))) == 2


def test_what_makes_an_entry(entries):
    found = entries(
        visit(
            "2020-06-15",
            "[Admitted|o O a]. [Alert|o O a]. [CT|x O a] [showed|o O a EVIDENTIAL] no [bleed|p O a NEG]. "
            "Possible [stroke|p O a HEDGED]. Mother had [cancer|p B wa FAMILY]. Will get an [MRI|x A ad]. "
            "His [symptoms|p O a] were [treated|t O a]. "
            "[Started|o O a ASPECTUAL] [aspirin|t O a]. He [died|o O a].",
        )
    )
    assert sorted(entry.concept for entry in found) == ["CT scan", "aspirin", "death", "hospitalization"]
