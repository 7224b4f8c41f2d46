"""Each event's kind, polarity, modality and experiencer."""
