"""XML, read with no entities and no network."""

from lxml import etree

from clintemp.reading.documents.document import UnreadableError
from clintemp.reading.documents.limits import MAX_MARKUP, check_limit, count_markup
from clintemp.reading.reasons import Reason


def parse_xml(data: bytes) -> etree._Element:
    check_limit(count_markup(data), MAX_MARKUP)
    # huge_tree lets one node hold a whole document in base64.
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, huge_tree=True, remove_comments=True, remove_pis=True
    )
    root = etree.fromstring(data.lstrip(), parser)
    if next(root.iter(etree.Entity), None) is not None:
        # Its text would be missing from the note.
        raise UnreadableError(Reason.DAMAGED_DOCUMENT)
    return root


def local_name(element: etree._Element) -> str:
    return element.tag.rpartition("}")[2]
