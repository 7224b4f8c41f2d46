"""Readers of labelled corpora."""

from clintemp.training.formats.folders import Labels, read_corpora, read_labels

__all__ = ["Labels", "read_corpora", "read_labels"]
