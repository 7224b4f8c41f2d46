"""The per-note pipeline. Start from `annotator.py`; each step has a folder."""
