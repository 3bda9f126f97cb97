"""Runs Typst, with our own fonts alone."""

from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import typst

from nanometrologia.exports.fonts import FONT_FOLDER


def typeset(source: Path, made_at: datetime | None = None) -> bytes:
    """The PDF of a Typst file, which can read nothing outside its own folder."""
    timestamp = made_at and made_at.astimezone(UTC).replace(microsecond=0)  # Typst refuses a finer one
    return typst.compile(source, font_paths=_fonts(), timestamp=timestamp)


@cache
def _fonts() -> typst.Fonts:
    return typst.Fonts(include_system_fonts=False, include_embedded_fonts=False, font_paths=[FONT_FOLDER])
