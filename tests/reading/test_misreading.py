"""Inputs that can be misread in silence. Each gives the right notes, a rejection or a refusal."""

from datetime import date

import pytest

from clintemp import InputError
from clintemp.reading import settle

HEADER = "patient_id,note_id,note_date,text\n"
NOTES = HEADER + "1,1,2023-03-25,Cough.\n"
ROWS = "PAT_ID|NOTE_ID|NOTE_CSN_ID|LINE|NOTE_TEXT\n"


@pytest.fixture
def outcome(records):
    """The usable texts, and the reasons of the other records."""

    def outcome(content, **options):
        settled = settle(records(content, **options))
        return [each.note.text for each in settled.usable], settled.unused["reason"].to_pylist()

    return outcome


@pytest.mark.parametrize(
    "content",
    [
        ROWS + 'Z1|10|1|1|"I feel awful, he says.\nZ2|11|2|1|He has HIV.\nZ3|12|3|1|Height 5 ft 10"\n',
        'id\ttext\tmrn\n1\t"Dizzy\tA7\n2\tWound of 2"\tB8\n',
        HEADER + '1,1,2024-03-25,"Awful\n2,2,2024-03-26,HIV, gout. 5 ft 10"\n',
    ],
)
def test_two_stray_quotes_never_make_one_note_of_several(outcome, content):
    with pytest.raises(InputError, match="read as other records"):
        outcome(content)


def test_a_quoted_note_may_hold_a_table(outcome):
    text = "Labs:\nNa,140,138,139\n1,2,3,4"
    assert outcome(HEADER + f'1,1,2024-03-25,"{text}"\n') == ([text], [])


@pytest.mark.parametrize(
    ("content", "reasons"),
    [
        (
            ROWS + "Z1|10|5|1|Lung cancer.\nZ1|10|6|1|No cancer. BP | HR normal.\n",
            ["superseded", "malformed"],
        ),
        (ROWS + "Z1|10|9|1|Lung cancer.\nZ1|10|10|2|No cancer.\n", ["superseded", "missing_line"]),
        ("NOTE_ID|LINE|NOTE_TEXT|PAT_ID\n10|1|Carcinoma |Z1\n10|2|is absent. BP | HR.|Z1\n", ["malformed"]),
        ("NOTE_TEXT\tLINE\tNOTE_ID\tPAT_ID\nCarcinoma \t1\t10\tZ1\nis\tabsent\t2\t10\tZ1\n", ["malformed"]),
        ("id|mrn|text|iserror\n1|p|Well|\n2|p|Carcinoma|is absent|\n", ["malformed"]),
    ],
)
def test_a_retracted_or_cut_text_is_never_ok(outcome, content, reasons):
    texts, found = outcome(content)
    assert found == reasons and set(texts) <= {"Well"}


def test_a_broken_row_of_an_unknown_note_stops_the_run(outcome):
    with pytest.raises(InputError, match="which note"):
        outcome("NOTE_ID|LINE|NOTE_TEXT|PAT_ID\n10|1|Carcinoma |Z1\n10|2|is\nabsent|Z1\n")


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        (["He has no", "fever. He denies", "chest pain."], "He has no fever. He denies chest pain."),
        (["History of asthma", "No pneumonia"], "History of asthma\nNo pneumonia"),
        (["a" * 1944 + " no", "MI."], "a" * 1944 + " no MI."),
        (["a" * 1945 + " pneu", "monia."], "a" * 1945 + " pneumonia."),
        (["He has pn", "eumonia a", "nd gout."], "He has pneumonia and gout."),
    ],
)
def test_only_rows_of_full_width_run_together(outcome, rows, text):
    content = ROWS + "".join(f"Z1|10|1|{line}|{row}\n" for line, row in enumerate(rows, 1))
    assert outcome(content) == ([text], [])


