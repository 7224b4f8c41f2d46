"""A run as tables of OMOP CDM 5.4."""

from clintemp.export.omop.export import export_omop

__all__ = ["export_omop"]
