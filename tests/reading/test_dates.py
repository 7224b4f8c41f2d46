from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clintemp import InputError
from clintemp.reading import DateReader


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-25",
        " 2024/3/25 ",
        "20240325",
        "20240325231500",
        "2024-03-25 23:15:00.000",
        "2024-03-25T23:15:00-08:00",
        "2024-03-25T00:15:00Z",
        "3/25/2024",
        "03/25/24 11:15 PM",
        "25-MAR-24",
        "25MAR2024:23:15:00",
        "25th of March, 2024",
        "Mar 25 2024 11:15PM",
        "Monday, March 25, 2024",
        "1711324800000",
        "Mon Mar 25 09:30:00 EDT 2024",
        "Mar 25 14:05:00 2024",
        "Mon, 25 Mar 2024 23:15:00 -0800",
        "Mon Mar 25 2024 09:30:00 GMT-0400 (Eastern Daylight Time)",
        "25-MAR-24 09.30.00.000000 AM",
        "March 25, 2024 at 9:30 pm",
        "2024-03-25 9 PM",
        "2024-03-25+05:00",
        "2024.03.25",
        "20240325.0",
        "20240325T231500",
        "20240325231500.123-0800",
    ],
)
def test_usual_spellings(text):
    assert DateReader("f").read(text) == date(2024, 3, 25)


@pytest.mark.parametrize(
    "text", [None, "", "NULL", "n/a", "NaT", "2024", "2024-03", "9999-12-31", "1900-01-01"]
)
def test_what_names_no_day_is_unknown(text):
    assert DateReader("f").read(text) is None


@pytest.mark.parametrize(
    "text",
    [
        "2023-02-29",
        "2024-13-01",
        "0224-01-01",
        "45376",
        "soon",
        "3 Foo 2024",
        "Mar 25 14:05",
        "240325",
        "25-MAR-65",
        "3/25/68",
        "Monday",
        "2024-03-25 10 30 00",
        "10:30",
    ],
)
def test_impossible_dates(text):
    with pytest.raises(ValueError, match=r"date|day|month"):
        DateReader("f").read(text)


def test_a_birth_year_of_two_digits_is_unknown():
    assert DateReader("f").read("3/25/55", needs_century=True) is None


@pytest.mark.parametrize(
    ("days", "options", "expected"),
    [
        (["03/02/2024", "03/25/2024"], {}, date(2024, 3, 2)),
        (["03/02/2024", "03/25/2024", "13/13/2024"], {}, date(2024, 3, 2)),
        (["03/02/2024", "25/02/2024", "03/25/2024"], {}, "both"),
        (["03.02.24", "25.02.24", "26.02.24", "03.25.24"], {"day_first": True}, "both"),
        (["Mon 03/02/2024 10:30"], {}, "give --day-first or --month-first"),
        (["10:30 03 02 2024"], {}, "give --day-first or --month-first"),
        (["03/02/2024"], {"month_first": True}, date(2024, 3, 2)),
        (["03/02/2024"], {"day_first": True}, date(2024, 2, 3)),
        (["03/03/2024"], {}, date(2024, 3, 3)),
        (["03/02/2024"], {}, "give --day-first or --month-first"),
        (["03/02/2024", "25/03/2024"], {}, "day first.*give --day-first"),
        (["03/02/2024", "03/25/2024"], {"day_first": True}, "leave out --day-first"),
    ],
)
def test_the_order_of_day_and_month_is_never_guessed(read, days, options, expected):
    content = "id,mrn,text,date\n" + "".join(f"1,p,a,{day}\n" for day in days)
    if isinstance(expected, date):
        assert read(content, "note_date", **options)[0] == (expected,)
    else:
        with pytest.raises(InputError, match=expected):
            read(content, **options)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*"0129/-. t:z²", "2024", "99", "mar", "9" * 13]), max_size=8).map("".join))
def test_any_text_gives_a_plausible_day_or_a_value_error(text):
    try:
        day = DateReader("f").read(text)
    except ValueError:
        return
    assert day is None or 1800 <= day.year < 2400