@pytest.mark.parametrize(
    ("delimiter", "written", "text"),
    [
        ("\t", r"ROS:\nNo fever.\n\nFAMILY HISTORY:\nStroke.", "ROS:\nNo fever.\n\nFAMILY HISTORY:\nStroke."),
        ("|", r"ROS:\r\nNo\tfever \\ chills", "ROS:\r\nNo\tfever \\ chills"),
        (",", r"See C:\notes\new", r"See C:\notes\new"),
        ("\t", r"No n\v\d", r"No n\v\d"),
        (",", "<p>Denies&nbsp;<b>chest pain</b>.</p>", "Denies chest pain."),
        (",", '"ROS:\nK <normal and Na >140<br/>No <i>fever</i>"', "ROS:\nK <normal and Na >140\nNo fever"),
        (",", r"{\rtf1 No \b fever\b0 .}", "No fever."),
        (",", '"<b>ROS:</b>\nNo fever."', "ROS:\nNo fever."),
        (",", "No fever.\0\0", "No fever."),
        (",", "K <3.5 & Na >140", "K <3.5 & Na >140"),
    ],
)
def test_escapes_and_markup_give_the_plain_text(outcome, delimiter, written, text):
    [found], _ = outcome("mrn,id,text\n1,1,".replace(",", delimiter) + written)
    assert found == text


