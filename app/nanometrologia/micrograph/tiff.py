"""The pages of a TIFF, and which of them are measured."""

import logging
import math
import struct
from itertools import islice
from typing import Any, BinaryIO, cast

import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC

from nanometrologia.micrograph.errors import TRUNCATED, Refusal
from nanometrologia.micrograph.limits import MAX_PAGES, MAX_PIXELS
from nanometrologia.micrograph.page import Page
from nanometrologia.micrograph.pixels import Grey, from_channels, from_palette

# tifffile logs each quirk of a vendor's file. Those that matter become errors or notes here.
logging.getLogger("tifffile").addHandler(logging.NullHandler())

_EXIF_TAG = 34665
_OLYMPUS_TAG = 33560
_MAX_TAG_BYTES = 16_000_000
_MAX_THUMBNAIL_PX = 512
_COLOUR = (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR)
_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG)


class TiffPage(Page):
    def __init__(self, page: tifffile.TiffPage, number: int, first: tifffile.TiffPage) -> None:
        self._page = page
        # A stack keeps its metadata on the first page only.
        self._tags = [page.tags, first.tags] if page.shape == first.shape else [page.tags]
        self.number, self.width, self.height = number, int(page.imagewidth), int(page.imagelength)
        self.file_description = page.parent.pages.first.description
        layout = page.parent.tiff
        self.lost_tags = _number_at(page.parent, page.offset, layout.tagnoformat) > len(page.tags)
        match self.value(282), self.value(296):
            case (int(dots), int(length)), unit if length and unit in (2, 3, None):
                self.dpi = dots / length * (2.54 if unit == 3 else 1)

    def _tag(self, code: int) -> tifffile.TiffTag | None:
        return next((tags[code] for tags in self._tags if code in tags), None)

    def raw(self, code: int) -> bytes:
        if (tag := self._tag(code)) is None:
            return b""
        file = self._page.parent.filehandle
        file.seek(tag.valueoffset)
        return file.read(min(tag.valuebytecount, _MAX_TAG_BYTES))

    def value(self, code: int) -> Any:
        try:
            return None if (tag := self._tag(code)) is None else tag.value
        except Exception:  # tifffile parses vendors' binary blocks on demand, and fails on bad ones in many ways
            self.lost_tags = True
            return None

    def exif(self, name: str) -> Any:
        directory = self.value(_EXIF_TAG)
        return directory.get(name) if isinstance(directory, dict) else None

    def decode(self) -> Grey:
        page = self._page
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # [plane, row, col, sample]
        channels = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)
        if page.photometric == PHOTOMETRIC.PALETTE and (palette := _palette(page)) is not None:
            return from_palette(channels[..., 0], palette)
        if page.photometric == PHOTOMETRIC.MINISWHITE:
            signal = channels[..., 0]
            signal[...] = -signal if signal.dtype.kind == "f" else ~signal
            if signal.dtype.kind == "u":
                signal &= 2**page.bitspersample - 1
        if page.photometric == PHOTOMETRIC.YCBCR and page.compression not in _JPEG:
            channels = channels[..., :1]  # only the JPEG decoder converts to RGB
        if page.photometric not in _COLOUR and channels.shape[-1] == 2 and not any(page.extrasamples):
            channels = channels[..., :1]  # the second sample is not an alpha channel
        return from_channels(channels)


def tiff_pages(file: BinaryIO, size: int) -> tuple[list[Page], int]:
    """The pages to measure, and how many the file has in all."""
    tiff = tifffile.TiffFile(file, name="image.tif", is_ome=False, is_lsm=False, is_ndpi=False, is_scanimage=False)
    pages = cast(list[tifffile.TiffPage], list(islice(tiff.pages, MAX_PAGES + 1)))
    if len(pages) > MAX_PAGES:
        raise Refusal(f"has more than {MAX_PAGES:,} pages, which is the limit. Save it in parts.")
    if not pages or _number_at(tiff, cast(int, tiff.pages.next_page_offset), tiff.tiff.offsetformat) >= size:
        raise Refusal(TRUNCATED)
    measured = _without_previews(pages)
    for page in measured:
        _check_layout(page, size)
    return [TiffPage(page, page.index + 1, measured[0]) for page in measured], len(pages)


def _without_previews(pages: list[tifffile.TiffPage]) -> list[tifffile.TiffPage]:
    # Olympus puts an 8-bit copy for ordinary viewers in front of the calibrated image.
    pages = pages[next((i for i, page in enumerate(pages) if _OLYMPUS_TAG in page.tags), 0) :]
    largest = max(pages, key=_longer_side)
    thumbnail_px = min(_MAX_THUMBNAIL_PX, _longer_side(largest) / 2)
    kept = [page for page in pages if not (page.is_reduced or page.is_mask or _longer_side(page) <= thumbnail_px)]
    return kept or [largest]


def _longer_side(page: tifffile.TiffPage) -> int:
    return max(page.imagewidth, page.imagelength)


def _check_layout(page: tifffile.TiffPage, size: int) -> None:
    known = page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.PALETTE, *_COLOUR)
    if not known or page.dtype is None or page.dtype.kind not in "buif" or page.samplesperpixel > 4:
        raise Refusal("has pixels that are neither grey, palette nor RGB values. Save it as a greyscale TIFF.")
    if page.imagedepth > 1:
        raise Refusal("holds a volume in one page. Save its slices as pages or as files.")
    if page.tilewidth * page.tilelength * page.tiledepth > MAX_PIXELS:
        raise Refusal("is damaged: its tiles are larger than any image that can be read.")
    if page.imagewidth * page.imagelength > MAX_PIXELS:
        return  # refused for its size, which says more than that its data is missing
    offsets, counts = page.dataoffsets, page.databytecounts
    if page.is_contiguous:  # some instruments overstate the last strip's length
        ends = [offsets[0] + page.nbytes]
    else:
        ends = [offset + count for offset, count in zip(offsets, counts, strict=False)]
        # tifffile would fill missing strips with black.
        if len(ends) < math.prod(page.chunked) or 0 in offsets or 0 in counts:
            raise Refusal("is damaged: part of its image is missing. Copy it from the instrument again.")
    if max(ends) > size:
        raise Refusal(TRUNCATED)


def _palette(page: tifffile.TiffPage) -> np.ndarray | None:
    """[index, rgb], or None when the table does not cover the indices, which are then grey levels."""
    table = page.colormap
    if table is None or table.shape != (3, 2**page.bitspersample):
        return None
    if page.bitspersample > 8:
        return table.T
    return (table.T >> 8 if table.max() > 255 else table.T).astype(np.uint8)


def _number_at(tiff: tifffile.TiffFile, offset: int, layout: str) -> int:
    tiff.filehandle.seek(offset)
    length = struct.calcsize(layout)
    return struct.unpack(layout, tiff.filehandle.read(length).ljust(length, b"\0"))[0]
