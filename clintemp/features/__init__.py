"""Feature definitions, each serving both training and inference."""
