import pytest


@pytest.mark.parametrize(
    ("marked", "untrue"),
    [
        ("Has acute [hepatitis|p].", "B"),
        ("Has acute obstructive [pyelonephritis|p].", "N11"),
        ("Has chronic [epiglottitis|p].", "J05"),
        ("Has [sinusitis|p].", ("J", "B")),
        ("Has superior vena cava [thrombosis|p].", "I82.210"),
        ("Has a degenerative meniscal [tear|p].", "S"),
        ("Has a traumatic cerebellar [hemorrhage|p].", "I61"),
        ("Has bronchial [dilatation|p].", "J47"),
        ("Has a corneal [perforation|p].", "H16"),
        ("Has sleep [disturbance|p].", "G47.0"),
        ("Has a complete hydatidiform [mole|p].", "O02"),
        ("Has prevertebral soft tissue [swelling|p].", "R22"),
        ("Has a cystic pancreatic [tumor|p].", "C"),
        ("Has [osteosarcoma|p] of the breast.", "C41"),
    ],
)
def test_a_code_says_no_more_than_its_phrase(name, marked, untrue):
    [event] = name(marked)
    assert not (event["icd10cm"] or "").startswith(untrue)


@pytest.mark.parametrize(
    ("marked", "code"),
    [
        ("Has [hypertension|p].", "I10"),
        ("Has [AKI|p].", "N17"),
        ("Had an inferior myocardial [infarction|p].", "I21"),
        ("Has an acute COPD [exacerbation|p].", "J44.1"),
        ("Has chronic [sinusitis|p].", "J32"),
        ("Has acute [sinusitis|p].", "J01"),
        ("Has acute [pharyngitis|p].", "J02"),
    ],
)
def test_a_true_code_is_kept(name, marked, code):
    [event] = name(marked)
    assert event["icd10cm"].startswith(code)


def test_a_search_takes_no_code_of_the_other_phase(annotator):
    [found] = annotator.vocabulary.look_up("chronic epiglottitis")
    assert not (found.icd10cm or "").startswith("J05")


@pytest.mark.parametrize(
    ("marked", "concept"),
    [
        ("Hgb 9.1, [HCT|x] 27.", "hematocrit"),
        ("[HCT|x] showed a subdural hematoma.", "CT of head"),
        ("She was tested for [HIV|p].", "HIV test"),
        ("Levels of [erythropoietin|t] were high.", "erythropoietin level"),
    ],
)
def test_a_test_is_not_its_subject(name, marked, concept):
    [event] = name(marked)
    assert (event["concept"], event["kind"]) == (concept, "test")
