"""Text structure: tokens, sentences and sections, as arrays over a batch of notes."""
