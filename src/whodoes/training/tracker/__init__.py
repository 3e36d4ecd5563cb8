"""Training HART."""
