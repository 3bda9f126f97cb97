"""Large files are written in other processes: in a thread, they would hold the interpreter against every request."""

import gc
import shutil
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Literal, get_args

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
        return self._fill_folder(kind, _write, sample_id, kind, language) / kind

    def write_approved(self, sample_id: int, approval: exports.Approval) -> Path:
        """A folder with the files of a frozen revision, which the caller removes."""
        return self._fill_folder("the revision", _write_approved, sample_id, approval)

    def _fill_folder(self, what: str, write: Callable[..., None], *arguments: object) -> Path:
        folder = self._lab.originals.scratch_folder()
        try:
            self._submit(write, self._lab.settings, folder, *arguments).result()
        except BaseException as error:
            shutil.rmtree(folder, ignore_errors=True)
            if isinstance(error, BrokenProcessPool):
                raise Unavailable(f"Writing {what} was cut short, most likely for lack of memory. Try again.") from None
            raise
        return folder

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)


def laboratory_of(settings: Settings) -> "exports.Laboratory":
    return exports.Laboratory(settings.laboratory_name, settings.laboratory_logo)


def _new_pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(_AT_ONCE, SPAWN, _start_process)


def _start_process() -> None:
    die_with_parent()
    gc.set_threshold(50_000)  # a sample is a million objects with no cycle, which it would walk again and again


_lab_of = cache(Lab)


def _get_ready(settings: Settings) -> None:
    _lab_of(settings)


def frozen_report(language: Language) -> str:
    return f"report.{language}.pdf"


def _write_approved(settings: Settings, folder: Path, sample_id: int, approval: exports.Approval) -> None:
    with _lab_of(settings).session() as db:
        draft = results.measured_sample(db, samples.find(db, sample_id), with_outlines=True)
        measured, laboratory = replace(draft, approval=approval), laboratory_of(settings)
        (folder / "summary.json").write_bytes(exports.summary_json(measured))
        (folder / "particles.csv").write_bytes(exports.particles_csv(measured))
        (folder / "annotations.json").write_bytes(exports.annotations_json(measured))
        for language, report in exports.report_pdfs(measured, get_args(Language), laboratory).items():
            (folder / frozen_report(language)).write_bytes(report)


def _write(settings: Settings, folder: Path, sample_id: int, kind: FileKind, language: Language) -> None:
    with _lab_of(settings).session() as db, (folder / kind).open("wb") as out:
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
