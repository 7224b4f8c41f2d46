"""Learning from labelled notes, and scoring against them."""
