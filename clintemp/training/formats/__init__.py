"""Readers of labelled corpora."""

from clintemp.training.formats.folders import read_corpora

__all__ = ["read_corpora"]
