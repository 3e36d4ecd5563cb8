"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

Out = Annotated[
    Path | None,
    Parameter(help="A .jsonl or .csv file. Without it: a table, or JSON Lines into a pipe."),
]
Overwrite = Annotated[bool, Parameter(help="Replace the output if it exists.", show_default=False)]
Threads = Annotated[int | None, Parameter(help="How many cores to use. By default, all.")]
Device = Annotated[str, Parameter(help="cpu, cuda or cuda:N. A GPU needs the train extra.")]
