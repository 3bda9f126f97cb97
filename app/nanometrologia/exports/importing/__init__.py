"""Outlines from ImageJ, Cellpose and CVAT. Files are read in memory: nothing is unpacked to disk or unpickled."""

import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePosixPath, PureWindowsPath
from xml.etree import ElementTree

import numpy as np

from nanometrologia.exports.importing.labels import read_label_png, read_label_tiff
from nanometrologia.exports.importing.listings import Entry, Listing, read_coco, read_cvat
from nanometrologia.exports.importing.selections import read_cellpose_text, read_rois
from nanometrologia.exports.importing.shapes import (
    MAX_IMPORT_BYTES,
    OutlineImportError,
    Outlines,
    Refusal,
    check_count,
)

_LISTINGS = {".json": read_coco, ".xml": read_cvat}
_OF_ONE_IMAGE = {".txt": read_cellpose_text, ".tif": read_label_tiff, ".tiff": read_label_tiff, ".png": read_label_png}
IMPORT_SUFFIXES = (".zip", ".roi", *_LISTINGS, *_OF_ONE_IMAGE)


class OutlineFile:
    """A file of outlines, parsed once however many images it serves."""

    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        self._served: dict[Entry, str] = {}
        with self._refusing():
            self._content = _parse(data, name)

    @property
    def names_its_images(self) -> bool:
        return isinstance(self._content, Listing)

    def outlines(self, image_name: str, shape: tuple[int, int]) -> list[np.ndarray]:
        """Those of one image of `shape` (height, width), as simple rings inside that image."""
        found = self.labelled(image_name, shape).found
        with self._refusing():
            if not found:
                raise Refusal(f"it has no outline for {image_name}. Boxes, lines and points do not count")
        return found

    def labelled(self, image_name: str, shape: tuple[int, int]) -> Outlines:
        """The same with their labels, and there may be none."""
        outlines = Outlines(shape)
        with self._refusing():
            entry = self._content.entry_for(image_name) if isinstance(self._content, Listing) else self._content
            if (first := self._served.setdefault(entry, image_name)) != image_name:
                raise Refusal(f"the same outlines would serve both {first} and {image_name}")
            entry.add_to(outlines)
        return outlines

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            raise OutlineImportError(f"{self.name} was not imported: {refusal}.") from None
        except KeyError as error:
            raise OutlineImportError(
                f"{self.name} was not imported: an entry lacks {error}. Export it again."
            ) from None
        except Exception as error:  # each decoder has its own ways to fail on a damaged file
            has_place = isinstance(error, json.JSONDecodeError | ElementTree.ParseError | UnicodeDecodeError)
            cause = f" ({error})" if has_place else ""
            raise OutlineImportError(
                f"{self.name} was not imported: it is damaged, or not a {_suffix(self.name)} file of outlines{cause}. "
                "Export it again."
            ) from error


def read_outlines(data: bytes, file_name: str, *, image_name: str, shape: tuple[int, int]) -> list[np.ndarray]:
    return OutlineFile(data, file_name).outlines(image_name, shape)


def _parse(data: bytes, name: str) -> Listing | Entry:
    suffix = _suffix(name)
    if suffix == ".npy":
        raise Refusal(
            "Cellpose's _seg.npy is a pickle, which can run code when it is opened. "
            "In Cellpose, save the masks as PNG or TIFF and import that"
        )
    if suffix not in IMPORT_SUFFIXES:
        raise Refusal(f"outlines are read from {', '.join(IMPORT_SUFFIXES)} files")
    _check_bytes(len(data))
    suffix, files = _unpack(data) if suffix == ".zip" else (suffix, [data])
    if suffix in _LISTINGS:
        return _LISTINGS[suffix](files[0])
    return Entry(name, partial(read_rois, files) if suffix == ".roi" else partial(_OF_ONE_IMAGE[suffix], data))


def _unpack(data: bytes) -> tuple[str, list[bytes]]:
    """The suffix and contents of the ROIs of an ImageJ RoiSet, or of the one file of annotations of a CVAT download."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = []
        for member in archive.infolist():
            path = PureWindowsPath(member.filename)  # which knows both separators, and drives
            if path.anchor or ".." in path.parts:
                raise Refusal(f"the path {member.filename} leads out of the archive")
            if not path.name.startswith("._"):  # macOS adds one such file for each real one
                members.append(member)
        chosen = [member for member in members if _suffix(member.filename) == ".roi"]
        if not chosen:
            chosen = [member for member in members if _suffix(member.filename) in _LISTINGS]
            if len(chosen) != 1:
                raise Refusal("it holds neither ROIs nor one file of annotations. Unpack it and import its files")
        check_count(len(chosen))
        _check_bytes(sum(member.file_size for member in chosen))
        files = []
        for member in chosen:
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack unbounded
                raise Refusal("it is not an ordinary zip file. Pack it again with the usual (deflate) compression")
            with archive.open(member) as stream:
                files.append(stream.read(member.file_size))
    return _suffix(chosen[0].filename), files


def _check_bytes(size: int) -> None:
    if size > MAX_IMPORT_BYTES:
        raise Refusal(f"it holds more than the limit of {MAX_IMPORT_BYTES >> 20} MiB. Export fewer images at a time")


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()
