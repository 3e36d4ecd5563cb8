"""`whodoes report` on long videos: the cost of a clip by its place, and a page of 10,000 events.

    python benchmarks/reports.py MINUTE_OF_VIDEO

Needs Playwright, and Chromium on the PATH.
"""

import argparse
import json
import random
import shutil
import tempfile
import time
from pathlib import Path

from footage import repeated
from photos import whodoes
from playwright.sync_api import sync_playwright

from whodoes.vocabulary import VERBS

VIDEOS, MINUTES, EVENTS = 5, 4, 10_000


def saved(path, events):
    records = (
        {"video": video, "person": person, "verb": verb, "start": start, "end": start + 2}
        for video, person, verb, start in events
    )
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    minute = parser.parse_args().video
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        repeated(folder / "hour.mp4", minute, 60)
        for start in (5, 3585):
            events = saved(folder / "one.jsonl", [("hour.mp4", 0, "walk", start)])
            took = whodoes("report", events, "--clips", folder / "clips", "--overwrite")[0]
            print(f"a clip from {start} s, with the source's hash: {took:.1f} s")

        names = [repeated(folder / f"{at}.mp4", minute, MINUTES).name for at in range(VIDEOS)]
        draw = random.Random(0)
        events = (
            (names[at % VIDEOS], at // 40, draw.choice(VERBS), draw.uniform(0, 60 * MINUTES - 2))
            for at in range(EVENTS)
        )
        took, megabytes = whodoes("report", saved(folder / "many.jsonl", events))
        size = (page_file := folder / "many.html").stat().st_size / 1e6
        print(
            f"{EVENTS} events: {took:.0f} s, {megabytes:.0f} MB of memory, a page of {size:.1f} MB"
        )
        with sync_playwright() as driver:
            page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            for name, act in (
                ("opens", lambda: page.goto(page_file.as_uri())),
                ("searches", lambda: page.get_by_label("Search").fill("phone")),
            ):
                start = time.perf_counter()
                act()
                page.evaluate("new Promise(requestAnimationFrame)")
                print(f"  it {name} in {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()
