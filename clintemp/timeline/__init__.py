"""From mentions to one ordered history a patient."""
