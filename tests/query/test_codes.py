import pytest

from clintemp import InputError
from tests.query.written import Chart, verdicts, write_run

DAY = "2022-06-13 " * 4


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    slight = Chart("slight")
    slight.note("2022-07-01", "Has a cough.")
    slight.mention("cough", affirmed=True, standing="finding", icd10cm="R05.9")
    charts = [
        Chart("nstemi").fact("2022-07-01", "NSTEMI", DAY, icd10cm="I21.4"),
        Chart("mi").fact("2022-07-01", "myocardial infarction", DAY, icd10cm="I21"),
        Chart("angina").fact("2022-07-01", "angina", DAY, icd10cm="I20.9"),
        Chart("poisoned").fact("2022-07-01", "overdose", DAY, icd10cm="T40.1"),
        Chart("statin").fact("2022-07-01", "atorvastatin", DAY, "drug", rxnorm="83367"),
        Chart("both").fact("2022-07-01", "Caduet", DAY, "drug", rxnorm="17767|83367"),
        Chart("longer").fact("2022-07-01", "other", DAY, "drug", rxnorm="833670|183367"),
        Chart("a1c").value("2022-07-01", "hemoglobin A1c", "7.1", 7.1, loinc="4548-4"),
        Chart("b12").value("2022-07-01", "vitamin B12 level", "300", 300),
        slight,
    ]
    return write_run(tmp_path_factory.mktemp("run"), charts)


def found(run, *terms, **options):
    return {patient for patient, reason in verdicts(run, *terms, **options).items() if reason != "no entry"}


@pytest.mark.parametrize(
    ("terms", "patients"),
    [
        ("I21 i21 I21* I21.* icd10cm:I21 ICD-10-CM:i21", "nstemi mi"),
        ("i21.4 I214 I21.4* icd10:I214", "nstemi"),
        ("I2* icd10cm:I2 I*", "nstemi mi angina"),
        ("83367 rxnorm:83367 RXCUI:83367", "statin both"),
        ("17767", "both"),
        ("4548-4 loinc:4548-4 A1c", "a1c"),
        ("R05", "slight"),
        ("T4* icd10cm:T4", "poisoned"),
        ("B12 name:B12", "b12"),
        ("I21.3 Q90 8336 2160-0 icd10cm:B12", ""),
    ],
)
def test_a_code_finds_the_rows_that_carry_it(run, terms, patients):
    for term in terms.split():
        assert found(run, term) == set(patients.split()), term


def test_codes_and_names_mix_and_the_answer_says_what_they_meant(run):
    assert found(run, "I20", "17767", "A1c") == {"angina", "both", "a1c"}
    assert run.query("i214", "HbA1c").subject == "hemoglobin A1c or ICD-10-CM I21.4*"


def test_a_code_as_the_index(run, tmp_path):
    chart = Chart("p").fact("2022-07-01", "NSTEMI", DAY, icd10cm="I21.4")
    chart.fact("2022-07-01", "atorvastatin", "2022-06-14 " * 4, "drug", rxnorm="83367")
    own = write_run(tmp_path, [chart])
    assert verdicts(own, "83367", within_after=1, index_concept="I21") == {"p": "certain"}
    assert verdicts(own, "83367", within_before=1, index_concept="I21") == {"p": "dates do not fit"}


def test_a_term_that_is_a_name_and_a_code_is_refused(run, tmp_path):
    terms = tmp_path / "terms.csv"
    terms.write_text("concept,synonyms,kind\nangina,I21,problem\n")
    with pytest.raises(InputError, match="write name:I21 or icd10cm:I21"):
        run.query("I21", vocabulary=terms)
    assert found(run, "name:I21", vocabulary=terms) == {"angina"}
    assert found(run, "icd10cm:I21", vocabulary=terms) == {"nstemi", "mi"}


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("rxnorm:I21", "no RxNorm code"),
        ("loinc:4548-5", "no LOINC code"),
        ("icd10cm:410.7", "no ICD-10-CM code"),
        ("icd10cm:", "no ICD-10-CM code"),
        ("4548-5", "neither the vocabulary"),
        ("Q9", r"write Q9\* for"),
        ("D999999", "neither the vocabulary"),
        ("I21' OR 1=1", "neither the vocabulary"),
        (83367, "as text"),
    ],
)
def test_what_is_no_code(run, term, message):
    with pytest.raises(InputError, match=message):
        run.query(term)


def test_concepts_in_a_list(run):
    assert found(run, ["cough", "I20"]) == found(run, "cough", "I20") == {"slight", "angina"}
