"""The `whodoes` command, and the exit status of each way that it can end."""

import logging
import os
import re
import sys
from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError, Parameter

from whodoes import __version__
from whodoes.cli import (
    convert,
    download,
    evaluate,
    events,
    export,
    photos,
    report,
    serve,
    track,
    train,
    verbs,
)
from whodoes.cli.big_jobs import with_ray_address
from whodoes.cli.messages import show_messages
from whodoes.errors import InputError, UsageError, WhodoesError

log = logging.getLogger(__name__)

WRONG_USAGE, CANNOT_GO_ON, INTERRUPTED, PIPE_CLOSED = 2, 3, 130, 141

app = App(
    name="whodoes",
    help="Who does what with which object, in photos and video.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
)
COMMANDS: list[Callable[..., object]] = [
    photos.demo,
    photos.detect,
    events.events,
    report.report,
    track.track,
    serve.serve,
    verbs.verbs,
    evaluate.evaluate,
    convert.convert,
    train.train,
    export.export,
    download.download,
]
for order, command in enumerate(COMMANDS):
    app.command(command, sort_key=order)


def main(arguments: Sequence[str] | None = None) -> int:
    show_messages()
    # A box that starts left of the frame, such as -5,20,60,90, is not an option.
    words = sys.argv[1:] if arguments is None else arguments
    arguments = [f" {word}" if re.fullmatch(r"-[\d.]+,[-\d., ]*", word) else word for word in words]
    try:
        command, bound, _ = app.parse_args(
            with_ray_address(arguments), print_error=False, exit_on_error=False
        )
        return int(command(*bound.args, **bound.kwargs) or 0)
    except CycloptsError as error:
        log.error("%s See --help.", " ".join(str(error).split()))
        return WRONG_USAGE
    except WhodoesError as error:
        log.error("%s", error)
        return WRONG_USAGE if isinstance(error, InputError | UsageError) else CANNOT_GO_ON
    except BrokenPipeError:
        # Python flushes stdout once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except OSError as error:
        place, problem = error.filename or "the output", str(error.strerror or error).lower()
        log.error("%s: %s. Check the path, its permissions and the free space.", place, problem)
        return CANNOT_GO_ON
    except MemoryError:
        log.error("out of memory. Split the input, or free some: see docs/limits.md.")
        return CANNOT_GO_ON
    except KeyboardInterrupt:
        log.error("interrupted. What was written so far is whole.")
        return INTERRUPTED
