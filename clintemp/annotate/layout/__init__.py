"""Sentences, sections, lines and parts of speech."""
