"""Masking the people in pictures that are written."""
