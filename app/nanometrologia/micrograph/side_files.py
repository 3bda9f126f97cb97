"""The text files that JEOL, Hitachi and Tescan instruments save beside an image."""

import json
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from nanometrologia.micrograph.limits import MAX_SIDE_FILE_BYTES

SIDE_SUFFIXES = (".txt", ".hdr")


def side_file_names(image_name: str) -> tuple[str, ...]:
    """
    >>> side_file_names("a.tif")
    ('a.txt', 'a-tif.hdr', 'a.hdr')
    """
    stem, _, suffix = image_name.rpartition(".")
    return (f"{stem}.txt", f"{stem}-{suffix}.hdr", f"{stem}.hdr") if stem else ()


def is_side_file_of(side_name: str, image_name: str) -> bool:
    """Case and Unicode form are ignored, because copying between systems changes them."""
    return _folded(side_name) in map(_folded, side_file_names(image_name))


def find_side_files(folder: Path, image_name: str) -> dict[str, bytes]:
    found = {}
    names = set(map(_folded, side_file_names(image_name)))
    for path in folder.iterdir():
        if _folded(path.name) in names and path.is_file():
            with path.open("rb") as file:
                found[path.name] = file.read(MAX_SIDE_FILE_BYTES + 1)
    return found


def side_texts(side_files: Mapping[str, bytes], image_name: str) -> dict[str, str]:
    """The text of those files that belong to the image. One too large to be an instrument's is left out."""
    return {
        name: data.decode(json.detect_encoding(data), errors="replace")
        for name, data in sorted(side_files.items())
        if is_side_file_of(name, image_name) and len(data) <= MAX_SIDE_FILE_BYTES
    }


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
