"""The report in Chromium, opened from the disk."""

import numpy as np
import pytest
from playwright.sync_api import expect

FILES = "report", "events.jsonl", "tracks.jsonl"
NASTY = "<img src=x onerror=alert(1)>'&#$data%20"
# Where the overlay has ink, in the video's own pixels.
INK = """() => {
  const { width, height } = overlay;
  const pixels = overlay.getContext("2d").getImageData(0, 0, width, height).data;
  const scale = Math.min(width / video.videoWidth, height / video.videoHeight);
  const row = Math.round(height * 0.7);
  const inked = [...Array(width).keys()].filter((x) => pixels[4 * (row * width + x) + 3] > 200);
  const ends = inked.length ? [inked[0], inked.at(-1)] : [];
  return ends.map((x) => (x - width / 2) / scale + video.videoWidth / 2);
}"""


@pytest.fixture
def open_page(browser):
    page, problems = browser.new_page(viewport={"width": 1400, "height": 900}), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: problems.append(dialog.message))
    page.on("request", lambda one: one.url.startswith(("http", "ws")) and problems.append(one.url))

    def visit(path):
        page.goto(path.as_uri())
        return page

    yield visit
    page.close()
    assert not problems


def settled(page, time):
    shown = (
        "(time) => video.readyState > 1 && !video.seeking && Math.abs(player.time - time) < 0.03"
    )
    for _ in range(200):
        if page.evaluate(shown, time):
            return page.wait_for_timeout(100)
        page.wait_for_timeout(50)
    pytest.fail(f"the video did not reach {time} s")


def moving(person, time):
    return [20 + 50 * time, 88, 225 + 50 * time, 320]


def test_one_file_plays_seeks_and_filters(
    whodoes_command, saved, write_video, actor, tmp_path, open_page
):
    name = f"{NASTY}.avi"
    video = write_video(
        name, [actor(20 + 2 * at) for at in range(100)], codec="mpeg4", pixels="yuv420p"
    )
    saved([(name, 0, "walk", None, 0, 4), (name, 0, "hold", f"</script>{NASTY}", 2, 3)], moving)
    done = whodoes_command(
        *FILES,
        "--zone",
        "<b>all</b>=0,0 480,0 480,330 -5,330 ",
        "--recorded-at",
        "2026-05-01T14:30+02:00",
    )
    assert (
        done.status == 0
        and not list(tmp_path.glob("*_files"))
        and not list(tmp_path.glob(".report*"))
    )
    assert whodoes_command(*FILES, "--out", "plain.html").status == 0
    video.unlink()
    page = open_page(tmp_path / "events.html")
    expect(page.locator("h1")).to_have_text(name)
    expect(page.locator(".event").nth(1)).to_contain_text(f"hold · </script>{NASTY}")
    expect(page.locator(".event").nth(1)).to_contain_text("<b>all</b>")
    expect(page.locator(".event").nth(1)).to_contain_text("2026-05-01 14:30:02 UTC+02:00")

    page = open_page(tmp_path / "plain.html")
    page.locator(".event").nth(1).click()
    settled(page, 2)
    assert page.evaluate(INK) == pytest.approx([120, 325], abs=4)
    assert page.locator(".event img").first.evaluate("(picture) => picture.naturalWidth") > 100
    page.evaluate("video.muted = true; video.play()")
    page.wait_for_timeout(600)
    assert page.evaluate(INK)[0] > 130
    page.evaluate("video.pause()")
    page.locator(".span", has_text="walk").click()
    settled(page, 0)

    page.get_by_role("button", name="Person", exact=True).click()
    expect(page.locator("tbody td")).to_have_text(["Person 0", "2", "1", "4.0 s", ""])
    page.get_by_label("Search").fill("HOLD")
    expect(page.locator("#count")).to_have_text("1 of 2 events")
    expect(page.locator(".span")).to_have_count(1)
    page.get_by_label("Search").fill("nothing")
    expect(page.locator("#events")).to_have_text("No event matches these filters.")
    page.get_by_role("button", name="Clear filters").click()
    expect(page.locator(".event")).to_have_count(2)


def test_an_index_links_converts_or_refuses(
    whodoes_command, saved, write_video, actor, tmp_path, open_page
):
    frames = [actor(20 + 2 * at) for at in range(75)]
    names = f"{NASTY}.mp4", "b.avi", "gone.mp4", "swapped.mp4"
    for name in (names[0], names[3]):
        write_video(name, frames, pixels="yuv420p")
    write_video("b.avi", frames, codec="mpeg4", pixels="yuv420p")
    saved([(name, 0, "walk", None, 1, 3) for name in names], moving)
    assert whodoes_command(*FILES, "--out", "site").status == 1
    assert [path.name for path in (tmp_path / "site").rglob("*.webm")] == ["video-1.webm"]
    write_video("swapped.mp4", frames[:20], pixels="yuv420p")
    page = open_page(tmp_path / "site" / "index.html")
    for at in (1, 0):
        page.locator(".event").nth(at).click()
        settled(page, 1)
        assert page.evaluate(INK) == pytest.approx([70, 275], abs=4)
    for at, words in ((2, "gone.mp4: the video has moved"), (3, "swapped.mp4 has changed")):
        page.locator(".event").nth(at).click()
        expect(page.get_by_role("alert")).to_contain_text(words)
        assert page.evaluate(INK) == []


def test_ten_thousand_events_make_a_small_page(whodoes_command, write_lines, tmp_path, open_page):
    starts = np.random.default_rng(0).uniform(0, 3600, 10_000).round(2).tolist()
    events = (
        {"video": f"{at % 20}.mp4", "person": at // 50, "verb": "run" if at % 1000 else "jump"}
        | {"start": start, "end": start + 3}
        for at, start in enumerate(starts)
    )
    whodoes_command("report", write_lines("e.jsonl", events))
    page = open_page(tmp_path / "e.html")
    expect(page.locator("#count")).to_have_text("10,000 events")
    assert page.locator("body *").count() < 2000
    page.locator("#events .more").click()
    expect(page.locator(".event")).to_have_count(120)
    page.get_by_label("Verb", exact=True).select_option("jump")
    expect(page.locator(".event")).to_have_count(10)


def test_no_events(whodoes_command, write_video, actor, tmp_path, open_page):
    write_video("a.mp4", [actor()] * 3)
    assert whodoes_command("events", "a.mp4", "--model", "fast", "--report", "r.html").status == 0
    page = open_page(tmp_path / "r.html")
    settled(page, 0)
    expect(page.locator("#events")).to_have_text("Nobody was seen doing anything.")
