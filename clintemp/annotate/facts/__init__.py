"""What each mention says of the patient's history."""
