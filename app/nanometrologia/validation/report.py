"""The validation report: its tables, charts and pictures, for validation.typ to lay out."""

import tempfile
from datetime import UTC, datetime
from itertools import compress
from pathlib import Path
from shutil import copyfile

import cv2
import numpy as np
from PIL import Image
from pydantic_core import to_json

from nanometrologia.exports import report
from nanometrologia.exports.report.charts import Layer, Plot, axis
from nanometrologia.exports.report.typesetting import typeset
from nanometrologia.exports.report.words import Words
from nanometrologia.micrograph import display_pixels
from nanometrologia.validation import tables
from nanometrologia.validation.earlier import Run
from nanometrologia.validation.matching import Matching
from nanometrologia.validation.scoring import Scored
from nanometrologia.validation.sizes import Sizes

_COLOURS = {"Found": "#56b4e9", "Missed": "#f0e442", "False": "#ff5a3c"}
_OURS, _THEIRS = "#14507a", "#d55e00"
_MOST_PICTURES = 4
_PICTURE_PX = 1000
_MOST_DOTS = 2000
_LARGEST_ERROR_PCT = 40


def validation_pdf(scored: Scored, name: str, earlier: Run | None = None) -> bytes:
    """`name` is that of the annotated set."""
    scores, words, now = scored.scores, Words("en"), datetime.now(UTC)
    worst = sorted((m for m in scored.matchings if _faults(m)), key=_faults, reverse=True)[:_MOST_PICTURES]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        content = {
            "name": name,
            "identity": [("Annotated set", name), ("Date", words.time(now)), *tables.identity(scores)],
            "summary": tables.summary(scores, earlier),
            "charts": _charts(scored.sizes, words),
            "sections": {
                "Detection": tables.detection(scores),
                "Sizes": tables.sizes(scores),
                "Classes": tables.classes(scores.classification),
            },
            "images": tables.images(scores),
            "legend": _COLOURS,
            "pictures": [_picture(matching, folder / f"{number}.jpg") for number, matching in enumerate(worst)],
        }
        (folder / "content.json").write_bytes(to_json(content))
        for template in (*Path(report.__file__).parent.glob("*.typ"), Path(__file__).with_name("validation.typ")):
            copyfile(template, folder / template.name)
        return typeset(folder / "validation.typ", now)


def _charts(sizes: Sizes, words: Words) -> list[Plot]:
    """The two cumulative curves, and each particle's error against its size."""
    charts = []
    if curves := sizes.curves("feret_min_nm"):
        shares = np.linspace(0.005, 0.995, 199)
        theirs, ours = (curve.quantiles(shares).tolist() for curve in curves)
        layers = [
            Layer("dashed", _THEIRS, "Reference", theirs, (100 * shares).tolist()),
            Layer("solid", _OURS, "Ours", ours, (100 * shares).tolist()),
        ]
        x = axis(f"Minimum Feret diameter ({sizes.unit})", 0, 1.05 * max(theirs + ours), words)
        charts.append(Plot(x, axis("Cumulative share (%)", 0, 100, words), layers))
    diameters, errors = sizes.pairs("ecd_nm")
    if len(diameters):
        step, limit = 1 + len(diameters) // _MOST_DOTS, _LARGEST_ERROR_PCT
        dots = diameters[::step].tolist(), errors[::step].clip(-limit, limit).tolist()
        x = axis(f"Reference's circular diameter ({sizes.unit})", 0, 1.05 * diameters.max(), words)
        y = axis(f"Our error (%, held within ±{limit})", -limit - 1, limit + 1, words)
        charts.append(Plot(x, y, [Layer("dots", f"{_OURS}40", "One particle", *dots)]))
    return charts


def _missed(matching: Matching) -> np.ndarray:
    return matching.usable & (matching.finders < 0)


def _faults(matching: Matching) -> int:
    return int(_missed(matching).sum() + matching.false.sum())


def _picture(matching: Matching, path: Path) -> dict[str, str]:
    micrograph, ours = matching.image.micrograph, [particle.outline for particle in matching.particles]
    picture = cv2.cvtColor(display_pixels(micrograph, _PICTURE_PX), cv2.COLOR_GRAY2RGB)
    zoom = picture.shape[1] / micrograph.pixels.shape[1]
    groups = (
        compress(ours, matching.hits),
        compress(matching.outlines, _missed(matching)),
        compress(ours, matching.false),
    )
    for (name, colour), outlines in zip(_COLOURS.items(), groups, strict=True):
        rings = [np.rint((outline * zoom - 0.5) * 16).astype(np.int32) for outline in outlines]
        cv2.polylines(picture, rings, True, tuple(bytes.fromhex(colour[1:])), 1 + (name != "Found"), cv2.LINE_AA, 4)
    Image.fromarray(picture).save(path, quality=80, subsampling=0)
    counts = f"{_missed(matching).sum()} missed, {matching.false.sum()} false"
    return {"file": path.name, "caption": f"{micrograph.name}: {counts}"}
