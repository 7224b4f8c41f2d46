"""Questions over a finished run: one patient's timeline, and eligibility criteria over all patients."""
