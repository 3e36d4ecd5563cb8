"""python -m whodoes.training.phrases CAPTIONS FOLDER: make the phrasebook."""

import sys
from pathlib import Path

from whodoes.training.phrases.train import train_phrasebook

if __name__ == "__main__":
    train_phrasebook(*map(Path, sys.argv[1:3]))
