"""HTML and RTF that are already text, as a table's cell or a FHIR narrative holds them."""

from clintemp.reading.documents.html import html_text
from clintemp.reading.documents.rtf import rtf_text

__all__ = ["html_text", "rtf_text"]