@pytest.mark.parametrize("error", ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#SPILL!", "####", "nan"])
def test_a_spreadsheets_error_is_no_patient(read, error):
    assert read(f"{HEADER}{error},1,,a\n#12,2,,b\n", "patient_id reason") == [
        (None, "missing_patient_id"),
        ("#12", None),
    ]


@pytest.mark.parametrize(
    ("column", "kept", "deleted"),
    [
        ("NOTE_STATUS_C", "2", "4"),
        ("DELETE_INSTANT_DTTM", "NULL", "2024-03-21 10:00:00"),
        ("deleted_at", "1900-01-01", "03/02/2024"),
        ("is_deleted", "N", "Y"),
    ],
)
def test_a_deleted_note_is_withdrawn(outcome, column, kept, deleted):
    assert outcome(f"mrn,id,{column},text\np,1,{kept},a\np,2,{deleted},b\n") == (["a"], ["withdrawn"])


@pytest.mark.parametrize("name", ["PAT_ENC.tsv", "PAT_ENC_HSP.txt"])
def test_epics_stays_are_found(archive, name):
    stays = "PAT_ID\tPAT_ENC_CSN_ID\tCONTACT_DATE\tHOSP_ADMSN_TIME\tHOSP_DISCHRG_TIME\n"
    stays += "Z1\t77\t2024-03-15\t2024-03-15 10:00:00\t2024-03-22 10:00:00\n"
    [each] = archive({name: stays, "n.csv": "PAT_ID,PAT_ENC_CSN_ID,NOTE_ID,NOTE_TEXT\nZ1,77,1,a\n"})[1].usable
    assert (each.note.admission_date, each.note.discharge_date) == (date(2024, 3, 15), date(2024, 3, 22))


@pytest.mark.parametrize(
    ("person", "born"),
    [("1960,3,10,", date(1960, 3, 10)), ("1960.0,3.0,10.0,", date(1960, 3, 10)), ("1960,,,", None)],
)
@pytest.mark.parametrize(("visit", "admitted"), [(9201, date(2020, 1, 2)), (9202, None), (9203, None)])
def test_omops_births_and_visits(archive, person, born, visit, admitted):
    files = {
        "note.csv": "note_id,person_id,visit_occurrence_id,note_text\n1,1,5,a\n",
        "person.csv": f"person_id,year_of_birth,month_of_birth,day_of_birth,birth_datetime\n1,{person}\n",
        "visit_occurrence.csv": "visit_occurrence_id,person_id,visit_concept_id,visit_start_date\n"
        f"5,1,{visit},2020-01-02\n",
    }
    [each] = archive(files)[1].usable
    assert (each.note.birth_date, each.note.admission_date) == (born, admitted)


@pytest.mark.parametrize(
    ("name", "content", "mend"),
    [
        ("export.txt", "PAT_ID|NOTE_ID|CONTACT_DATE|NOTE_BODY\nZ1|10|2024-03-25|Gout.\n", "--column text="),
        ("export.txt", "ACCT\tDOC\tWORDS\nZ1\t10\tGout.\n", "--column text="),
        ("export.txt", "Z1|10|2024-03-25|He has gout.\nZ2|11|2024-03-25|Well.\n", "first row"),
        ("2024.csv", "patient_id,note_id,note_date,note_body\n1,2,2024-03-25,Stroke.\n", "--column text="),
        ("2024.csv", "mrn,visit_id,admit_date,report_body\n1,2,2024-03-25,Stroke.\n", "--column text="),
        ("2024.csv", '7,1,"SUMMARY\nPatient:\tZyx\tDOB:\t03/25/1956\nCough."\n', "--ignore"),
        ("2024.json", '[{"body": "Stroke."}]', "--ignore"),
        ("scan.png", b"\x89PNG\r\n", "--ignore"),
        ("letter", "She had a stroke.", "--ignore"),
    ],
)
def test_a_file_that_may_hold_notes_stops_the_run(archive, name, content, mend):
    with pytest.raises(InputError, match=f"{name}.*{mend}"):
        archive({"2023.csv": NOTES, name: content})


@pytest.mark.parametrize(
    "heading", ["MRN\tVisit ID\tAdmit date\n7\t8\t2024-03-25", "Name|MRN|DOB\nZ|7|1956-03-25"]
)
def test_a_note_that_starts_with_a_table_is_not_taken_for_stays(archive, heading):
    files = {"p1/visit.txt": f"{heading}\nHe has gout.", "p1/b.txt": "Well"}
    with pytest.raises(InputError, match="--layout"):
        archive(files)
    assert len(archive(files, layout="{patient_id}/{note_id}")[1].usable) == 2


def test_a_table_among_many_text_files_is_no_note(archive):
    files = {f"p1/{number:03}.txt": "Well" for number in range(400)}
    with pytest.raises(InputError, match="table"):
        archive(files | {"p1/001.txt": "mrn|id|date|body\n1|1|2024-03-25|a\n"})


@pytest.mark.parametrize("folder", ["2024", "2024/03", "cardiology", "batch_1", "x7"])
def test_a_folder_is_not_taken_for_a_patient_when_it_may_be_none(archive, folder):
    first, second = ("p1", "p2") if folder in ("2024", "x7") else ("71", "72")
    files = {f"{folder}/{first}_n1.txt": "a", f"{folder}/{second}_n1.txt": "b"}
    with pytest.raises(InputError, match="--layout"):
        archive(files)
    usable = archive(files, layout="{patient_id}_{note_id}")[1].usable
    assert [(each.note.patient_id, each.note.note_id) for each in usable] == [(first, "n1"), (second, "n1")]


def test_a_path_that_does_not_fit_the_layout_stops_the_run(archive):
    with pytest.raises(InputError, match="does not fit"):
        archive({"p1_a.txt": "a", "b.txt": "b"}, layout="{patient_id}_{note_id}")


def test_a_note_is_read_whatever_its_name_starts_with(archive):
    names = ["p1/License renewal exam.txt", "p1/readme first visit.txt", "2024/a.txt"]
    assert len(archive(dict.fromkeys(names, "Well"))[1].usable) == 3


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-8"])
def test_a_text_file_in_another_encoding_than_the_given_one_is_rejected(archive, encoding):
    files = {"p1/a.txt": "Ménière".encode(encoding), "p1/b.txt": "Ménière’s".encode("cp1252")}
    _, settled = archive(files, encoding="cp1252")
    assert [each.note.text for each in settled.usable] == ["Ménière’s"]
    assert settled.unused["reason"].to_pylist() == ["bad_encoding"]


@pytest.mark.parametrize("encoding", ["cp1252", "latin-1"])
def test_a_table_in_utf_8_is_not_garbled(read, encoding):
    with pytest.raises(InputError, match=r"b\.csv is UTF-8.*--encoding"):
        read(HEADER + "1,1,,Ménière’s 38°C\n", source="b.csv", encoding=encoding)


@pytest.mark.parametrize(
    "content",
    [
        '4471,1,2024-03-25,"SUMMARY\nPatient:\tZyx Wvut\tMRN:\t4471923\tDOB:\t03/25/1956\nCough."\n',
        "Zyx,Wvut,Cough\n",
        "Patient|Zyx Wvut|Date|March\n",
        "patient_id,note_id,\x1b]0;Zyx\x07body\n1,2,x\n",
    ],
)
def test_an_error_shows_no_record_and_no_escape(read, content):
    with pytest.raises(InputError) as raised:
        read(content)
    assert str(raised.value).isprintable() and "Zyx" not in str(raised.value)
