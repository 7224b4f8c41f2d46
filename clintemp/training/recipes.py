"""How each task is trained: its feature groups, window and penalties. Chosen on the dev notes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    groups: tuple[str, ...]
    window: int = 3
    chain: bool = False
    """A CRF, not a logistic regression."""
    l1: float = 0.0
    l2: float = 0.0
    """A logistic regression takes one penalty or the other; a CRF may take both."""
    exact: bool = False
    """Solve a logistic regression to the end, as real-valued features need. It takes longer."""
    iterations: int = 100
    min_count: int = 2
    smallest: float = 0.01
    """Features whose weights are all smaller are dropped."""


_WORD = ("base", "brown", "clusters", "semantic_types")
_SPAN = (*_WORD, "context", "pairs", "section")
_MENTION = (*_WORD, "context", "pairs", "tense", "cues", "section")
_ASSERTION = (*_MENTION, "vectors", "layout", "clause")
_TIME = ("base", "span", "context", "pairs", "tense", "section")
_PLACEMENT = (
    *_WORD,
    *("context", "pairs", "tense", "section", "nearest_time", "admission_distance", "note", "attributes"),
    *("time_cues", "sentences", "neighbours"),
)
_FACT = (
    *(
        "base",
        "brown",
        "clusters",
        "semantic_types",
        "context",
        "pairs",
        "tense",
        "cues",
        "section",
        "layout",
    ),
    *("nearest_time", "admission_distance", "note", "attributes", "clause"),
    *("concept", "assertion", "odds", "subject", "phases", "other_mentions", "values"),
)
_LINK = ("base", "pairs", "context", "section")

RECIPES = {
    "tag": Recipe(("base",), l1=1.5, min_count=3),
    "chunk": Recipe(("base",), l1=1.5, min_count=3),
    "section": Recipe(("base",), l2=0.5, min_count=3, smallest=0.1),
    "time_span": Recipe(_SPAN, chain=True, l1=0.1, l2=0.3, iterations=70, min_count=3),
    "event_span": Recipe((*_SPAN, "vectors"), chain=True, l1=0.1, l2=3.0, iterations=100),
    "time_class": Recipe(_TIME, l2=1.0),
    "direction": Recipe(_TIME, l2=2.0),
    "kind": Recipe((*_WORD, "vectors", "context", "pairs", "section"), l2=2.0),
    "polarity": Recipe(_ASSERTION, l2=2.0),
    "modality": Recipe(_ASSERTION, l2=2.0),
    "degree": Recipe(_MENTION, l1=1.0),
    "event_type": Recipe((*_WORD, "vectors", "context", "pairs"), l2=1.0),
    "experiencer": Recipe(_ASSERTION, l2=2.0),
    "time_link": Recipe(_LINK, l2=2.0),
    "event_link": Recipe(_LINK, l2=2.0, min_count=3, smallest=0.03),
    "doc_time_rel": Recipe(_PLACEMENT, l2=8.0, min_count=3, smallest=0.02),
    "time_bin": Recipe(_PLACEMENT, chain=True, l2=8.0, min_count=3, smallest=0.02),
    "fact_span": Recipe(_SPAN, l2=4.0, min_count=4, smallest=0.05),
    "mentions": Recipe(_FACT, l2=20.0, min_count=3, smallest=0.02),
    "actions": Recipe(("context", "pairs", "tense", "layout", "phases"), l2=5.0, smallest=0.02),
    "anchors": Recipe(("position", "wording", "setting", "judgements"), l2=18.0, min_count=3, smallest=0.02),
    "values": Recipe(("position", "wording", "name", "number"), l2=2.0, smallest=0.02),
    "specimens": Recipe(("specimen",), l2=1.0, exact=True),
    "rival_values": Recipe(("rivals", "meaning"), l2=3.0, exact=True),
    "drugs": Recipe(
        ("frame", "list", "first_pass", "context", "pairs", "tense", "layout", "clause"),
        l2=8.0,
        exact=True,
        smallest=0.02,
    ),
    "value_dates": Recipe(("position", "wording", "columns", "story"), l2=4.0, min_count=3, smallest=0.02),
    "value_days": Recipe(("setting", "words", "since_last"), l2=6.0, exact=True, min_count=3, smallest=0.02),
    "sigs": Recipe(("position", "wording", "sig"), l2=3.0, min_count=3, smallest=0.02),
    "reasons": Recipe(("position", "wording", "reason"), l2=5.0, smallest=0.02),
    "coreference": Recipe(("names", "dates", "bouts", "text"), l2=10.0, min_count=3),
    "bounds": Recipe(("support", "history", "course"), l2=12.0, exact=True, min_count=3),
    "entries": Recipe(("entry",), l2=10.0, exact=True, min_count=3),
}
"""For DocTimeRel and time-bins this is the first pass, which is always logistic; `chain` is the second's."""

SECOND_PASS = Recipe(("rough", "agreement"), l2=8.0, iterations=80, min_count=5)
