"""Parsing time expressions, and placing them on the calendar."""
