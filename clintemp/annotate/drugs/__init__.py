"""What a mention of a drug says: its action, dose, route, frequency and reasons."""
