"""Files that list several images by name, each with its outlines: COCO and CVAT."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any
from xml.etree import ElementTree

import numpy as np

from nanometrologia.exports.importing.shapes import Outlines, Refusal, largest
from nanometrologia.exports.names import stem
from nanometrologia.micrograph import folded


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    add_to: Callable[[Outlines], None]


class Listing:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self._namesakes: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            self._namesakes[_parts(entry.name)[0]].append(entry)

    def entry_for(self, image_name: str) -> Entry:
        """The entry with the image's name or, since people label a PNG copy of a TIFF, with another suffix.

        Folders are compared as far as both names have them.
        """
        wanted = _parts(image_name)
        namesakes = self._namesakes.get(wanted[0], [])
        matches = [entry for entry in namesakes if entry.name == image_name] or [
            entry for entry in namesakes if all(a == b for a, b in zip(_parts(entry.name), wanted, strict=False))
        ]
        if len(matches) > 1:
            raise Refusal(f"it has {len(matches)} images named like {image_name}. Export that image alone")
        if not matches:
            names = [entries[0].name for entries in self._namesakes.values()]
            known = ", ".join(names[:3]) + (", ..." if len(names) > 3 else "")
            raise Refusal(f"it has no image named {image_name} (it has {known or 'none'})")
        return matches[0]


def _parts(name: str) -> list[str]:
    """The name without its suffix, then its folders from the nearest."""
    return re.split(r"[/\\]", folded(stem(name.strip())))[::-1]


def read_coco(data: bytes) -> Listing:
    coco = json.loads(data)
    if not (isinstance(coco, dict) and {"images", "annotations"} <= coco.keys()):
        raise Refusal('it is not COCO, which has "images" and "annotations"')
    labels = {category.get("id"): str(category.get("name")) for category in coco.get("categories") or ()}
    segmentations = defaultdict(list)
    for annotation in coco["annotations"]:
        if segmentation := annotation.get("segmentation"):
            segmentations[str(annotation["image_id"])].append(
                (labels.get(annotation.get("category_id"), ""), segmentation)
            )
    return Listing(
        Entry(image["file_name"], partial(_add_coco, image, segmentations[str(image["id"])]))
        for image in coco["images"]
    )


def _add_coco(image: dict[str, Any], segmentations: list[tuple[str, Any]], outlines: Outlines) -> None:
    outlines.check_size(int(image["width"]), int(image["height"]))
    for label, segmentation in segmentations:
        outlines.label = label
        if isinstance(segmentation, dict):
            outlines.add_runs(_coco_runs(segmentation["counts"]), int(segmentation["size"][0]), by_column=True)
        else:
            outlines.add_polygon(largest([np.array(ring, float).reshape(-1, 2) for ring in segmentation]))


def _coco_runs(counts: list[int] | str) -> np.ndarray:
    """In the text form each number takes characters of five bits, lowest first, and a sixth bit that says "more"."""
    if not isinstance(counts, str):
        return np.array(counts, np.int64)
    runs = []
    for digits in re.findall(r"[P-o]{0,7}[0-O]", counts):
        value = sum((ord(digit) - 48 & 31) << 5 * place for place, digit in enumerate(digits))
        runs.append(value - (1 << 5 * len(digits)) * (digits[-1] >= "@"))
    # From the fourth on, each is the change since the last run of the same kind.
    decoded = np.array(runs, np.int64)
    decoded[1::2], decoded[2::2] = decoded[1::2].cumsum(), decoded[2::2].cumsum()
    return decoded


class _NoDoctype(ElementTree.TreeBuilder):
    def doctype(self, *_: Any) -> None:
        raise Refusal("it has a DOCTYPE, which CVAT never writes")


def read_cvat(data: bytes) -> Listing:
    """The format that CVAT calls "CVAT for images 1.1"."""
    root = ElementTree.fromstring(data, ElementTree.XMLParser(target=_NoDoctype()))
    return Listing(Entry(image.attrib["name"], partial(_add_cvat, image)) for image in root.findall("image"))


def _add_cvat(image: ElementTree.Element, outlines: Outlines) -> None:
    """Boxes, lines and points are not outlines and are passed over."""
    outlines.check_size(int(image.attrib["width"]), int(image.attrib["height"]))
    for shape in image:
        given, outlines.label = shape.attrib, shape.get("label", "")
        if shape.tag == "polygon":
            outlines.add_polygon(np.array([point.split(",") for point in given["points"].split(";")], float))
        elif shape.tag == "ellipse":
            centre, radii = np.array([(given["cx"], given["cy"]), (given["rx"], given["ry"])], float)
            outlines.add_ellipse(centre, radii, float(given.get("rotation", 0)))
        elif shape.tag == "mask":
            runs, left, top = np.array(given["rle"].split(","), np.int64), int(given["left"]), int(given["top"])
            outlines.add_runs(runs, int(given["width"]), by_column=False, left=left, top=top)
