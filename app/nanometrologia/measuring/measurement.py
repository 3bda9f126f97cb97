"""What `measure` returns, and the files that it saves."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any, get_args

from nanometrologia import exports
from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.exports import Laboratory, Language, MeasuredSample, OutlineKind, SampleSummary
from nanometrologia.measuring.errors import NotSaved
from nanometrologia.measuring.options import AnyPath, check_choice

_Writer = Callable[[IO[bytes]], object]
_EXTRA_FILES = {"xlsx": "workbook.xlsx", **{kind: f"{kind}.zip" for kind in get_args(OutlineKind)}}


@dataclass(frozen=True, repr=False)
class Measurement:
    """What `measure` found. Iterating over it gives `rows`, so `pandas.DataFrame(measurement)` works."""

    sample: MeasuredSample
    refused: Sequence[str]
    """For each file that could not be measured, a message that names it and the cause."""

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """The rows of particles.csv, with None for unknown."""
        return [{k: v for k, v in row.items() if k != "image_key"} for row in self.sample.result.particle_rows()]

    @cached_property
    def summary(self) -> SampleSummary:
        """What summary.json holds, as an object: `summary.statistics.feret_min_nm.d50.value`."""
        return exports.summary(self.sample)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.rows)

    def __repr__(self) -> str:
        counts = self.summary.counts
        return f"<Measurement of {self.sample.name!r}: counted={counts.counted}, images={counts.images}>"

    def save(
        self,
        folder: AnyPath,
        *,
        also: Iterable[str] = (),
        decimal_comma: bool = False,
        language: Language = "en",
        laboratory: Laboratory | None = None,
    ) -> list[Path]:
        """Write particles.csv, annotations.json, summary.json and report.pdf, and return their paths.

        `also` adds any of "xlsx", "rois", "labels" and "overlays". Those that an earlier measurement left in the
        folder are written again too, so that it never mixes two.
        """
        folder, sample = Path(folder).expanduser(), self.sample
        also = [also] if isinstance(also, str) else list(also)
        for kind in also:
            check_choice("also", kind, tuple(_EXTRA_FILES))
        check_choice("language", language, get_args(Language))
        if (folder / "summary.json").exists():
            also += [kind for kind, name in _EXTRA_FILES.items() if (folder / name).exists()]
        writers: dict[str, _Writer] = {
            "particles.csv": lambda out: out.write(exports.particles_csv(sample, decimal_comma=decimal_comma)),
            "annotations.json": lambda out: out.write(exports.annotations_json(sample)),
            "summary.json": lambda out: out.write(exports.summary_json(sample)),
            "report.pdf": lambda out: out.write(exports.report_pdf(sample, language=language, laboratory=laboratory)),
            **{name: partial(self._write_extra, kind) for kind, name in _EXTRA_FILES.items() if kind in also},
        }
        failures = []
        for name, write in writers.items():
            try:
                _write_whole(folder / name, write)
            except (OSError, NanoMetrologIAError) as error:
                cause = (
                    f"{error.strerror}. Close it, or choose another folder." if isinstance(error, OSError) else error
                )
                stale = " The file there is from an earlier measurement." if (folder / name).is_file() else ""
                failures.append(f"{folder / name} was not written: {cause}{stale}")
        if failures:
            raise NotSaved("\n".join(failures))
        return [folder / name for name in writers]

    def _write_extra(self, kind: Any, out: IO[bytes]) -> None:
        if kind == "xlsx":
            out.write(exports.workbook_xlsx(self.sample))
        else:
            exports.write_outlines_zip(self.sample, kind, out)


def _write_whole(path: Path, write: _Writer) -> None:
    """A file is replaced in one step, so a full disk or Ctrl-C leaves no half of one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial_file = path.with_name(f".{path.name}.part")
    try:
        with partial_file.open("wb") as out:
            write(out)
        partial_file.replace(path)
    finally:
        partial_file.unlink(missing_ok=True)
