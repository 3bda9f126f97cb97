"""The text files that JEOL, Hitachi and Tescan instruments save beside an image."""

import json
import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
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
    return folded(side_name) in map(folded, side_file_names(image_name))


def side_files_among(files: Iterable[Path], images: Iterable[Path]) -> dict[Path, list[Path]]:
    """For each image, those of the files that lie beside it and belong to it."""
    by_name = defaultdict(list)
    for file in files:
        by_name[file.parent, folded(file.name)].append(file)
    return {
        image: [file for name in side_file_names(image.name) for file in by_name[image.parent, folded(name)]]
        for image in images
    }


def split_side_files(files: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """The images, and the side files that belong to none. A shell's * brings the others, which the readers find."""
    files = list(files)
    images = [file for file in files if file.suffix.lower() not in SIDE_SUFFIXES]
    placed = set(images).union(*side_files_among(files, images).values())
    return images, [file for file in files if file not in placed]


def find_side_files(folder: Path, image_name: str) -> dict[str, bytes]:
    found = {}
    names = set(map(folded, side_file_names(image_name)))
    for name in os.listdir(folder):  # noqa: PTH208 (a Path for each of thousands of files would outlast the decoding)
        if folded(name) in names and (path := folder / name).is_file():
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


def folded(name: str) -> str:
    """For comparing names: copying between systems changes their case and the form of their accents."""
    return unicodedata.normalize("NFC", name).casefold()
