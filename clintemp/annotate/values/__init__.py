"""Results, vital signs, scores, sizes and stages: each value, what it is of, and its day."""
