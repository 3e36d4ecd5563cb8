"""Reading labels and saved results."""
