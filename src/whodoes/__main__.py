"""`python -m whodoes`."""

import sys

from whodoes.cli.main import main

sys.exit(main())
