"""Finds a folder's images and their annotations."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.exports.names import stem
from nanometrologia.measuring.files import Intake, distinct_names, read_pages
from nanometrologia.measuring.imports import Imports
from nanometrologia.measuring.options import AnyPath
from nanometrologia.micrograph import Micrograph
from nanometrologia.particles import CLASSES, ParticleClass
from nanometrologia.validation.labelled import LabelledImage
from nanometrologia.validation.seams import read_seamed

_USUAL_NAMES = ("annotations.json", "annotations.xml", "truth.json", "labels", "rois", "masks")
_FAULTS_SHOWN = 5


class NotLabelled(NanoMetrologIAError):
    """A folder cannot be read as images with reference outlines."""


def read_labelled(folder: AnyPath, annotations: AnyPath | None = None) -> list[LabelledImage]:
    """The images in `folder`/images, or else in `folder`, in name order.

    `annotations` is a file or folder as for `measure --outlines`, and by default is looked for in `folder`. A score
    on some of the images would pass for a score on all, so one that cannot be used stops the reading. A copy of
    another file counts once.
    """
    folder, intake, images = Path(folder).expanduser(), Intake(warn=lambda _: None), []
    files = intake.image_files([folder / "images" if (folder / "images").is_dir() else folder])
    label: Callable[[Micrograph], LabelledImage]
    if annotations is None and (folder / "masks").is_dir() and (folder / "classes").is_dir():
        label = partial(_from_seams, folder)
    else:
        imports = Imports(Path(annotations).expanduser() if annotations else _annotations_in(folder), files)
        label, files = partial(_from_imports, imports), imports.images
    for path, name in zip(files, distinct_names(files), strict=True):
        try:
            for micrograph in read_pages(path, name):
                if not intake.is_repeat(micrograph):
                    intake.accept(micrograph)
                    images.append(label(micrograph))
        except NanoMetrologIAError as error:
            intake.refuse(name, str(error))
    if faults := list(dict.fromkeys(intake.refused)):
        more = [f"And {len(faults) - _FAULTS_SHOWN} more."] * (len(faults) > _FAULTS_SHOWN)
        raise NotLabelled("\n  ".join([f"Mend or remove these files of {folder}.", *faults[:_FAULTS_SHOWN], *more]))
    if not any(len(image.outlines) for image in images):
        raise NotLabelled(f"No image of {folder} has an outline. Boxes, lines and points do not count.")
    return images


def _annotations_in(folder: Path) -> Path:
    """Without a file or subfolder of their own, they lie beside the images."""
    found = [folder / name for name in _USUAL_NAMES if (folder / name).exists()]
    found = found or sorted([*folder.glob("*.json"), *folder.glob("annotations/*.json")])
    if len(found) > 1:
        names = ", ".join(path.name for path in found[:_FAULTS_SHOWN])
        raise NotLabelled(f"{folder} has several sets of annotations ({names}). Name one with --annotations.")
    return found[0] if found else folder / "images" if (folder / "images").is_dir() else folder


def _from_seams(folder: Path, micrograph: Micrograph) -> LabelledImage:
    name = f"{stem(micrograph.name)}.png"
    return read_seamed(micrograph, folder / "masks" / name, folder / "classes" / name)


def _from_imports(imports: Imports, micrograph: Micrograph) -> LabelledImage:
    height, width = micrograph.pixels.shape
    outlines = imports.file_of(micrograph).labelled(micrograph.name, (height, width))
    return LabelledImage(micrograph, outlines.found, [_class_called(label) for label in outlines.labels])


def _class_called(label: str) -> ParticleClass | None:
    """A label such as "masked", "Touch complete" or, for one of our ROIs, "0012-masked"."""
    name = re.sub(r"[ -]", "_", label.lower().lstrip("0123456789-").strip())
    return next((known for known in CLASSES if known == name), None)
