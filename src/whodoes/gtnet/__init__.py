"""GTNet (Iftekhar et al.), one file for each section of the paper."""
