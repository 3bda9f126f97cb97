"""Gathers the report's content and has Typst lay it out. Users' text reaches the template as JSON, never as markup."""

import io
import shutil
import tempfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from PIL import Image
from pydantic_core import to_json

from nanometrologia.exports.ahead import ahead
from nanometrologia.exports.overlay import CLASS_COLOURS, ScaleBar, draw_outlines
from nanometrologia.exports.report import charts
from nanometrologia.exports.report.letterhead import Laboratory
from nanometrologia.exports.report.records import Records
from nanometrologia.exports.report.results import Results
from nanometrologia.exports.report.typesetting import typeset
from nanometrologia.exports.report.words import Language, Words
from nanometrologia.exports.sample import MeasuredImage, MeasuredSample
from nanometrologia.metrology import LABELS, Measurand, Verdict
from nanometrologia.micrograph import Micrograph

_MAIN_SIZES: tuple[Measurand, ...] = ("feret_min_nm", "ecd_nm")
_FULL_WIDTH_UP_TO = 2  # images; more are set in two columns
_MOST_PICTURES = 60  # Typst holds each one decoded, so memory would otherwise grow with the sample


def report_pdf(sample: MeasuredSample, *, language: Language = "en", laboratory: Laboratory | None = None) -> bytes:
    """Every page says "draft" unless the sample has an approval."""
    return report_pdfs(sample, [language], laboratory)[language]


def report_pdfs(
    sample: MeasuredSample, languages: Iterable[Language], laboratory: Laboratory | None = None
) -> dict[Language, bytes]:
    """The pictures take most of the time, and are drawn once for all the languages."""
    laboratory, reports = laboratory or Laboratory(), {}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        if laboratory.logo:
            shutil.copyfile(laboratory.logo, folder / "logo")
        for template in Path(__file__).parent.glob("*.typ"):
            shutil.copyfile(template, folder / template.name)
        pictured = _draw_pictures(sample, folder)
        for words in map(Words, languages):
            content = {
                **_content(sample, words),
                **_gallery(sample, words, pictured),
                "laboratory": laboratory.name,
                "has_logo": laboratory.logo is not None,
            }
            (folder / "content.json").write_bytes(to_json(content))
            reports[words.language] = typeset(folder / "report.typ", sample.created_at)
    return reports


def _content(sample: MeasuredSample, words: Words) -> dict[str, Any]:
    summary = sample.result.summary
    results, records = Results(summary, words), Records(sample, words)
    edit_sentences, edit_counts = records.edits()
    has_result = summary.status == "ok"

    def verdict(verdict: Verdict) -> dict[str, Any]:
        sentences = {name: words.message(getattr(verdict, name)) for name in ("title", "rule", "conclusion")}
        return {**sentences, "reasons": [words.message(reason) for reason in verdict.reasons]}

    return {
        "language": words.language,
        "words": words.section("page"),
        "name": sample.name,
        "notes": sample.notes,
        "revision": sample.approval and words("record.revision", revision=sample.approval.revision),
        "has_result": has_result,
        "distribution": charts.distribution(sample, words) if has_result else [],
        "medians": charts.medians(sample, words) if len(sample.images) > 1 else [],
        "identity": records.identity(),
        "counted": results.counted(),
        "headline": results.headline(),
        "main_verdict": verdict(summary.headline.verdict),
        "verdicts": [verdict(one) for one in summary.verdicts],
        "alerts": records.alerts(),
        "gaps": records.gaps(),
        "sizes": results.statistics(_MAIN_SIZES),
        "others": results.other_statistics(name for name in LABELS if name not in _MAIN_SIZES),
        "budget": results.budget(),
        "precision": summary.precision and words.message(summary.precision.message),
        "rules": results.rules(),
        "tally": results.tally(),
        "fits": results.fits(),
        "instrument": records.instrument(),
        "images": records.images(),
        "edit_sentences": edit_sentences,
        "edit_counts": edit_counts,
        "caveats": records.caveats(),
        "definitions": list(words.section("definitions").values()),
        "sources": [(words(f"terms.{term}"), text) for term, text in words.section("term_sources").items()],
        "method": records.method(),
        "provenance": records.provenance(),
        "model_checksums": [pack.checksum for pack in summary.provenance.models],
        "checksums": [(image.name, image.checksum) for image in sample.images_by_name],
    }


def _columns(sample: MeasuredSample) -> int:
    return 1 if len(sample.images) <= _FULL_WIDTH_UP_TO else 2


def _draw_pictures(sample: MeasuredSample, folder: Path) -> dict[int, MeasuredImage]:
    """The images that are shown, by their number in the report, which names their files."""
    images, max_side = sample.images_by_name, 1800 // _columns(sample)
    count = min(len(images), _MOST_PICTURES)
    shown = {place + 1: images[place] for place in (step * len(images) // count for step in range(count))}
    drawn = ahead(partial(_jpeg, sample, image, image.micrograph(), max_side) for image in shown.values())
    for number, jpeg in zip(shown, drawn, strict=True):
        (folder / f"{number}.jpg").write_bytes(jpeg.result())
    return shown


def _gallery(sample: MeasuredSample, words: Words, shown: dict[int, MeasuredImage]) -> dict[str, Any]:
    records, count, total = Records(sample, words), len(shown), len(sample.images)
    pictures = [
        {
            "file": f"{number}.jpg",
            "caption": f"{number}. {image.name}",
            "mark": (mark := records.mark(image))[:1].upper() + mark[1:],
            **_scale_bar(image),
        }
        for number, image in shown.items()
    ]
    return {
        "picture_columns": _columns(sample),
        "pictures": pictures,
        "legend": [{"label": words(f"classes.{name}"), "colour": colour} for name, colour in CLASS_COLOURS.items()],
        "picture_selection": words("record.some_pictures", shown=count, images=total) if count < total else "",
    }


def _jpeg(sample: MeasuredSample, image: MeasuredImage, micrograph: Micrograph, max_side: int) -> bytes:
    picture = draw_outlines(micrograph, image.particles, sample.as_counted(image).excluded_regions, max_side)
    # Without full-resolution colour, JPEG washes out lines of one pixel.
    Image.fromarray(picture).save(out := io.BytesIO(), "JPEG", quality=72, subsampling=0)
    return out.getvalue()


def _scale_bar(image: MeasuredImage) -> dict[str, Any]:
    width_nm, height_nm = image.width * image.scale.x_nm, image.height * image.scale.y_nm
    bar = ScaleBar.fitting(width_nm)
    return {"aspect": height_nm / width_nm, "bar": bar.length_nm / width_nm, "bar_label": bar.label}
