"""The scale, data bar and imaging conditions that a file states, and whether to believe them.

Each vendor's `read` takes a page and the text of its side files, and yields a `Statement` for each block of its own
metadata that it finds.
"""

import math
from dataclasses import dataclass

from nanometrologia.micrograph.corrections import check_scale
from nanometrologia.micrograph.errors import InvalidCorrection
from nanometrologia.micrograph.model import INSTRUMENT_FIELDS, Scale
from nanometrologia.micrograph.page import Page
from nanometrologia.micrograph.vendors import (
    atlas,
    fei,
    gatan,
    hitachi,
    imagej,
    jeol,
    olympus,
    ome,
    phenom,
    philips,
    tescan,
    tvips,
    zeiss,
)
from nanometrologia.micrograph.vendors.statement import Statement

_VENDORS = (zeiss, atlas, fei, philips, phenom, tescan, jeol, hitachi, olympus, gatan, tvips, ome, imagej)
_AGREEMENT = 0.01
_MIN_SAMPLE_SHARE = 0.5


@dataclass(frozen=True)
class Metadata:
    scale: Scale | None
    doubt: str | None
    sample_rows: int | None
    usual_bar_row: int | None
    instrument: dict[str, str]


def read_metadata(page: Page, side_texts: dict[str, str]) -> Metadata:
    statements: list[Statement] = [found for vendor in _VENDORS for found in vendor.read(page, side_texts)]
    scale, doubt = _agreed_scale(statements, page)
    if side_texts and not statements:
        doubt = f"{' and '.join(side_texts)} cannot be read as a JEOL, Hitachi or Tescan side file."
    # Rows counted in an image of another size say nothing about this one.
    current = [statement for statement in statements if not _is_resized(statement, page)]
    rows = (round(statement.sample_rows) for statement in current if statement.sample_rows)
    known = {key: text for statement in reversed(statements) for key, text in statement.instrument.items()}
    return Metadata(
        scale=scale,
        doubt=doubt,
        sample_rows=next((count for count in rows if _MIN_SAMPLE_SHARE <= count / page.height < 1), None),
        usual_bar_row=next((statement.usual_bar_row for statement in current if statement.usual_bar_row), None),
        instrument={key: known[key] for key in INSTRUMENT_FIELDS if key in known},
    )


def _agreed_scale(statements: list[Statement], page: Page) -> tuple[Scale | None, str | None]:
    verdicts = [_scale_or_doubt(statement, page) for statement in statements]
    scales = [verdict for verdict in verdicts if isinstance(verdict, Scale)]
    doubts = [verdict for verdict in verdicts if isinstance(verdict, str)]
    if not scales:
        if page.lost_tags:
            doubts.append("Part of its metadata is missing, so the file is truncated or damaged.")
        return None, next(iter(doubts), None)
    first = scales[0]
    for other in scales[1:]:
        if not math.isclose(first.x_nm, other.x_nm, rel_tol=_AGREEMENT):
            return (
                None,
                f"It is {first.x_nm:.5g} nm by the {first.source} but {other.x_nm:.5g} nm by the {other.source}.",
            )
    return first, None


def _scale_or_doubt(statement: Statement, page: Page) -> Scale | str:
    if statement.doubt:
        return statement.doubt
    if statement.x_nm is None:
        return f"The {statement.source} gives none that can be read."
    if _is_resized(statement, page):
        return (
            f"The {statement.source} is for an image {statement.width:.0f} pixels wide, but this one is "
            f"{page.width}, so it was resized, cropped or turned. Unless it was resized, the pixel size is still "
            f"{statement.x_nm:.5g} nm."
        )
    scale = Scale(statement.x_nm, statement.y_nm or statement.x_nm, statement.source)
    try:
        check_scale(scale)
    except InvalidCorrection as error:
        return f"The {statement.source} cannot be right. {error}"
    return scale


def _is_resized(statement: Statement, page: Page) -> bool:
    return statement.width is not None and round(statement.width) != page.width
