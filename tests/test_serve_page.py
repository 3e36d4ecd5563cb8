"""The app in Chromium, against a real server."""

import json
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect
from served import lines_of, serving
from test_report_page import NASTY

DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
MANY = 1700
expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, portrait_path):
    photos = tmp_path_factory.mktemp("photos")
    shutil.copy(portrait_path, first := photos / f"0 {NASTY}.jpg")
    for number in range(1, MANY):
        os.link(first, photos / f"{number}.jpg")
    (photos / "5 broken.jpg").write_text("no photo")
    return photos


@pytest.fixture(scope="module")
def served(tmp_path_factory, folder):
    with serving(tmp_path_factory.mktemp("scratch"), folder) as server:
        yield server


@pytest.fixture
def visit(browser):
    """Opens tabs, and holds that none fails, runs a name as script or leaves its server."""
    context, problems = browser.new_context(viewport={"width": 1366, "height": 768}), []
    context.set_default_timeout(90_000)

    def open_tab(server, path):
        page, own = context.new_page(), (server.url, "blob:", "data:")
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: problems.append(dialog.message))
        page.on(
            "console", lambda said: "Security Policy" in said.text and problems.append(said.text)
        )
        page.on("request", lambda one: one.url.startswith(own) or problems.append(one.url))
        page.goto(server.url + path)
        return page

    yield open_tab
    context.close()
    assert not problems


def drop(page, name, content):
    page.evaluate(DROP, [name, list(content)])


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).click()
    return lines_of(Path(download.value.path()))


def keys(page, *presses):
    """A list is typed into the question that has come up."""
    page.bring_to_front()
    for press in presses:
        if isinstance(press, list):
            expect(page.get_by_role("combobox")).to_be_focused()
            page.keyboard.type(*press)
        page.keyboard.press("Enter" if isinstance(press, list) else press)


def drag(page, start, end):
    page.bring_to_front()
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def on_screen(page, canvas, size):
    """From a picture's pixels to the page's."""
    room = page.locator(canvas).bounding_box()
    scale = min(room["width"] / size[0], room["height"] / size[1])
    middle = room["x"] + room["width"] / 2, room["y"] + room["height"] / 2
    return lambda *point: [
        at + (own - side / 2) * scale for at, own, side in zip(middle, point, size, strict=True)
    ]


def at_photo(page, name, status="Suggested"):
    expect(page.locator("#photo-name")).to_have_text(name)
    expect(page.locator("#status")).to_have_text(status)


def go_to(page, name):
    page.get_by_label("Find a photo").fill(name)
    page.keyboard.press("Enter")
    at_photo(page, name)


def label_of(page, folder, name):
    expect(page.locator("#saved")).to_have_text("Saved")
    return next((one for one in lines_of(folder / "labels.jsonl") if one["image"] == name), None)


def test_trying_a_photo(served, visit, portrait_path):
    page = visit(served, "/#try")
    drop(page, "notes.txt", b"text")
    expect(page.get_by_role("alert")).to_contain_text("notes.txt: not a photo or a video")
    drop(page, "broken.jpg", b"text")
    expect(page.get_by_role("alert")).to_contain_text("broken.jpg: not a photo in a known format")
    drop(page, f"{NASTY}.jpg", portrait_path.read_bytes())
    expect(page.locator("#files .entry").last).to_contain_text(f"{NASTY}.jpg")
    page.locator("#results .main").first.click()
    expect(page.locator("#why-maps img")).to_be_visible()

    rows = page.locator("#results .entry")
    usual = rows.count()
    page.locator("#threshold").fill("0.95")
    expect(rows).not_to_have_count(usual)
    page.locator("#threshold").fill("0.05")
    expect(rows.nth(usual - 1)).to_be_visible()
    failed, record = downloaded(page, "Download 2 photos as JSONL")
    assert "error" in failed and len(record["interactions"]) == rows.count()

    page.get_by_label("Ask for anything").fill(phrase := "wearing a <i>navy</i> uniform")
    page.keyboard.press("Enter")
    expect(rows.first).to_contain_text(phrase)
    page.reload()
    expect(rows.first).to_contain_text(phrase)
    for _ in range(2):
        page.locator("#files .icon").first.click()
        page.wait_for_timeout(100)
    expect(page.get_by_role("button", name="Choose files")).to_be_visible()


