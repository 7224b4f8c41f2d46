"""The steps of annotation: each pairs its features with its weights and its rules."""
