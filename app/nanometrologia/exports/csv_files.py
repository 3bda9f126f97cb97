"""Tables as CSV, with every digit. Unknown is an empty cell."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from pydantic_core import to_json

from nanometrologia.exports.sample import MeasuredSample
from nanometrologia.metrology import Chart

Columns = Mapping[str, np.ndarray | Sequence[Any]]

_BLOCK_ROWS = 5000
_FORMULA = re.compile(r"\s*[=+\-@]")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def particles_csv(sample: MeasuredSample, *, decimal_comma: bool = False) -> bytes:
    """With `decimal_comma`, in the form that French and German Excel opens: semicolons, and a byte-order mark."""
    return _csv(sample.result.particle_columns, decimal_comma)


def chart_csv(chart: Chart, *, decimal_comma: bool = False) -> bytes:
    """The numbers behind a chart. The last column says of which measurand, and so in which unit, they are."""
    columns = {name: values for name, values in chart.columns.items() if name != "image_key"}
    return _csv({**columns, "measurand": [chart.measurand] * len(chart.rows())}, decimal_comma)


def blocks(columns: Columns) -> Iterator[list[list[Any]]]:
    """The columns as lists, a few thousand rows at a time."""
    for start in range(0, len(next(iter(columns.values()))), _BLOCK_ROWS):
        parts = (values[start : start + _BLOCK_ROWS] for values in columns.values())
        yield [part.tolist() if isinstance(part, np.ndarray) else list(part) for part in parts]


def joined_numbers(items: list[Any]) -> str:
    """With commas between. pydantic's encoder formats them several times faster than Python does."""
    return to_json(items, inf_nan_mode="null").decode()[1:-1].replace("null", "")


def _csv(columns: Columns, decimal_comma: bool) -> bytes:
    separator, text = ";" if decimal_comma else ",", cache(_text)

    def cells(items: list[Any]) -> list[str]:
        if isinstance(items[0], str):
            return [text(item) for item in items]
        numbers = joined_numbers(items)
        return numbers.replace(",", ";").replace(".", ",").split(";") if decimal_comma else numbers.split(",")

    parts = [(separator.join(columns) + "\r\n").encode("utf-8-sig" if decimal_comma else "utf-8")]
    for block in blocks(columns):
        rows = zip(*map(cells, block), strict=True)
        parts.append(("\r\n".join(map(separator.join, rows)) + "\r\n").encode())
    return b"".join(parts)


def _text(text: str) -> str:
    """A spreadsheet would run a cell such as "=1+1", even in quotes. After an apostrophe it stays text."""
    if _FORMULA.match(text):
        text = "'" + text
    # Both separators are quoted, since a spreadsheet splits on its own locale's.
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
