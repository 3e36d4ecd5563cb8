"""A scene over its photo: a colour for each person, a line to each object, and a caption."""

import math
from collections import defaultdict
from collections.abc import Sequence
from textwrap import shorten

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from whodoes import boxes as geometry
from whodoes.drawing.captions import PADDING, Captions, line_height
from whodoes.drawing.pictures import canvas, colour, font, outline
from whodoes.scene import Detection, Interaction, Scene
from whodoes.text import printable

# With more people than this, they are numbered and their captions move under the photo.
MAX_CAPTIONS = 6
MAX_LINKS_EACH = 5
MAX_PEOPLE = 120


def phrases(links: Sequence[Interaction]) -> list[str]:
    """One for each object: "ride, sit: bicycle 0.93", with the first verb's score."""
    by_object = defaultdict(list)
    for link in links:
        by_object[link.object].append(link)
    found = []
    for thing, group in by_object.items():
        verbs = ", ".join(link.verb.replace("_", " ") for link in group)
        label = f": {shorten(thing.label, 30, placeholder='…') or '…'}" if thing else ""
        score = "" if group[0].score is None else f" {group[0].score:.2f}"
        found.append(printable(f"{verbs}{label}{score}"))
    return found


def draw_scene(scene: Scene, picture: Image.Image) -> Image.Image:
    """`picture` is the upright photo, at any size."""
    drawing = canvas(picture)
    pen = ImageDraw.Draw(drawing)
    scale = np.tile(np.divide(drawing.size, (scene.width, scene.height)), 2)
    boxes = np.array([found.box for found in scene.boxes], float).reshape(-1, 4) * scale
    boxes = geometry.clipped(boxes, drawing.width - 1, drawing.height - 1)
    unit = min(math.sqrt(drawing.width * drawing.height), 1.5 * min(drawing.size)) / 550
    lettering, stroke = font(max(12, round(13 * unit))), max(2, round(2 * unit))

    doing = defaultdict[Detection, list[Interaction]](list)
    for link in scene.interactions:
        # With a minimum score of 0, only the best few of hundreds are worth drawing.
        if len(doing[link.person]) < MAX_LINKS_EACH and (link.score is None or link.score >= 0.1):
            doing[link.person].append(link)
    people = sorted([one for one in doing if doing[one]][:MAX_PEOPLE], key=lambda one: one.index)
    for found in scene.boxes:
        if found.is_person and not doing.get(found):
            pen.rectangle(boxes[found.index].tolist(), outline="#dddddd")

    crowded = len(people) > MAX_CAPTIONS
    things = {link.object.index for one in people for link in doing[one] if link.object}
    heads = boxes[[one.index for one in people]]
    heads[:, 3] = heads[:, 1] + geometry.sizes(heads)[:, 1] / 3
    captions = Captions(pen, drawing.size, lettering, np.vstack([heads, boxes[sorted(things)]]))
    legend = []
    for number, person in enumerate(people):
        ink, own = colour(number), boxes[person.index]
        outline(pen, own, ink, stroke)
        for at in sorted({link.object.index for link in doing[person] if link.object}):
            outline(pen, boxes[at], ink, stroke // 2)
            join(pen, geometry.centres(own), geometry.centres(boxes[at]), ink, stroke)
        lines = phrases(doing[person])
        captions.add(str(person.index) if crowded else "\n".join(lines), own, ink)
        legend.append((str(person.index), ink, "; ".join(lines)))
    captions.draw()
    return _with_legend(drawing, legend, lettering) if crowded else drawing


def join(
    pen: ImageDraw.ImageDraw, start: geometry.Floats, end: geometry.Floats, ink: str, stroke: int
) -> None:
    pen.line([*start, *end], "black", stroke + 2)
    pen.line([*start, *end], ink, stroke)
    pen.circle(start.tolist(), 2 * stroke, ink, "black")
    pen.circle(end.tolist(), 2 * stroke, "black", ink, stroke)


def _with_legend(
    drawing: Image.Image, legend: Sequence[tuple[str, str, str]], lettering: ImageFont.FreeTypeFont
) -> Image.Image:
    """Entries flow under the photo as words do in a paragraph."""
    step = line_height(lettering) + 3 * PADDING
    left, top = 2.0 * PADDING, drawing.height + 2 * PADDING
    places: list[tuple[float, int]] = []
    for number, _, text in legend:
        width = lettering.getlength(f"{number}{text}") + step + 4 * PADDING
        if places and left + width > drawing.width:
            left, top = 2 * PADDING, top + step
        places.append((left, top))
        left += width
    page = Image.new("RGB", (drawing.width, top + step + PADDING), "#16181d")
    page.paste(drawing)
    pen = ImageDraw.Draw(page)
    for (left, top), (number, ink, text) in zip(places, legend, strict=True):
        right = left + lettering.getlength(number) + 2 * PADDING
        pen.rounded_rectangle((left, top, right, top + step - PADDING), PADDING, ink)
        pen.text((left + PADDING, top + PADDING), number, "black", lettering)
        pen.text((right + 2 * PADDING, top + PADDING), text, "white", lettering)
    return page
