"""Links from events to times and to other events."""
