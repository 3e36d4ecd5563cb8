"""Photos: from a picture to scored interactions, in NumPy around the exported networks."""
