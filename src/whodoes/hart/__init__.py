"""HART (Kosiorek et al.), one file for each part of the paper."""
