"""Options that several commands share."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from whodoes.vocabulary import DEFAULT_CACHE_SIZE

Out = Annotated[
    Path | None,
    Parameter(help="A .jsonl, .csv or .parquet file. Without it: a table, or JSON Lines."),
]
Overwrite = Annotated[bool, Parameter(help="Replace the output if it exists.", show_default=False)]
Threads = Annotated[int | None, Parameter(help="How many cores to use. By default, all.")]
Device = Annotated[str, Parameter(help="cpu, cuda or cuda:N. A GPU needs the train extra.")]
Words = Annotated[list[str], Parameter(json_list=False, show_default=False)]
Vocabulary = Annotated[
    Literal["default", "hico-det"],
    Parameter(help="hico-det gives all of HICO-DET's classes alone."),
]


@Parameter(name="*", group="Questions")
@dataclass(frozen=True, kw_only=True)
class Questions:
    """
    Parameters
    ----------
    ask
        Find people who do this, such as "feeding a horse", and nothing else. Repeat it for more.
    ask_file
        A text file with a phrase on each line.
    cache
        A folder that keeps what the networks saw, so that the next question is answered at once.
    cache_size
        The most that the cache holds, in GB.
    detector
        A transformers object detector to use for DETR: a hub name or a folder.
    """

    ask: Words = field(default_factory=list)
    ask_file: Path | None = None
    vocabulary: Vocabulary = "default"
    cache: Path | None = None
    cache_size: float = DEFAULT_CACHE_SIZE
    detector: str | None = None

    def settings(self) -> dict[str, Any]:
        """As `Detector` takes them."""
        from whodoes.phrases.wording import read_phrases

        phrases = [*self.ask, *(read_phrases(self.ask_file) if self.ask_file else ())]
        passed_on = "vocabulary", "cache", "cache_size", "detector"
        return {"ask": phrases or None} | {name: getattr(self, name) for name in passed_on}
