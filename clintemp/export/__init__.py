"""A run's rows in the forms that other tools take."""
