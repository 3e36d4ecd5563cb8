"""`whodoes convert`."""

import logging
from pathlib import Path
from typing import Literal

from whodoes.cli.options import Overwrite
from whodoes.errors import UsageError

log = logging.getLogger(__name__)

Format = Literal["jsonl", "csv", "parquet", "ppdm", "qpic", "label-studio", "vcoco"]
SUFFIXES: dict[Format, str] = {
    "jsonl": ".jsonl",
    "csv": ".csv",
    "parquet": ".parquet",
    "ppdm": ".json",
    "qpic": ".json",
    "label-studio": ".json",
    "vcoco": ".pkl",
}


def convert(
    source: Path,
    out: Path,
    *,
    to: Format | None = None,
    split: str | None = None,
    overwrite: Overwrite = False,
) -> None:
    """Write labels or results of photos in another format.

    Parameters
    ----------
    source
        A .jsonl, .csv, .parquet, PPDM or Label Studio file, or the folder of V-COCO or HICO-DET.
    out
        A .jsonl, .csv, .parquet or .json file, or a .pkl file for V-COCO's own script.
    to
        The format. It is needed for .json alone: ppdm (also called qpic) or label-studio.
    split
        The part of a data set. By default, its test split.
    """
    from whodoes.batch.convert import write_labels
    from whodoes.datasets.labels import read_labels
    from whodoes.outputs.results import check_new_file

    to = _format_of(out, to)
    for path in (out, out.with_suffix(".xml")) if to == "label-studio" else (out,):
        check_new_file(path, overwrite, [source])
    labels = read_labels(source, split)
    write_labels(labels, source, out, "ppdm" if to == "qpic" else to)
    links = sum(len(scene.interactions) for scene in labels.scenes)
    log.info("Wrote %d photos with %d interactions to %s", len(labels.scenes), links, out)


def _format_of(out: Path, to: Format | None) -> Format:
    fitting = [name for name, suffix in SUFFIXES.items() if suffix == out.suffix.lower()]
    if to and to not in fitting:
        raise UsageError(f"{out}: --to {to} writes another kind. End the name in {SUFFIXES[to]}.")
    if not fitting:
        raise UsageError(f"{out}: unknown format. End it in .jsonl, .csv, .parquet, .json or .pkl.")
    if not to and len(fitting) > 1:
        raise UsageError(f"{out}: say which JSON, with --to ppdm or --to label-studio.")
    return to or fitting[0]
