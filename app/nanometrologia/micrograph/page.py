"""One image in an open file, before it is decoded."""

from abc import ABC, abstractmethod
from typing import Any

from nanometrologia.micrograph.errors import Refusal
from nanometrologia.micrograph.limits import MAX_PIXELS, MIN_SIDE_PX
from nanometrologia.micrograph.pixels import Grey


class Page(ABC):
    number: int
    """Counted from 1."""
    width: int
    height: int
    dpi: float | None = None
    """The print resolution. Never a scale by itself."""
    file_description: str = ""
    """The description on the file's first page, which may speak for all."""
    lost_tags: bool = False
    """Some of the metadata lies past the end of the file or is malformed."""

    @abstractmethod
    def raw(self, code: int) -> bytes:
        """The bytes of a TIFF or EXIF tag; empty when there is no such tag."""

    @abstractmethod
    def value(self, code: int) -> Any:
        """The decoded value of a tag; None when it is absent or cannot be decoded."""

    @abstractmethod
    def exif(self, name: str) -> Any:
        """The value of a tag in the EXIF directory, or None."""

    def embedded(self, start: bytes, end: bytes) -> bytes:
        """The block between these marks, inclusive, in a format that has no tag for it; or nothing."""
        return b""

    @abstractmethod
    def decode(self) -> Grey: ...


def check_sizes(pages: list[Page]) -> None:
    for page in pages:
        if min(page.width, page.height) < MIN_SIDE_PX:
            raise Refusal(f"is only {page.width} × {page.height} pixels, too small to hold a particle.")
    if (count := sum(page.width * page.height for page in pages)) > MAX_PIXELS:
        raise Refusal(f"has {count / 1e6:,.0f} megapixels; the limit is {MAX_PIXELS / 1e6:.0f}. Save it in parts.")
