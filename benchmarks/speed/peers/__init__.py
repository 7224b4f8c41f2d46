"""Other ways to do the same job, each on a sample of the same notes."""
