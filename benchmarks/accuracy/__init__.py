"""Accuracy against the targets, and the comparisons of the two papers."""
