"""What is going on in one frame: a colour for each person, and a line to each thing in use."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image, ImageDraw

from whodoes import boxes as geometry
from whodoes.boxes import Pixels
from whodoes.drawing.captions import Captions
from whodoes.drawing.pictures import canvas, colour, font, outline
from whodoes.drawing.scenes import join
from whodoes.event import Event, Position
from whodoes.text import printable

# Past this many people, only those who do something with an object get words.
MAX_CAPTIONS = 6
THUMBNAIL = np.array([256, 192])


def draw_events(
    picture: Image.Image, positions: Sequence[Position], events: Iterable[Event]
) -> Image.Image:
    """It may draw on `picture` itself: copying a frame costs more than drawing on it."""
    drawing = canvas(picture, copy=False)
    pen, unit = ImageDraw.Draw(drawing), max(drawing.size) / 640
    scale = np.tile(np.divide(drawing.size, picture.size), 2)
    boxes = {
        one.target: geometry.clipped(scale * one.box, drawing.width - 1, drawing.height - 1)
        for one in positions
    }
    doing = defaultdict[int, dict[int | None, list[Event]]](lambda: defaultdict(list))
    for event in sorted(events, key=lambda one: (one.object is None, one.object or 0, one.verb)):
        doing[event.person][event.object].append(event)
    people = [one for one in positions if one.visible and one.is_person]
    stroke = max(2, round(1.5 * unit))
    captions = Captions(pen, drawing.size, font(round(7 * unit) + 5), np.zeros((0, 4)))
    for person in people:
        ink, own, lines = colour(person.target), boxes[person.target], []
        outline(pen, own, ink, stroke)
        for thing, group in doing[person.target].items():
            if thing is not None and thing in boxes:
                outline(pen, boxes[thing], ink, stroke // 2)
                join(pen, geometry.centres(own), geometry.centres(boxes[thing]), ink, stroke // 2)
            if thing is not None or len(people) <= MAX_CAPTIONS:
                verbs = ", ".join(dict.fromkeys(one.verb.replace("_", " ") for one in group))
                lines.append(
                    printable(verbs + ("" if thing is None else f": {group[0].object_label}"))
                )
        captions.add(f"#{person.target} " + "\n".join(lines), own, ink)
    captions.draw()
    return drawing


def draw_thumbnail(pixels: Pixels, positions: Sequence[Position], event: Event) -> Image.Image:
    """The pair and a little around it, or the whole frame if their boxes are not known."""
    pair = [one for one in positions if one.target in (event.person, event.object)]
    size = np.array(pixels.shape[1::-1])
    boxes = np.array([one.box for one in pair] if pair else [(0, 0, *size)], float)
    hull = np.concatenate([boxes[:, :2].min(0), boxes[:, 2:].max(0)])
    span = THUMBNAIL * max(0.25, 1.25 * (geometry.sizes(hull) / THUMBNAIL).max())
    span = np.minimum(span, size)
    window = geometry.around(geometry.centres(hull).clip(span / 2, size - span / 2), span)
    left, top, right, bottom = np.rint(window).astype(int).tolist()
    scale = (THUMBNAIL / span).min()
    width, height = np.rint(span * scale).clip(1).astype(int).tolist()
    part = Image.fromarray(pixels[top:bottom, left:right])
    picture = part.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2)
    for one in pair:
        box = (np.array(one.box) - (left, top, left, top)) * scale
        outline(
            ImageDraw.Draw(picture), box, colour(event.person), 1 + (one.target == event.person)
        )
    return picture
