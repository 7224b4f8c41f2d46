"""Builds the shipped vocabulary from public ones: a module a source. Start from `__main__.py`."""
