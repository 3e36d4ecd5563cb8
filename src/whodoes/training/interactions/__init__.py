"""Training GTNet."""
