"""The spans of events and times."""
