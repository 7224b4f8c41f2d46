"""What an ICD-10-CM title says that a name filed under it does not."""

import re

from clintemp.vocabulary.spelling import names_a_site

_OPTIONAL = re.compile(
    r"\([^)]*\)|not specified as .*|(?:acute|chronic) or unspecified|,? except .*|without .*"
)
_IMPLIED_BY = {
    "acute": r"acute|fulminant|infarct|attack|crisis|leuk[ae]mia",
    "chronic": r"chronic|leuk[ae]mia",
    "viral": r"vir|herpe|verruca|wart|fever|hepatitis [a-e]\b",
    "bacterial": r"bacter|bacill|cocc|ella\b|monas|clostrid|coli\b|ophilus|mycoplasma|proteus",
    "traumatic": r"trauma|injur|contusion|laceration|fracture|wound|crush|concussion",
    "nontraumatic": r"nontraumatic|non-traumatic|spontaneous|aneurysm|stroke",
    "spontaneous": r"spontaneous|abortion|miscarriage|petechia",
    "alcoholic": r"alcohol",
    "allergic": r"allerg|atopic|hay|pollen|anaphyla|hypersensitiv",
    "drug-induced": r"drug|induced|medica|steroid|iatrogenic",
    "postprocedural": r"post|surg|operati|iatrogenic|stomy|ectomy",
    "obstetric": r"obstet|partum|labor|deliver|puerper|pregnan|birth",
    "infant": r"infan|baby|newborn|neonat",
    "age-related": r"age-related|senil",
    "idiopathic": r"idiopathic|primary|essential|cryptogenic",
    "juvenile": r"juvenil|child|adolescen|infantile|[A-Z]",
    "recurrent": r"recurren|relaps|habitual|periodic|epilep|aphth",
}
"""A title's qualifier, and the words of a name that bear it out."""
_INBORN = re.compile(r"congenital|hereditary")
_SAYS_INBORN = re.compile(r"congenit|heredit|familial|inherit|genetic|anomal|malform|accessory|supernumerary")
_FINDINGS = """
    atrophy calcification compression contraction cyst damage defect degeneration density deviation dilatation
    dilation displacement distension dysfunction enlargement fistula fixation hernia hypertrophy infiltrate
    insufficiency irritation lesion mass narrowing necrosis obstruction occlusion opacity perforation prolapse
    rupture stenosis stricture swelling torsion ulcer
"""
"""Each has many causes, of which the index picks one: it files "bronchial dilatation" as bronchiectasis."""
_ALSO_TITLED = {
    "enlargement": r"megaly|hypertrophy|goiter",
    "hypertrophy": r"megaly|enlarge|hyperplasia",
    "narrowing": r"steno|stricture",
    "occlusion": r"obstruct",
    "stenosis": r"stricture|obstruct",
    "stricture": r"steno|obstruct",
}
_ANY_DISORDER = re.compile(
    r"disease, unspecified|\b(?:disorders?|diseases|conditions|derangements?|abnormal\w*)\b|^disease of"
)
_SIDE_OR_SEX = re.compile(
    r"\b(?:left|right|bilateral|male|female)\b(?! (?:ventric|atri|heart|bundle|genital|pelvic))"
)
_STEM_LETTERS = 5
_PHASES = ("acute", "chronic")


def phase_of(title: str) -> str:
    """ "acute" or "chronic", if the title says one and has no word of the other."""
    title = title.lower()
    said = [phase for phase in _PHASES if phase in title]
    return said[0] if len(said) == 1 and said[0] in _words(title) else ""


def adds_side_or_sex(title: str, title_above: str, name: str) -> bool:
    added = set(_SIDE_OR_SEX.findall(title.lower())) - set(name.split())
    return not added <= set(_SIDE_OR_SEX.findall(title_above.lower()))


def says_more(title: str, name: str) -> bool:
    """Whether the title gives a phase, a cause or a disease that the name leaves open."""
    words = _words(title.lower())
    qualifiers = [word for word in words if word in _IMPLIED_BY]
    if "acute and chronic" in title.lower():
        qualifiers = [word for word in qualifiers if word not in _PHASES]
    if not all(re.search(_IMPLIED_BY[word], name) or word in name.lower() for word in qualifiers):
        return True
    *modifiers, head = name.split(" of ", maxsplit=1)[0].split()
    if head not in _FINDINGS.split() or name != name.lower():
        return False
    if _INBORN.search(title.lower()):
        return not _SAYS_INBORN.search(name)
    telling = [head, *(word for word in modifiers if not names_a_site(word))]
    stems = [re.escape(word[:_STEM_LETTERS]) for word in telling]
    is_named = re.search("|".join([*stems, _ALSO_TITLED.get(head, head)]), title.lower())
    is_injury = re.search(_IMPLIED_BY["traumatic"], name)
    return not is_named and not is_injury and not _ANY_DISORDER.search(title.lower())


def _words(title: str) -> list[str]:
    return re.findall(r"[a-z-]+", _OPTIONAL.sub("", title))
