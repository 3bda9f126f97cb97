"""Large files are written in other processes: in a thread, they would hold the interpreter against every request."""

import shutil
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from pathlib import Path
from typing import Literal

from nanometrologia import exports
from nanometrologia.exports import Language
from nanometrologia.lab import archive, results, samples
from nanometrologia.lab.errors import Unavailable
from nanometrologia.lab.installation import Lab
from nanometrologia.lab.processes import SPAWN, die_with_parent
from nanometrologia.settings import Settings

FileKind = Literal[
    "report.pdf", "workbook.xlsx", "annotations.json", "rois.zip", "labels.zip", "overlays.zip", "archive.zip"
]

_AT_ONCE = 2


class Exporter:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._lock = threading.Lock()
        self._pool = _new_pool()
        self._used = False

    def warm_up(self) -> None:
        """Start a process, so that the first report does not wait for its libraries."""
        if not self._used:
            self._submit(_get_ready, self._lab.settings)

    def _submit(self, function: Callable[..., None], *arguments: object) -> Future[None]:
        with self._lock:
            self._used = True
            try:
                return self._pool.submit(function, *arguments)
            except BrokenProcessPool:
                self._pool = _new_pool()
                return self._pool.submit(function, *arguments)

    def write(self, sample_id: int, kind: FileKind, language: Language = "en") -> Path:
        """The file is alone in its folder, which the caller removes."""
        path = self._lab.originals.scratch_folder() / kind
        try:
            self._submit(_write, self._lab.settings, sample_id, kind, language, path).result()
        except BaseException as error:
            shutil.rmtree(path.parent, ignore_errors=True)
            if isinstance(error, BrokenProcessPool):
                raise Unavailable(f"Writing {kind} was cut short, most likely for lack of memory. Try again.") from None
            raise
        return path

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)


def laboratory_of(settings: Settings) -> "exports.Laboratory":
    return exports.Laboratory(settings.laboratory_name, settings.laboratory_logo)


def _new_pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(_AT_ONCE, SPAWN, die_with_parent)


_lab_of = cache(Lab)


def _get_ready(settings: Settings) -> None:
    _lab_of(settings)


def _write(settings: Settings, sample_id: int, kind: FileKind, language: Language, path: Path) -> None:
    with _lab_of(settings).session() as db, path.open("wb") as out:
        sample = samples.find(db, sample_id)
        if kind == "archive.zip":
            archive.write_archive(db, sample, out)
            return
        measured = results.measured_sample(db, sample, with_outlines=kind != "workbook.xlsx")
        match kind:
            case "report.pdf":
                out.write(exports.report_pdf(measured, language=language, laboratory=laboratory_of(settings)))
            case "workbook.xlsx":
                out.write(exports.workbook_xlsx(measured))
            case "annotations.json":
                out.write(exports.annotations_json(measured))
            case _:
                exports.write_outlines_zip(measured, _OUTLINES[kind], out)


_OUTLINES: dict[FileKind, "exports.OutlineKind"] = {
    "rois.zip": "rois",
    "labels.zip": "labels",
    "overlays.zip": "overlays",
}
