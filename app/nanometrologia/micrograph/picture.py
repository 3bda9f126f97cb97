"""PNG, JPEG and BMP files, which hold one page."""

import mmap
from functools import cached_property
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, ImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from nanometrologia.micrograph.errors import TRUNCATED, Refusal
from nanometrologia.micrograph.limits import MAX_SIDE_FILE_BYTES
from nanometrologia.micrograph.page import Page, check_sizes
from nanometrologia.micrograph.pixels import Grey, from_channels, from_palette

# Opened by class: `Image.open` has a pixel limit below ours, which can only be lifted for the whole process.
FORMATS: dict[bytes, type[ImageFile.ImageFile]] = {
    b"\x89PNG": PngImageFile,
    b"\xff\xd8\xff": JpegImageFile,
    b"BM": BmpImageFile,
}


class Picture(Page):
    number = 1

    def __init__(self, file: BinaryIO, kind: type[ImageFile.ImageFile]) -> None:
        self._file = file
        self._image = kind(file)
        self.width, self.height = self._image.size
        self.dpi = float(self._image.info.get("dpi", (0,))[0]) or None
        check_sizes([self])
        if not self._is_whole():
            raise Refusal(TRUNCATED)

    def _is_whole(self) -> bool:
        header_end = self._file.tell()
        with self._mapped() as data:
            if self._image.format == "BMP":
                return int.from_bytes(data[2:6], "little") <= len(data)
            return data.rfind(b"IEND" if self._image.format == "PNG" else b"\xff\xd9", header_end) >= 0

    def _mapped(self) -> mmap.mmap:
        return mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)

    def embedded(self, start: bytes, end: bytes) -> bytes:
        with self._mapped() as data:
            first = data.find(start, 0)
            last = data.find(end, first, first + MAX_SIDE_FILE_BYTES) if first >= 0 else -1
            return data[first : last + len(end)] if last >= 0 else b""

    @cached_property
    def _tags(self) -> dict[int, Any]:
        exif = Image.Exif()
        try:
            exif.load(self._image.info.get("exif", b""))
            return {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
        except Exception:  # Pillow fails on a bad EXIF block in many ways, and the pixels are still good
            self.lost_tags = True
            return {}

    def raw(self, code: int) -> bytes:
        value = self.value(code)
        return value if isinstance(value, bytes) else b""

    def value(self, code: int) -> Any:
        return self._tags.get(code)

    def exif(self, name: str) -> Any:
        return self.value(ExifTags.Base[name])

    def decode(self) -> Grey:
        image: Image.Image = self._image
        if image.mode == "P":
            palette = np.zeros((256, 3), np.uint8)
            colours = np.reshape(image.getpalette() or [], (-1, 3))
            palette[: len(colours)] = colours
            return from_palette(np.asarray(image), palette)
        if image.format == "PNG" and image.mode in ("RGB", "RGBA"):  # Pillow would keep only 8 of 16 bits
            self._file.seek(0)
            return from_channels(imagecodecs.png_decode(self._file.read()))
        return from_channels(np.atleast_3d(np.array(image.convert("RGB") if image.mode == "CMYK" else image)))
