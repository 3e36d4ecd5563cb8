"""Walking through a folder of photos, and keeping what a person confirms."""
