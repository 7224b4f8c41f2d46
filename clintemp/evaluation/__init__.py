"""Scoring one labelling of notes against another, such as a model's against a corpus's."""
