"""`whodoes serve`: the API's time against Python's, 32 clients at once, and 10,000 photos.

    python benchmarks/serving.py PHOTOS VIDEO [--only time|load|review]

VIDEO should last a minute or more. Needs Linux, the test extra, and Chromium on the PATH.
"""

import argparse
import json
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import httpx2
from playwright.sync_api import expect, sync_playwright

import whodoes

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from served import serving

TIMED, CLIENTS, SECONDS, FOLDER, LABELLED = 40, 32, 120, 10_000, 9_900


def timed(work, *given):
    start = time.perf_counter()
    work(*given)
    return time.perf_counter() - start


def megabytes(served):
    pages = int(Path(f"/proc/{served.process.pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def detect(client, photo):
    """Bytes after a picture's end make it a file that the server's cache has never seen."""
    content = photo.read_bytes() + os.urandom(16)
    return client.post("/api/detect", params={"name": photo.name}, content=content)


def against_python(served, detector, photos, video):
    detector(photos[0])
    client = served.client
    python, api = zip(
        *((timed(detector, one), timed(detect, client, one)) for one in photos), strict=True
    )
    print(
        f"a photo: {1000 * sum(python) / len(photos):.0f} ms in Python, "
        f"{1000 * sum(api) / len(photos):.0f} ms by the API ({sum(api) / sum(python) - 1:+.1%})"
    )
    job = client.post("/api/events", params={"name": video.name}, content=video.read_bytes()).json()
    address, beside = f"/api/jobs/{job['id']}", []
    for photo, alone in zip(photos, api, strict=True):
        if (status := client.get(address, params={"wait": 1}).json())["state"] != "running":
            break
        beside.append(timed(detect, client, photo) / alone)
    client.post(f"{address}/cancel")
    print(
        f"beside a video: {median(beside):.1f} times as long, at worst {max(beside):.1f}, over "
        f"{len(beside)} photos and {status['seconds_done']:.0f} s of video"
    )


def under_load(served, detector, photos):
    right = {one: detector(one).to_record() | {"image": one.name} for one in photos}
    end = time.monotonic() + SECONDS

    def client(seed):
        choose, outcomes = random.Random(seed).choice, Counter()
        with httpx2.Client(base_url=served.url, timeout=300, trust_env=False) as own:
            while time.monotonic() < end:
                answer = detect(own, photo := choose(photos))
                verdict = "right" if answer.json() == right[photo] else "WRONG"
                outcomes[verdict if answer.is_success else answer.status_code] += 1
        return outcomes

    with ThreadPoolExecutor(CLIENTS) as pool:
        outcomes, memory = pool.map(client, range(CLIENTS)), []
        while time.monotonic() < end:
            time.sleep(SECONDS / 8)
            memory.append(f"{megabytes(served):.0f}")
        print(f"{CLIENTS} clients for {SECONDS} s: {dict(sum(outcomes, Counter()))}")
    print(f"  MB every {SECONDS / 8:.0f} s: {' '.join(memory)}")


def large_review(scratch, detector, photos):
    (folder := scratch / "photos").mkdir()
    copies = [shutil.copy(one, scratch) for one in photos]
    records = [detector(one).to_record() for one in photos]
    for record in records:
        for entry in (*record["boxes"], *record["interactions"]):
            del entry["score"]
    with (labels := folder / "labels.jsonl").open("w") as file:
        for at in range(FOLDER):
            os.link(copies[at % len(photos)], folder / (name := f"{at}.jpg"))
            if at < LABELLED:
                line = records[at % len(photos)] | {"image": name, "verbs": detector.verbs}
                print(json.dumps(line), file=file)
    start = time.perf_counter()
    with serving(scratch / "server", folder) as served, sync_playwright() as driver:
        print(
            f"{FOLDER} photos, {labels.stat().st_size / 1e6:.0f} MB of labels: ready in "
            f"{time.perf_counter() - start:.1f} s, with {megabytes(served):.0f} MB"
        )
        address = "/api/review/sheet?photo=5000.jpg"
        edit = served.client.get(address).json()

        def save():
            edit["sheet"]["boxes"][0]["box"][2] += 1
            edit["version"] = served.client.put(address, json=edit).json()["version"]

        print(f"  an edit is on disk in {1000 * median(timed(save) for _ in range(30)):.0f} ms")
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def reach(number, act):
            act()
            expect(page.locator("#photo-name")).to_have_text(f"{number}.jpg", timeout=60_000)
            page.wait_for_selector("#status")

        opened = timed(reach, LABELLED, lambda: page.goto(served.url))
        steps = []
        for number in range(LABELLED + 1, LABELLED + 11):
            page.wait_for_timeout(2000)
            steps.append(timed(reach, number, lambda: page.keyboard.press("Enter")))
        print(f"  the page shows its first suggestions in {opened:.1f} s")
        print(f"  after 2 s on a photo, Enter shows the next in {1000 * median(steps):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("video", type=Path)
    parser.add_argument("--only", choices=["time", "load", "review"])
    options = parser.parse_args()
    photos = list(whodoes.find_photos(options.photos))
    photos, detector = photos[:: max(1, len(photos) // TIMED)][:TIMED], whodoes.Detector()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if options.only in (None, "time"):
            with serving(scratch) as served:
                against_python(served, detector, photos, options.video)
        if options.only in (None, "load"):
            with serving(scratch) as served:
                under_load(served, detector, photos)
        if options.only in (None, "review"):
            large_review(scratch, detector, photos)


if __name__ == "__main__":
    main()
