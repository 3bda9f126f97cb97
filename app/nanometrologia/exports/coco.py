"""Outlines as COCO polygons, in the file's own pixels."""

import io
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
from pydantic_core import to_json

from nanometrologia.exports.rings import Rings
from nanometrologia.particles import CLASSES, ParticleClass

_DECIMALS = 4  # moves the size of a 2 px particle by less than 0.01 %
_BLOCK = 1000  # annotations


@dataclass(frozen=True, eq=False)
class CocoAnnotation:
    outline: np.ndarray
    particle_class: ParticleClass
    extra: Mapping[str, Any] = field(default_factory=dict)
    """More fields for the annotation. NumPy arrays and numbers are allowed; NaN is written as null."""
    whole_outline: np.ndarray | None = None
    """With the hidden parts."""


@dataclass(frozen=True, eq=False)
class CocoImage:
    file_name: str
    width: int
    height: int
    annotations: Iterable[CocoAnnotation]
    extra: Mapping[str, Any] = field(default_factory=dict)


def coco_json(images: Iterable[CocoImage]) -> bytes:
    """A COCO file with one annotation on each line. Images and annotations are numbered from 1, as they come."""
    # Annotations are encoded one by one: as Python lists, the vertices of a large sample would take gigabytes.
    out = io.BytesIO()
    out.write(b'{"info":{"description":"Particle outlines from NanoMetrologIA"},"licenses":[],"annotations":[')
    image_records, count = [], 0
    for image_id, image in enumerate(images, 1):
        image_records.append(
            {"id": image_id, "file_name": image.file_name, "width": image.width, "height": image.height, **image.extra}
        )
        for fields in _fields(iter(image.annotations)):
            out.write(b",\n" if count else b"\n")
            count += 1
            out.write(_encode({"id": count, "image_id": image_id, **fields}))
    categories = [{"id": number, "name": name, "supercategory": "particle"} for number, name in enumerate(CLASSES, 1)]
    out.write(b'\n],\n"images":%b,\n"categories":%b}\n' % (_encode(image_records), _encode(categories)))
    return out.getvalue()


def _fields(annotations: Iterator[CocoAnnotation]) -> Iterator[dict[str, Any]]:
    while block := list(islice(annotations, _BLOCK)):
        rings = Rings([annotation.outline for annotation in block])
        points = rings.points.round(_DECIMALS)
        low, high = rings.bounds(points)
        boxes = np.hstack([low, high - low]).round(_DECIMALS).tolist()
        x, y = points.T
        doubled = np.add.reduceat(x * rings.following(y) - rings.following(x) * y, rings.starts)
        areas = (np.abs(doubled) / 2).round(_DECIMALS).tolist()
        for annotation, box, area, xy in zip(block, boxes, areas, rings.split(points.ravel(), 2), strict=True):
            whole = annotation.whole_outline
            yield {
                "category_id": CLASSES.index(annotation.particle_class) + 1,
                "iscrowd": 0,
                "bbox": box,
                "area": area,
                **annotation.extra,
                "segmentation": [xy.tolist()],
                **({} if whole is None else {"whole_segmentation": [whole.round(_DECIMALS).ravel().tolist()]}),
            }


def _encode(value: object) -> bytes:
    return to_json(value, inf_nan_mode="null", fallback=lambda array: array.tolist())
