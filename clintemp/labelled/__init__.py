"""Labelled notes and charts, as training and evaluation both take them."""
