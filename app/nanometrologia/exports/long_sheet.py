"""Adds a long table to a finished workbook, a column at a time. Cell by cell, XlsxWriter takes four times as long."""

import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from functools import cache
from xml.sax.saxutils import escape

import numpy as np
from xlsxwriter.utility import xl_rowcol_to_cell

from nanometrologia.exports.csv_files import blocks, joined_numbers

_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")  # Excel spells these _xHHHH_


def with_rows(workbook: bytes, sheet_number: int, columns: Mapping[str, np.ndarray]) -> bytes:
    """The workbook with the columns' rows below the header, which is all that the sheet (counted from 1) holds."""
    out = io.BytesIO()
    corner = xl_rowcol_to_cell(len(next(iter(columns.values()))), len(columns) - 1)
    with (
        zipfile.ZipFile(io.BytesIO(workbook)) as source,
        zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for name in source.namelist():
            with target.open(name, "w") as part:
                content = source.read(name)
                if name == f"xl/worksheets/sheet{sheet_number}.xml":
                    head, end, tail = content.partition(b"</sheetData>")
                    part.write(re.sub(rb'<dimension ref="[^"]*"', f'<dimension ref="A1:{corner}"'.encode(), head))
                    part.writelines(_rows(columns))
                    content = end + tail
                part.write(content)
    return out.getvalue()


def _rows(columns: Mapping[str, np.ndarray]) -> Iterator[bytes]:
    text = cache(_text_cell)

    def cells(items: list) -> list[str]:
        if isinstance(items[0], str):
            return [text(item) for item in items]
        if isinstance(items[0], bool):
            return [f'<c t="b"><v>{item:d}</v></c>' for item in items]
        return [f"<c><v>{number}</v></c>" if number else "<c/>" for number in joined_numbers(items).split(",")]

    first = 2
    for block in blocks(columns):
        rows = enumerate(zip(*map(cells, block), strict=True), first)
        yield "".join(f'<row r="{number}">{"".join(row)}</row>' for number, row in rows).encode()
        first += len(block[0])


def _text_cell(text: str) -> str:
    text = _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text))
    return f'<c t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
