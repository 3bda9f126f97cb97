"""Which files and pages are measured, under what names, and why each of the others is not."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from nanometrologia import exports
from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.measuring.errors import RefusedFile
from nanometrologia.micrograph import IMAGE_SUFFIXES, Area, Micrograph, read_micrographs, split_side_files


@dataclass
class Intake:
    warn: Callable[[str], object]
    left_out: list[tuple[str, str]] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    _first_names: dict[tuple[str, int], str] = field(default_factory=dict)

    def image_files(self, paths: Iterable[Path]) -> list[Path]:
        """Each file once, whether it is named or lies directly in a named folder."""
        found: dict[str, Path] = {}
        for path in paths:
            for file in self._images_in(path) if os.path.isdir(path) else [path]:  # noqa: PTH112 (it never raises)
                found.setdefault(os.path.realpath(file), file)
        images, strays = split_side_files(found.values())
        for side in sorted(strays):
            self.refuse(side.name, f"{side.name} is not an image, nor the side file of an image beside it.")
        return images

    def _images_in(self, folder: Path) -> list[Path]:
        try:
            entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
            subfolders = [entry for entry in entries if entry.is_dir()]
        except OSError as error:
            self.refuse(folder.name, f"The folder {folder} cannot be read: {error.strerror}.")
            return []
        images = [entry for entry in entries if entry.suffix.lower() in IMAGE_SUFFIXES and entry not in subfolders]
        if not images:
            hint = f" Subfolders are not searched: name them, such as {subfolders[0]}." if subfolders else ""
            self.refuse(folder.name, f"The folder {folder} holds no {', '.join(IMAGE_SUFFIXES)} file.{hint}")
        return images

    def has(self, micrograph: Micrograph) -> bool:
        return (micrograph.checksum, micrograph.page) in self._first_names

    def is_repeat(self, micrograph: Micrograph) -> bool:
        if first := self._first_names.get((micrograph.checksum, micrograph.page)):
            self._leave_out(micrograph.name, f"{micrograph.name} is the same file as {first}, and counts once.")
        return first is not None

    def accept(self, micrograph: Micrograph) -> None:
        self._first_names[micrograph.checksum, micrograph.page] = micrograph.name

    def refuse(self, name: str, reason: str) -> None:
        self.refused.append(readable(reason))
        self._leave_out(name, reason)

    def _leave_out(self, name: str, reason: str) -> None:
        self.left_out.append((readable(name), readable(reason)))
        self.warn(readable(reason))


def read_pages(path: Path, name: str) -> list[Micrograph]:
    """The file's pages under its name in the sample."""
    try:
        micrographs = read_micrographs(path)
    except NanoMetrologIAError as error:
        raise RefusedFile(str(error).replace(path.name, name, 1)) from None
    return [replace(page, name=name + page.name.removeprefix(path.name)) for page in micrographs]


class Shelf:
    """Reads images again for the report. It holds one file, so that a stack is decoded once for all its pages."""

    def __init__(self) -> None:
        self._path: Path | None = None
        self._pages: dict[int, Micrograph] = {}

    def take(self, path: Path, page: int, checksum: str, area: Area) -> Micrograph:
        if path != self._path:
            self._path, self._pages = None, {}
            self._pages = {micrograph.page: micrograph for micrograph in read_micrographs(path, area=area)}
            self._path = path
        micrograph = self._pages.get(page)
        if micrograph is None or micrograph.checksum != checksum:
            raise RefusedFile(f"{path} has changed since it was measured. Measure it again.")
        return replace(micrograph, area=area)


def distinct_names(paths: Sequence[Path]) -> list[str]:
    """Each file's name, with as many of its folders as it takes to tell it from a namesake."""
    parts = [Path(os.path.abspath(path)).parts for path in paths]  # noqa: PTH100 (a link keeps its own name)
    names: dict[int, str] = {}
    deepest = max(map(len, parts), default=0)
    for depth in range(1, deepest + 1):
        endings = [readable("/".join(path[-depth:])) for path in parts]
        counts = Counter(endings)
        for index, ending in enumerate(endings):
            if counts[ending] == 1 or depth == deepest:
                names.setdefault(index, ending)
    return exports.unique_names(names[index] for index in range(len(paths)))


def readable(name: str) -> str:
    """A file name may hold bytes that are not text, and macOS keeps accents apart from their letters."""
    return unicodedata.normalize("NFC", name.encode(errors="replace").decode())
