"""`whodoes report`."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

from whodoes.cli.answers import Filters, Media, say_done, write_results
from whodoes.cli.messages import progress_bar
from whodoes.cli.options import Device, Overwrite, Threads
from whodoes.errors import UsageError
from whodoes.vocabulary import OBJECTS, VERBS


def report(
    events: Path,
    /,
    tracks: Path | None = None,
    *,
    out: Path | None = None,
    filters: Filters | None = None,
    media: Media | None = None,
    overwrite: Overwrite = False,
    threads: Threads = None,
    device: Device = "cpu",
) -> int:
    """Filter saved events, and make a report, clips or a drawing of them.

    Parameters
    ----------
    events
        The file that `whodoes events --out` wrote.
    tracks
        The file that its --tracks wrote. Boxes, zones and --blur bystanders need it.
    out
        An .html file for the report, or a .jsonl, .csv or .parquet file for the kept events.
        With no output named, the report is written beside the events.
    """
    from whodoes.batch.exports import Exports
    from whodoes.batch.saved import export_saved, load_tracks, saved_jobs
    from whodoes.datasets.events import read_events
    from whodoes.datasets.positions import PositionStore
    from whodoes.outputs.files import GrowingFile
    from whodoes.outputs.results import check_results_file
    from whodoes.runtime.network import Hardware
    from whodoes.zones import make_zones, parse_polygons

    filters, media = filters or Filters(), media or Media()
    wanted, zones = media.wanted(), make_zones(parse_polygons(filters.zone))
    if out and not wanted.report and out.suffix.lower() in (".html", ".htm", ""):
        wanted, out = replace(wanted, report=out), None
    elif not (out or wanted.paths):
        wanted = replace(wanted, report=events.with_suffix(".html"))
    if tracks is None and (zones or wanted.draw or wanted.blur == "bystanders"):
        raise UsageError("--zone, --draw and --blur bystanders need the boxes. Add --tracks FILE.")
    check_results_file(out, overwrite, [events, *filter(None, [tracks])])
    videos = read_events(events)
    saved = [event for video in videos for event in video.events]
    selection = filters.selection(
        {*VERBS, *(one.verb for one in saved)},
        {*OBJECTS, *(one.object_label for one in saved if one.object_label)},
    )
    # An asked phrase is no body action that everybody does.
    chosen = bool(selection.verbs) or not any(one.verb in VERBS for one in saved)
    jobs, clock = saved_jobs(videos), media.clock(len(videos))
    exports = Exports(
        wanted, jobs, [events, tracks, out], zones, chosen, overwrite, Hardware(threads, device)
    )
    with closing(PositionStore()) as store:
        if tracks:
            load_tracks(tracks, videos, store)
        with closing(exports):
            results = export_saved(videos, jobs, store, selection, zones, clock, exports)
            bar = progress_bar(lambda: None, "s of video", to_file=True)
            count, failed = write_results(results, out, bar, GrowingFile, silent=out is None)
            exports.finish(failed > 0)
    say_done(count, [out, *wanted.paths])
    return int(failed > 0)
