"""Time expressions: their spans, values and bounds."""
