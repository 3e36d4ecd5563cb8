"""The layouts of tracking data sets."""
