"""Notes that are documents: Word, RTF, HTML, PDF, C-CDA and HL7 v2."""

from clintemp.reading.documents.document import Document
from clintemp.reading.documents.formats import Format, format_of, read_documents
from clintemp.reading.documents.limits import MAX_DOCUMENT_BYTES

__all__ = ["MAX_DOCUMENT_BYTES", "Document", "Format", "format_of", "read_documents"]
