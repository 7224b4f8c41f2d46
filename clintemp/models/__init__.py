"""Trained weights and the array operations that score them."""
