"""Writing tasks for Label Studio, and the labelling interface that shows them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from whodoes import boxes as geometry
from whodoes.text import printable

# The key of a task's data that keeps its line, with what Label Studio has no place for.
ORIGINAL = "whodoes"
UNLABELLED = "(unlabelled)"

Line = Mapping[str, Any]


def task(line: Line, served_as: str, size: tuple[int, int], scored: bool) -> dict[str, Any]:
    """Results become predictions, to be reviewed, and labels become annotations."""
    address = f"/data/local-files/?d={quote(served_as, errors='surrogateescape')}"
    data = {"image": address, ORIGINAL: line}
    if "error" in line:
        return {"data": data}
    version = {"result": task_results(line, *size)}
    if scored:
        return {"data": data, "predictions": [version | {"model_version": "whodoes"}]}
    return {"data": data, "annotations": [version]}


def task_results(line: Line, width: int, height: int) -> list[dict[str, Any]]:
    verbs = defaultdict[tuple[int, int | None], dict[str, None]](dict)
    for link in line["interactions"]:
        verbs[link["person"], link.get("object")][link["verb"]] = None
    results = []
    for at, found in enumerate(line["boxes"]):
        # Label Studio refuses a box that reaches over the edge.
        x1, y1, x2, y2 = geometry.clipped(np.array(found["box"], float), width, height).tolist()
        value = {
            "x": x1 / width * 100,
            "y": y1 / height * 100,
            "width": (x2 - x1) / width * 100,
            "height": (y2 - y1) / height * 100,
            "rotation": 0,
        }
        region = {
            "id": f"box{at}",
            "to_name": "image",
            "original_width": width,
            "original_height": height,
            "image_rotation": 0,
        }
        results.append(
            region
            | {"type": "rectanglelabels", "from_name": "label"}
            | {"value": value | {"rectanglelabels": [found["label"]]}}
            | ({} if found.get("score") is None else {"score": found["score"]})
        )
        if choices := [*verbs.pop((at, None), ()), *[UNLABELLED] * found.get("unlabelled", False)]:
            results.append(
                region
                | {"type": "choices", "from_name": "actions", "value": value | {"choices": choices}}
            )
    # Label Studio keeps one relation for each ordered pair.
    return results + [
        {"type": "relation", "from_id": f"box{person}", "to_id": f"box{thing}"}
        | {"direction": "right", "labels": list(names)}
        for (person, thing), names in verbs.items()
    ]


def interface(lines: Sequence[Line]) -> str:
    """The XML for a project's Labeling Interface, with the labels and verbs of those lines."""

    def add(tag: str, item: str, values: Iterable[str], **settings: str) -> None:
        group = SubElement(view, tag, settings)
        for value in sorted(set(values)):
            SubElement(group, item, value=printable(value))

    links = [link for line in lines for link in line.get("interactions", ())]
    labels = ["person", *(found["label"] for line in lines for found in line.get("boxes", ()))]
    listed = [verb for line in lines for verb in line.get("verbs", ())]
    alone = [link["verb"] for link in links if link["object"] is None]
    paired = [link["verb"] for link in links if link["object"] is not None]
    view = Element("View")
    SubElement(view, "Image", name="image", value="$image", zoom="true")
    add("RectangleLabels", "Label", labels, name="label", toName="image")
    add("Relations", "Relation", [*paired, *listed], choice="multiple")
    per_region = {"perRegion": "true", "choice": "multiple", "showInline": "true"}
    add("Choices", "Choice", [*alone, UNLABELLED], name="actions", toName="image", **per_region)
    indent(view)
    return tostring(view, encoding="unicode") + "\n"
