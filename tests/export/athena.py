"""A look-alike of an Athena download. Its concept ids are made up."""

import csv

# concept_id, concept_name, domain_id, vocabulary_id, standard_concept, concept_code, and what it maps to.
CONCEPTS = [
    (1, "NSTEMI", "Condition", "ICD10CM", "", "I21.4", [101]),
    (101, 'Acute "non-ST" infarction', "Condition", "SNOMED", "S", "401314000", [101]),
    (2, "Diabetes with kidney disease", "Condition", "ICD10CM", "", "E11.22", [102, 103]),
    (102, "Diabetes", "Condition", "SNOMED", "S", "44054006", [102]),
    (103, "Kidney disease", "Condition", "SNOMED", "S", "709044004", [103]),
    (3, "Tobacco use", "Observation", "ICD10CM", "", "Z72.0", [104]),
    (104, "Tobacco user", "Observation", "SNOMED", "S", "110483000", [104]),
    (4, "Chemotherapy", "Procedure", "ICD10CM", "", "Z51.11", [105]),
    (105, "Chemotherapy", "Procedure", "SNOMED", "S", "367336001", [105]),
    (5, "Unmapped", "Condition", "ICD10CM", "", "R69", []),
    (6, "A code of another system", "Condition", "ICD10", "", "I21.4", [102]),
    (7, "Hypertension", "Condition", "MeSH", "", "D006973", [106]),
    (106, "Hypertension", "Condition", "SNOMED", "S", "38341003", [106]),
    (107, "Appendectomy", "Procedure", "SNOMED", "S", "80146002", [107]),
    (201, "atorvastatin", "Drug", "RxNorm", "S", "83367", [201]),
    (202, "amlodipine", "Drug", "RxNorm", "S", "17767", [202]),
    (301, "Hemoglobin A1c", "Measurement", "LOINC", "S", "4548-4", [301]),
    (302, "Systolic", "Measurement", "LOINC", "S", "8480-6", [302]),
    (303, "Diastolic", "Measurement", "LOINC", "S", "8462-4", [303]),
    (401, "percent", "Unit", "UCUM", "S", "%", [401]),
    (402, "millimeter mercury column", "Unit", "UCUM", "S", "mm[Hg]", [402]),
    (501, "Oral", "Route", "SNOMED", "S", "26643006", [501]),
    (601, "Positive", "Meas Value", "SNOMED", "S", "10828004", [601]),
]
VALID = ("19700101", "20991231")


def write_athena(folder):
    concepts = [
        [
            "concept_id",
            "concept_name",
            "domain_id",
            "vocabulary_id",
            "concept_class_id",
            "standard_concept",
            "concept_code",
            "valid_start_date",
            "valid_end_date",
            "invalid_reason",
        ]
    ]
    relationships = [
        [
            "concept_id_1",
            "concept_id_2",
            "relationship_id",
            "valid_start_date",
            "valid_end_date",
            "invalid_reason",
        ],
        [1, 103, "Maps to", *VALID, "D"],
        [1, 102, "Is a", *VALID, ""],
    ]
    for id_, name, domain, vocabulary, standard, code, targets in CONCEPTS:
        concepts.append([id_, name, domain, vocabulary, "Class", standard, code, *VALID, ""])
        relationships += [[id_, target, "Maps to", *VALID, ""] for target in targets]
    folder.mkdir()
    for name, rows in (("CONCEPT", concepts), ("CONCEPT_RELATIONSHIP", relationships)):
        (folder / f"{name}.csv").write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return folder


def read_rows(folder, name):
    with (folder / f"{name}.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
