"""Readers of note archives."""
