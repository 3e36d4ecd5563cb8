"""Interactions in plain words: SigLIP on each person, against phrases."""
