"""Video: from frames to lasting identities and timed events."""
