"""Making the phrasebook: rival phrases, the scores' calibration, and the wider vocabulary."""
