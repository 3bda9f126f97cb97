"""Outlines as COCO polygons, in the file's own pixels."""

import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pydantic_core import to_json

from nanometrologia.particles import CLASSES, ParticleClass

_DECIMALS = 4  # moves the size of a 2 px particle by less than 0.01 %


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
        for annotation in image.annotations:
            out.write(b",\n" if count else b"\n")
            count += 1
            out.write(_encode({"id": count, "image_id": image_id, **_fields(annotation)}))
    categories = [{"id": number, "name": name, "supercategory": "particle"} for number, name in enumerate(CLASSES, 1)]
    out.write(b'\n],\n"images":%b,\n"categories":%b}\n' % (_encode(image_records), _encode(categories)))
    return out.getvalue()


def _fields(annotation: CocoAnnotation) -> dict[str, Any]:
    outline = np.asarray(annotation.outline, np.float64).round(_DECIMALS)
    x, y = outline.T
    left, top = x.min(), y.min()
    area = abs(x[:-1] @ y[1:] - x[1:] @ y[:-1] + x[-1] * y[0] - x[0] * y[-1]) / 2
    whole = annotation.whole_outline
    return {
        "category_id": CLASSES.index(annotation.particle_class) + 1,
        "iscrowd": 0,
        "bbox": np.round([left, top, x.max() - left, y.max() - top], _DECIMALS).tolist(),
        "area": round(float(area), _DECIMALS),
        **annotation.extra,
        "segmentation": [outline.ravel().tolist()],
        **({} if whole is None else {"whole_segmentation": [whole.round(_DECIMALS).ravel().tolist()]}),
    }


def _encode(value: object) -> bytes:
    return to_json(value, inf_nan_mode="null", fallback=lambda array: array.tolist())
