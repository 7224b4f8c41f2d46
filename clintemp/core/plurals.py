"""English plurals."""


def singular(word: str) -> str:
    """A lower-case word without its plural ending."""
    if len(word) < 4 or word[-1] != "s" or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "shes", "xes", "tches")):
        return word[:-2]
    return word[:-1]