def test_photos_that_wait_outlast_a_reload(served, visit):
    page, held = visit(served, "/#try"), []
    warns = "!dispatchEvent(new Event('beforeunload', { cancelable: true }))"
    page.route("**/api/photos/*", lambda _: None)
    page.route("**/api/photos?name=5.jpg", lambda route: held.append(route))
    with page.expect_request("**/api/photos?name=5.jpg"):
        files = [{"name": f"{at}.jpg", "mimeType": "image/jpeg", "buffer": b"x"} for at in range(6)]
        page.locator("#chooser").set_input_files(files)
    expect(page.locator("#files .entry")).to_have_count(6)
    assert page.evaluate(warns)
    held[0].continue_()
    while page.evaluate(warns):
        page.wait_for_timeout(20)
    page.reload()
    expect(page.locator("#files .entry")).to_have_count(6)


def test_trying_a_video(served, visit, write_video, actor):
    frames = [actor(20 + 2 * at) for at in range(40)]
    clip = write_video("a.avi", frames, codec="mpeg4", pixels="yuv420p")
    page = visit(served, "/#try")
    page.locator("#chooser").set_input_files(clip)
    expect(page.locator(".span").first).to_be_visible()
    assert len(downloaded(page, "Download events as JSONL")) == page.locator(".span").count()

    page.get_by_role("button", name="Draw a zone").click()
    keys(page, *["ArrowLeft"] * 19, *["ArrowUp"] * 9, " ", *["ArrowRight"] * 38, " ")
    keys(page, *["ArrowDown"] * 25, " ", *["ArrowLeft"] * 38, " ", "Enter")
    expect(page.locator("#results .entry").first).to_contain_text("zone 1")

    page.evaluate("video.currentTime = 0.82")
    expect(page.locator("#clock")).to_have_text("0:00.8")
    page.get_by_role("button", name="Track a box").click()
    place = on_screen(page, "#sketch", (480, 320))
    drag(page, place(120, 120), place(210, 220))
    expect(page.locator("#timeline")).to_contain_text("Target 0")
    first, *_, last = downloaded(page, "Download track as JSONL")
    assert first["frame"] == 20 and first["box"] == pytest.approx([120, 120, 210, 220], abs=1)
    assert last["box"][0] == pytest.approx(158, abs=6)
    page.get_by_role("button", name="Remove target 0").click()
    expect(page.locator("#modes")).to_be_hidden()

    long = write_video(
        "long.mp4", [actor(at % 250, at // 20) for at in range(500)], pixels="yuv420p"
    )
    page.locator("#chooser").set_input_files(long)
    expect(page.locator("#job-text")).to_contain_text("Watching")
    page.reload()
    expect(page.locator("#job-text")).to_contain_text("Watching")
    page.locator("#job").get_by_role("button", name="Cancel").click()
    expect(page.locator("#job-text")).to_contain_text("Cancelled after")


def test_reviewing_by_keyboard(served, visit, folder):
    page = visit(served, "/")
    at_photo(page, first := f"0 {NASTY}.jpg")
    assert page.locator("body *").count() < 500
    suggested = page.locator("#entries .inner").count()
    keys(page, "Enter")
    at_photo(page, "1.jpg")
    one_key = label_of(page, folder, first)
    assert len(one_key["interactions"]) == suggested > 0 and "score" not in json.dumps(one_key)

    keys(page, "ArrowDown", "ArrowDown", "x")
    assert label_of(page, folder, "1.jpg")["interactions"] == []
    page.reload()
    at_photo(page, "1.jpg", "Not finished")
    expect(page.locator("#entries .inner")).to_have_count(suggested - 1)

    keys(page, "o", ["<b>medal</b>"], "Shift+ArrowDown", "Alt+ArrowRight", "l", ["shw off"])
    keys(page, "v", ["show off"])
    started = label_of(page, folder, "1.jpg")
    assert started["verbs"] == [] and started["boxes"][0]["unlabelled"]
    assert started["interactions"] == [{"person": 0, "verb": "show off", "object": 1}]
    x1, y1, x2, y2 = started["boxes"][1]["box"]
    assert (x1, round(y2 - y1)) == (192, 128) and y1 > 236 and x2 > 320
    keys(page, "Enter")
    at_photo(page, "2.jpg")
    finished = label_of(page, folder, "1.jpg")
    assert set(finished["verbs"]) == {*one_key["verbs"], "show off"}
    assert "unlabelled" not in finished["boxes"][0]

    keys(page, "z")
    at_photo(page, "1.jpg", "Not finished")
    assert label_of(page, folder, "1.jpg") == started
    keys(page, "y", "ArrowLeft")
    at_photo(page, first, "Confirmed")
    expect(page.locator("#verdict")).to_contain_text("Not checked in this photo: show off.")
    assert label_of(page, folder, first) == one_key and label_of(page, folder, "1.jpg") == finished
    keys(page, "c")
    assert "show off" in label_of(page, folder, first)["verbs"]

    page.get_by_label("Find a photo").fill("broken")
    keys(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("5 broken.jpg: not a photo")
    keys(page, "Enter", "ArrowRight")
    at_photo(page, "5.jpg")


def test_reviewing_by_pointer_in_two_tabs(served, visit, folder):
    page, other = visit(served, "/"), visit(served, "/")
    for tab in (other, page):
        go_to(tab, "1500.jpg")
    place = on_screen(page, "#sheet", (512, 600))
    drag(page, place(20, 10), place(100, 60))
    keys(page, ["worker"])
    drag(page, place(30, 20), place(40, 50))
    drag(page, place(110, 90), place(130, 100))
    (drawn,) = label_of(page, folder, "1500.jpg")["boxes"]
    assert drawn["box"] == pytest.approx([30, 40, 130, 100], abs=2) and drawn["unlabelled"]
    drag(page, place(80, 70), place(256, 300))
    keys(page, ["look"])
    ours = label_of(page, folder, "1500.jpg")
    assert ours["interactions"] == [{"person": 1, "verb": "look", "object": 0}]

    keys(other, "Enter")
    other.get_by_role("button", name="Load their version").click()
    at_photo(other, "1500.jpg", "Not finished")
    assert label_of(other, folder, "1500.jpg") == ours
    keys(other, "Enter")
    assert label_of(other, folder, "1500.jpg")["verbs"]
    keys(page, "z")
    page.get_by_role("button", name="Replace theirs with mine").click()
    assert label_of(page, folder, "1500.jpg")["boxes"] == [drawn]


def test_an_edit_waits_until_it_can_be_saved(served, visit, folder):
    page = visit(served, "/")
    go_to(page, "1600.jpg")
    page.context.set_offline(True)
    keys(page, "p")
    expect(page.get_by_role("alert")).to_contain_text("not saved yet")
    page.context.set_offline(False)
    assert len(label_of(page, folder, "1600.jpg")["boxes"]) == 1
    expect(page.locator("#trouble")).to_be_hidden()

    (folder / "1600.jpg").unlink()
    keys(page, "p")
    expect(page.get_by_role("alert")).to_contain_text("Your edit of 1600.jpg cannot be saved")
    go_to(page, "1601.jpg")
    keys(page, "p")
    expect(page.locator("#saved")).to_have_text("1 photo not saved")
    page.get_by_role("button", name="Discard the edit").click()
    assert label_of(page, folder, "1601.jpg")
    expect(page.locator("#refused")).to_be_empty()


def test_no_edit_makes_a_negative_that_nobody_confirmed(served, visit, folder):
    def unsure():
        boxes = label_of(page, folder, "1400.jpg")["boxes"]
        return [box.get("unlabelled", False) for box in boxes if box["label"] == "person"]

    def without_ski(route):
        answer = route.fetch().json()
        answer["sheet"]["covered"].remove("ski")
        route.fulfill(json=answer)

    page = visit(served, "/")
    page.route("**/sheet?*photo=1400.jpg", without_ski, times=1)
    go_to(page, "1400.jpg")
    links = page.locator("#entries .inner")
    suggested = links.count()
    keys(page, "ArrowDown", "u")
    expect(links).to_have_count(0)
    keys(page, "u", "Enter", "ArrowLeft")
    at_photo(page, "1400.jpg", "Confirmed")
    line = label_of(page, folder, "1400.jpg")
    assert len(line["interactions"]) == suggested > 0
    assert "hold" in line["verbs"] and "ski" not in line["verbs"]

    keys(page, "ArrowDown", "u", "ArrowDown", "v", ["ski"], "p")
    assert unsure() == [True, True]
    keys(page, "Enter")
    assert unsure() == [True, False]
    assert label_of(page, folder, "1400.jpg")["verbs"] == line["verbs"]

    at_photo(page, "1401.jpg")
    keys(page, "ArrowDown", "u", "Enter")
    assert label_of(page, folder, "1401.jpg")["interactions"] == []


def test_a_tab_of_another_review_saves_nothing(served, visit, folder):
    def restarted(route):
        route.continue_(url=route.request.url.replace("review=", "review=0"))

    page = visit(served, "/")
    go_to(page, "1300.jpg")
    page.route("**/api/review/**", restarted)
    keys(page, "Enter")
    expect(page.locator("#saved")).to_have_text("Not saved")
    expect(page.locator("#sheet-state")).to_contain_text("Reload this page")
    page.unroute("**/api/review/**")
    assert label_of(page, folder, "1300.jpg")["verbs"]


def test_enter_toggles_a_ranking_that_fails(served, visit):
    page = visit(served, "/")
    go_to(page, "1200.jpg")
    page.route("**/doubts?*", lambda route: route.fulfill(status=500, json={"error": "no room"}))
    (box := page.get_by_label("Least certain first")).focus()
    keys(page, "Enter")
    expect(page.locator("#trouble")).to_contain_text("No room")
    expect(box).not_to_be_checked()
    at_photo(page, "1200.jpg")
    keys(page, "Escape")
    expect(box).not_to_be_focused()


def test_the_api_page(served, visit):
    page = visit(served, "/docs")
    page.get_by_text("/api/detect", exact=True).click()
    expect(page.locator("details[open]")).to_contain_text("--data-binary @FILE")
    expect(page.locator("details[open]")).to_contain_text("interactions[].verb")


def test_labels_train_a_model_that_is_served(shared, visit, whodoes_command, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    for path in sorted((shared / "data/stanford40/photos").glob("riding_a_bike*"))[:4]:
        shutil.copy(path, photos)
    with serving(tmp_path / "scratch", photos) as server:
        page = visit(server, "/")
        page.get_by_label("Least certain first").check()
        expect(page.locator("#ranking")).to_have_text("All ranked")
        names = server.client.get("/api/review").json()["photos"]
        doubts = dict(zip(names, server.client.post("/api/review/doubts").json(), strict=True))
        for name in sorted(names, key=lambda name: -doubts[name]):
            at_photo(page, name)
            page.locator("#entries .inner .main").first.click()
            keys(page, "v", ["pedal"], "Enter")
        expect(page.locator("#verdict")).to_contain_text("whodoes train interactions")
        expect(page.locator("#saved")).to_have_text("Saved")
    trained = whodoes_command("train", "interactions", photos / "labels.jsonl", "--out", "mine")
    assert trained.status == 0, trained.err
    with serving(tmp_path / "scratch", "--model", tmp_path / "mine") as server:
        page = visit(server, "/")
        page.locator("#chooser").set_input_files(photos / names[0])
        page.locator("#threshold").fill("0.05")
        expect(page.locator("#results")).to_contain_text("pedal")
