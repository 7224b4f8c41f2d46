"""The fixed forms of values, units and stages, which no model decides."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clintemp.annotate.values.written import read_value
from clintemp.core.labels import Flag
from clintemp.vocabulary.lists import read_terms_file
from clintemp.vocabulary.quantities import (
    leading_unit,
    plausible_readings,
    scales_of,
    to_standard,
    unit_named,
)
from clintemp.vocabulary.vocabulary import Vocabulary


def read(marked):
    """The value at the ^."""
    text, start = marked.replace("^", "", 1), marked.index("^")
    value = read_value(text, start, start + 1)
    return text[value.start : value.end], value


@pytest.mark.parametrize(
    ("marked", "text", "number", "second"),
    [
        ("Cr ^1.8, up", "1.8", 1.8, None),
        ("platelets ^132,000.", "132,000", 132000, None),
        ("Hb ^13,4 g/dl", "13,4", 13.4, None),
        ("TSH .^35", ".35", 0.35, None),
        ("Leukocytes....^142", "142", 142, None),
        ("T-score -^2.7 at", "-2.7", -2.7, None),
        ("Na-^139 K-4.1", "139", 139, None),
        ("Base XS--^4", "-4", -4, None),
        ("BP ^158/92 mmHg", "158/92", 158, 92),
        ("EF ^50-55%", "50-55", 50, 55),
        ("EF ^50 to 55%", "50 to 55", 50, 55),
        ("Cr ^1.8-1.2", "1.8", 1.8, None),
        ("Cr ^1.0->1.8", "1.0", 1, None),
        ("^2.1 x 3.4 x 0.4 cm", "2.1 x 3.4 x 0.4", 3.4, None),
        ("WBC ^7.2 x 10^9/L", "7.2", 7.2, None),
        ("Gleason ^3+4=7", "3+4", 7, None),
        ("protein ^2+.", "2+", 2, None),
        ("ANA ^1:320", "1:320", 320, None),
        ("height ^5'7\"", "5'7\"", 67, None),
        ("weight ^16 pounds 8 ounces", "16 pounds 8", 16.5, None),
        ("^64-1/2 inches", "64-1/2", 64.5, None),
        ("NYHA ^III symptoms", "III", 3, None),
    ],
)
def test_numbers(marked, text, number, second):
    written, value = read(marked)
    assert (written, value.number, value.second_number) == (text, number, second)


@pytest.mark.parametrize(
    ("marked", "text", "comparator"),
    [
        ("troponin <^0.01", "<0.01", "<"),
        ("eGFR >= ^60", ">= 60", ">="),
        ("GFR greater than ^60", "60", ">"),
        ("Cr 1.0 -> ^1.8", "1.8", None),
        ("lactate 6.2>^4.4", "4.4", None),
        ("moreover ^5", "5", None),
    ],
)
def test_comparators(marked, text, comparator):
    written, value = read(marked)
    assert (written, value.comparator) == (text, comparator)


@pytest.mark.parametrize(
    ("marked", "unit", "flag"),
    [
        ("^7.9 H    %    4.0 - 5.6", "%", Flag.HIGH),
        ("^10.9 (L)   12.0-16.0", None, Flag.LOW),
        ("^168 mg/dl (High)", "mg/dL", Flag.HIGH),
        ("Creat-^2.0* Na-139", None, Flag.ABNORMAL),
        ("WBC   H ^34.1", None, Flag.HIGH),
        ("134 L ^4.1", None, None),
        ("elevated at ^15.9 seconds", "s", Flag.HIGH),
        ("^160 µmol/l.", "umol/L", None),
        ("^92.1kg", "kg", None),
        ("^13 Hct 39", None, None),
    ],
)
def test_units_and_flags(marked, unit, flag):
    assert read(marked)[1][-2:] == (unit, flag)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.text("0123456789.,/-+:<>x IV'%mgH(", max_size=12), st.text("0123456789.,/-+:<>x IV'%mgH(", max_size=12)
)
def test_any_text_after_a_digit_gives_a_value_that_holds_it(before, after):
    value = read_value(f"{before}7{after}", len(before), len(before) + 1)
    assert value.start <= len(before) < value.end


@pytest.mark.parametrize(
    ("name", "number", "unit", "standard"),
    [
        ("creatinine", 88.4, "umol/L", 1),
        ("HbA1c", 53, "mmol/mol", 7),
        ("glucose", 10, "mmol/L", 180),
        ("hemoglobin", 91, "g/L", 9.1),
        ("weight", 220.5, "lb", 100),
        ("temperature", 98.6, "°F", 37),
        ("tumor size", 23, "mm", 2.3),
    ],
)
def test_values_compare_across_units(annotator, name, number, unit, standard):
    (concept,) = annotator.vocabulary.look_up(name)
    assert to_standard(concept.concept, number, unit) == pytest.approx(standard, rel=0.01)


def test_a_number_with_no_unit_has_each_reading_that_is_plausible():
    assert plausible_readings("creatinine", 1.8) == [1.8]
    assert len(plausible_readings("weight", 80)) > 1


def test_every_quantity_is_a_listed_test_in_listed_units():
    vocabulary = Vocabulary.load()
    concepts = {row["concept"] for name in ("measurements", "value_names") for row in read_terms_file(name)}
    assert not [name for name in concepts if vocabulary.name_of(vocabulary.concept_named(name)) != name]
    for concept in {row["concept"] for row in read_terms_file("measurements")}:
        scales = scales_of(concept)
        assert (scales[0].factor, scales[0].offset) == (1, 0)
        assert all(scale.low < scale.high for scale in scales)
        assert all(unit_named(scale.unit) == scale.unit for scale in scales if scale.unit)


def test_the_longest_unit_is_read():
    assert leading_unit("5 mg/kg/day in two doses", 1) == ("mg/kg/day", 11)
    assert leading_unit("5 gallstones", 1) == (None, 1)
