"""The closed lists of labels. An array of labels holds each member's position in its list."""

from enum import IntEnum


class Label(IntEnum):
    @classmethod
    def names(cls) -> list[str]:
        """The labels as the tables spell them."""
        return [_SPELLINGS.get(member.name, member.name) for member in cls]


class LowerCaseLabel(Label):
    @classmethod
    def names(cls) -> list[str]:
        return [member.name.lower() for member in cls]


_SPELLINGS = {"NA": "N/A", "BEFORE_OVERLAP": "BEFORE/OVERLAP", "BEGINS_ON": "BEGINS-ON", "ENDS_ON": "ENDS-ON"}


class Kind(LowerCaseLabel):
    PROBLEM, TEST, TREATMENT, OTHER = range(4)


class Polarity(Label):
    POS, NEG = range(2)


class Modality(Label):
    ACTUAL, HEDGED, HYPOTHETICAL, GENERIC = range(4)


class Degree(Label):
    NA, LITTLE, MOST = range(3)


class EventType(Label):
    NA, ASPECTUAL, EVIDENTIAL = range(3)


class Experiencer(Label):
    PATIENT, FAMILY, OTHER = range(3)


class DocTimeRel(Label):
    BEFORE, OVERLAP, BEFORE_OVERLAP, AFTER = range(4)


class TimeBin(LowerCaseLabel):
    WAY_BEFORE_ADMISSION, BEFORE_ADMISSION, ON_ADMISSION, AFTER_ADMISSION, AFTER_DISCHARGE = range(5)


class TimeClass(Label):
    DATE, TIME, DURATION, QUANTIFIER, PREPOSTEXP, SET = range(6)


class Direction(LowerCaseLabel):
    """Where a time lies from the note's date. It settles a missing year, and "in 2 weeks"."""

    PAST, PRESENT, FUTURE, UNSURE = range(4)


class Relation(Label):
    CONTAINS, BEFORE, OVERLAP, BEGINS_ON, ENDS_ON = range(5)


EVENT_ATTRIBUTES: dict[str, type[Label]] = {
    "kind": Kind,
    "polarity": Polarity,
    "modality": Modality,
    "degree": Degree,
    "event_type": EventType,
    "experiencer": Experiencer,
    "doc_time_rel": DocTimeRel,
    "time_bin": TimeBin,
}
"""Each attribute's name is also its task's, its column's and its field's in `Events`."""


class Section(LowerCaseLabel):
    NONE = 0
    CHIEF_COMPLAINT = 1
    PRESENT_ILLNESS = 2
    PAST_HISTORY = 3
    SURGICAL_HISTORY = 4
    FAMILY_HISTORY = 5
    SOCIAL_HISTORY = 6
    MEDICATIONS = 7
    ALLERGIES = 8
    REVIEW_OF_SYSTEMS = 9
    VITALS = 10
    EXAM = 11
    RESULTS = 12
    FINDINGS = 13
    ASSESSMENT = 14
    PLAN = 15
    ASSESSMENT_AND_PLAN = 16
    HOSPITAL_COURSE = 17
    PROCEDURE = 18
    ADMISSION_DIAGNOSIS = 19
    OPERATIVE_DIAGNOSIS = 20
    DISCHARGE_DIAGNOSIS = 21
    DISCHARGE_CONDITION = 22
    DISCHARGE_MEDICATIONS = 23
    DISCHARGE_INSTRUCTIONS = 24
    INDICATION = 25
    COMPARISON = 26
    OTHER = 27


class Course(LowerCaseLabel):
    UNKNOWN, CHRONIC, EPISODIC, ONCE = range(4)


class Side(LowerCaseLabel):
    NONE, LEFT, RIGHT = range(3)


class Standing(LowerCaseLabel):
    """What a mention is to the patient's history. A finding is true of them, but too slight to be a fact."""

    NONE, FACT, FINDING, MEASUREMENT = range(4)


class FactKind(LowerCaseLabel):
    PROBLEM, PROCEDURE, DRUG, TEST, ENCOUNTER = range(5)


class Action(LowerCaseLabel):
    """What a mention says was done with a drug."""

    NONE, STARTED, CONTINUED, CHANGED, HELD, STOPPED = range(6)


class Route(LowerCaseLabel):
    ORAL, INTRAVENOUS, INTRAMUSCULAR, SUBCUTANEOUS, INHALED, TOPICAL, TRANSDERMAL, SUBLINGUAL = range(8)
    RECTAL, VAGINAL, NASAL, OPHTHALMIC, OTIC, ENTERAL, INTRATHECAL, EPIDURAL, INTRAARTICULAR = range(8, 17)


class Flag(LowerCaseLabel):
    NORMAL, LOW, HIGH, ABNORMAL = range(4)


class Specimen(LowerCaseLabel):
    """OTHER is blood, or no specimen at all."""

    OTHER, URINE, SPINAL_FLUID, BODY_FLUID = range(4)


class AdmissionSource(LowerCaseLabel):
    INPUT, ENCOUNTERS, HEADER, VISIT, NONE = range(5)


class DateBasis(LowerCaseLabel):
    """Strongest first."""

    DATE, RELATIVE_DATE, DURATION, AGE, LINK, STAY, NOTE_DATE, NONE = range(8)


class OrderBasis(LowerCaseLabel):
    LINK = 0


class Tag(Label):
    """Parts of speech, with the verb forms that tell tense. Verbs come last."""

    OTHER, NOUN, ADJECTIVE, ADVERB, DETERMINER, PREPOSITION, PRONOUN, CONJUNCTION, NUMBER = range(9)
    PUNCTUATION, TO, SUBORDINATOR, GERUND, PARTICIPLE, BASE, MODAL, PRESENT, PAST = range(9, 18)
