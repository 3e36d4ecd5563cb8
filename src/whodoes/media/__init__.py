"""Reading photos and video."""
