"""The entry points: check a file's header, or read it into micrographs."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from nanometrologia.micrograph.errors import Refusal, UnreadableFile
from nanometrologia.micrograph.layout import find_layout
from nanometrologia.micrograph.limits import MAX_FILE_BYTES
from nanometrologia.micrograph.model import Area, Micrograph
from nanometrologia.micrograph.page import Page, check_sizes
from nanometrologia.micrograph.picture import FORMATS, Picture
from nanometrologia.micrograph.pixels import union
from nanometrologia.micrograph.side_files import find_side_files, side_texts
from nanometrologia.micrograph.tiff import tiff_pages
from nanometrologia.micrograph.vendors import read_metadata

IMAGE_SUFFIXES = (".tif", ".tiff", ".png", ".jpg", ".jpeg", ".bmp")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


class PageSize(NamedTuple):
    page: int
    width: int
    height: int


def check_header(path: Path | str, *, name: str | None = None) -> list[PageSize]:
    """The pages that would be measured. Decodes no pixel."""
    with _opened(Path(path), name or Path(path).name) as file:
        pages, _ = _pages(file)
        return [PageSize(page.number, page.width, page.height) for page in pages]


def read_micrographs(
    path: Path | str,
    *,
    name: str | None = None,
    side_files: Mapping[str, bytes] | None = None,
    page: int | None = None,
    area: Area | None = None,
) -> list[Micrograph]:
    """One micrograph for each measured page. A missing scale is not an error: it is None.

    Parameters
    ----------
    name
        The file's name for people, when it is stored under another. The format is told from the content.
    side_files
        File names and contents, of which those that belong to `name` are used. By default they are looked for
        beside `path`.
    page
        Read only the page with this number.
    area
        The analysed area, when it is known and the pixels are only to be shown. The data bar and lettering are then
        not searched for.
    """
    path = Path(path)
    name = name or path.name
    with _opened(path, name) as file:
        pages, page_count = _pages(file)
        wanted = [each for each in pages if page in (None, each.number)]
        if not wanted:
            raise Refusal(f"has no page {page} to measure.")
        texts = side_texts(find_side_files(path.parent, name) if side_files is None else side_files, name)
        file.seek(0)
        checksum = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
        notes = [_about_pages(pages, page_count)] if page_count > 1 else []
        return [
            _micrograph(each, name if len(pages) == 1 else f"{name} (page {each.number})", checksum, texts, notes, area)
            for each in wanted
        ]


def _micrograph(
    page: Page, name: str, checksum: str, texts: dict[str, str], notes: list[str], area: Area | None
) -> Micrograph:
    metadata = read_metadata(page, texts)
    pixels, hidden = page.decode()
    area, lettering = (area, None) if area else find_layout(pixels, metadata.sample_rows, metadata.usual_bar_row)
    notes = list(notes)
    if lettering is not None:
        notes.append("Lettering or a scale bar lies over the sample. Particles that touch it are not counted.")
    if hidden is not None and hidden[area.slices].any():
        notes.append("Some pixels are blank or drawn in colour. Particles that touch them are not counted.")
    return Micrograph(
        name=name,
        checksum=checksum,
        pixels=pixels,
        area=area,
        scale=metadata.scale,
        overlay=union([lettering, hidden]),
        instrument=metadata.instrument,
        page=page.number,
        notes=tuple(notes),
        doubt=metadata.doubt,
    )


def _about_pages(pages: list[Page], page_count: int) -> str:
    if len(pages) == page_count:
        return f"The file has {page_count} pages, and each is measured as an image of its own."
    numbers = ", ".join(str(page.number) for page in pages)
    measured = f"Page {numbers} is" if len(pages) == 1 else f"Pages {numbers} are"
    return f"The file has {page_count} pages. {measured} measured; the rest are thumbnails or previews."


def _pages(file: BinaryIO) -> tuple[list[Page], int]:
    size = os.fstat(file.fileno()).st_size
    if size == 0:
        raise Refusal("is empty. Copy it from the instrument again.")
    if size > MAX_FILE_BYTES:
        raise Refusal(f"is {size / 1e9:.2f} GB; the limit is {MAX_FILE_BYTES / 1e9:g} GB. Save it in parts.")
    start = file.read(4)
    file.seek(0)
    if start in _TIFF_SIGNATURES:
        pages, page_count = tiff_pages(file, size)
        check_sizes(pages)
        return pages, page_count
    for signature, kind in FORMATS.items():
        if start.startswith(signature):
            return [Picture(file, kind)], 1
    raise Refusal("is not a TIFF, PNG, JPEG or BMP image, whatever its name says. Export it as a TIFF.")


@contextmanager
def _opened(path: Path, name: str) -> Iterator[BinaryIO]:
    """The open file. Whatever goes wrong while it is read becomes an error that names it."""
    try:
        with path.open("rb") as file:
            yield file
    except Refusal as refusal:
        raise UnreadableFile(f"{name} {refusal}") from None
    except MemoryError:
        raise UnreadableFile(f"{name} does not fit in this computer's free memory. Save it in parts.") from None
    except Exception as error:  # the decoders have no common base class for bad data
        if isinstance(error, OSError) and error.filename:
            raise UnreadableFile(f"{name} cannot be opened: {error.strerror}.") from error
        cause = " ".join(str(error).split())[:120] or type(error).__name__
        raise UnreadableFile(f"{name} is damaged or truncated ({cause}). Copy it from the instrument again.") from error
