"""Finds each image's outlines, when another program drew them."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from nanometrologia.exports import IMPORT_SUFFIXES, MAX_IMPORT_BYTES, OutlineFile, OutlineImportError
from nanometrologia.exports.names import file_name, stem
from nanometrologia.measuring.errors import InvalidOption, RefusedFile
from nanometrologia.measuring.files import readable
from nanometrologia.micrograph import IMAGE_SUFFIXES, SIDE_SUFFIXES, Micrograph, folded

_ENDINGS = ("_cp_masks", "_cp_outlines", "_masks", "_mask", "_labels", "_rois", "_roiset")
"""What Cellpose, our own exports and people add to an image's name."""


class Imports:
    """One file for the whole sample, or a folder with a file named after each image."""

    def __init__(self, path: Path, images: Sequence[Path]) -> None:
        self._path, self._file = path, None
        self._by_image: dict[str, list[Path]] = defaultdict(list)
        try:
            files = sorted(path.iterdir()) if path.is_dir() else [path]
            if not path.is_dir():
                self._file = _open(path)
        except OSError as error:
            raise InvalidOption(f"The outlines in {path} cannot be opened: {error.strerror}.") from None
        except OutlineImportError as error:
            raise InvalidOption(str(error)) from None
        # Cellpose saves its masks beside the images, where they look like more images.
        given = {image.resolve() for image in images}
        for file in files:
            name, suffix = folded(file_name(readable(file.stem))), file.suffix.lower()
            ending = next((ending for ending in _ENDINGS if name.endswith(ending)), "")
            is_input = suffix in SIDE_SUFFIXES or (suffix in IMAGE_SUFFIXES and file.resolve() in given)
            if self._file or (suffix in IMPORT_SUFFIXES and (ending or not is_input)):
                self._by_image[name.removesuffix(ending)].append(file)
        used = {file.resolve() for files in self._by_image.values() for file in files}
        self.images = [image for image in images if image.resolve() not in used]
        """The given images that are not themselves outlines."""
        if self._file and not self._file.names_its_images and len(self.images) > 1:
            raise InvalidOption(
                f"{path} holds the outlines of one image, and {len(self.images)} are given. "
                "Give a folder with one such file for each, named after it."
            )

    def of(self, micrograph: Micrograph) -> tuple[str, list[np.ndarray]]:
        """The name of the image's file of outlines, and the outlines."""
        file = self.file_of(micrograph)
        height, width = micrograph.pixels.shape
        return file.name, file.outlines(micrograph.name, (height, width))

    def file_of(self, micrograph: Micrograph) -> OutlineFile:
        return self._file or self._named_after(micrograph.name)

    def _named_after(self, image_name: str) -> OutlineFile:
        name = file_name(stem(image_name))
        files = self._by_image.get(folded(name))
        if not files:
            raise RefusedFile(f"{image_name} has no outlines in {self._path}, such as {name}_rois.zip.")
        if len(files) > 1:
            raise RefusedFile(f"{image_name} has outlines in {' and '.join(file.name for file in files)}. Keep one.")
        try:
            return _open(files[0])
        except OSError as error:
            raise RefusedFile(f"{files[0]} cannot be opened: {error.strerror}.") from None


def _open(path: Path) -> OutlineFile:
    with path.open("rb") as file:
        return OutlineFile(file.read(MAX_IMPORT_BYTES + 1), readable(path.name))
