"""Each event's phrase and concept."""
