"""Outlines from ImageJ, Cellpose and CVAT. Files are read in memory: nothing is unpacked to disk or unpickled."""

import io
import zipfile
from pathlib import PurePosixPath, PureWindowsPath

import numpy as np

from nanometrologia.exports.importing import formats
from nanometrologia.exports.importing.shapes import (
    MAX_IMPORT_BYTES,
    MAX_OUTLINES,
    OutlineImportError,
    Outlines,
    Refusal,
)

_READERS = {
    ".roi": formats.read_roi,
    ".json": formats.read_coco,
    ".xml": formats.read_cvat,
    ".txt": formats.read_cellpose_text,
    ".tif": formats.read_label_tiff,
    ".tiff": formats.read_label_tiff,
    ".png": formats.read_label_png,
}
IMPORT_SUFFIXES = (".zip", *_READERS)


def read_outlines(data: bytes, file_name: str, *, image_name: str, shape: tuple[int, int]) -> list[np.ndarray]:
    """The outlines that a file holds for one image of `shape` (height, width), as simple rings inside that image."""
    outlines, suffix = Outlines(shape), _suffix(file_name)
    try:
        if suffix == ".npy":
            raise Refusal(
                "Cellpose's _seg.npy is a pickle, which can run code when it is opened. "
                "In Cellpose, save the masks as PNG or TIFF and import that"
            )
        if suffix not in IMPORT_SUFFIXES:
            raise Refusal(f"outlines are read from {', '.join(IMPORT_SUFFIXES)} files")
        _check_bytes(len(data))
        if suffix == ".zip":
            _read_zip(data, outlines, image_name)
        else:
            _READERS[suffix](data, outlines, image_name)
        if not outlines.found:
            raise Refusal(f"it has no outline for {image_name}. Boxes, lines and points do not count")
    except Refusal as refusal:
        raise OutlineImportError(f"{file_name} was not imported: {refusal}.") from None
    except Exception as error:  # each decoder has its own ways to fail on a damaged file
        raise OutlineImportError(
            f"{file_name} was not imported: it is damaged, or not a {suffix} file of outlines. Export it again."
        ) from error
    return outlines.found


def _read_zip(data: bytes, outlines: Outlines, image_name: str) -> None:
    """ImageJ's RoiSet, or CVAT's download with its one file of annotations."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = []
        for member in archive.infolist():
            path = PureWindowsPath(member.filename)  # which knows both separators, and drives
            if path.anchor or ".." in path.parts:
                raise Refusal(f"the path {member.filename} leads out of the archive")
            if not path.name.startswith("._"):  # macOS adds one such file for each real one
                members.append(member)
        chosen = [member for member in members if _suffix(member.filename) == ".roi"]
        if len(chosen) > MAX_OUTLINES:
            raise Refusal(f"it has more than the limit of {MAX_OUTLINES:,} outlines for one image")
        if not chosen:
            chosen = [member for member in members if _suffix(member.filename) in (".json", ".xml")]
            if len(chosen) != 1:
                raise Refusal(
                    "it holds neither ROIs nor one file of annotations. Unpack it and import this image's file"
                )
        _check_bytes(sum(member.file_size for member in chosen))
        for member in chosen:
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack unbounded
                raise Refusal("it is not an ordinary zip file. Pack it again with the usual (deflate) compression")
            with archive.open(member) as stream:
                _READERS[_suffix(member.filename)](stream.read(member.file_size), outlines, image_name)


def _check_bytes(size: int) -> None:
    if size > MAX_IMPORT_BYTES:
        raise Refusal(f"it holds more than the limit of {MAX_IMPORT_BYTES >> 20} MiB. Export fewer images at a time")


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()
