"""The formats of labelled photos, one a file."""
