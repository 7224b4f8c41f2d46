"""From an event's words to its phrase and concept."""
