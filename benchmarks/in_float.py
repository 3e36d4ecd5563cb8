"""The command line with every pretrained network left in float, to see what int8 costs.

python benchmarks/in_float.py detect LABELS --min-score 0 --out float.jsonl
"""

import shutil
import sys
import tempfile
from pathlib import Path

from whodoes.cli.main import main
from whodoes.runtime import store

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        # A graph without ranges is not quantised, and is cached under another name.
        ranges = shutil.ignore_patterns("*.ranges.safetensors")
        store.GRAPHS = shutil.copytree(store.GRAPHS, Path(folder, "graphs"), ignore=ranges)
        sys.exit(main())
