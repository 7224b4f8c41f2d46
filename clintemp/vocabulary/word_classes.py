"""Classes of words: those for one part of the body, and those that name the same finding."""

from clintemp.vocabulary.lists import read_terms_file


def read_word_classes(name: str) -> dict[str, str]:
    """Each word of `terms/<name>.csv`, with the word that heads its class."""
    return {
        word: row["class"]
        for row in read_terms_file(name)
        for word in (row["class"], *row["words"].split("|"))
    }
