"""`measure`: each image through the pipeline, then all of them through metrology."""

import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.exports import MeasuredImage, MeasuredSample
from nanometrologia.exports.ahead import ahead
from nanometrologia.measuring.errors import InvalidOption, NothingMeasured
from nanometrologia.measuring.files import Intake, Shelf, distinct_names, read_pages, readable
from nanometrologia.measuring.measurement import Measurement
from nanometrologia.measuring.options import AnyPath, check_choice, read_method
from nanometrologia.measuring.scales import Preference, ScaleChoice
from nanometrologia.metrology import UNLIKENESS_LABELS, Method, SampleImage, evaluate, measure_particles
from nanometrologia.micrograph import Micrograph
from nanometrologia.pipeline import ModelPack, add_uncertainty, classify_outlines, find_particles, load_pack
from nanometrologia.pipeline.screening import unlikeness

if TYPE_CHECKING:
    from nanometrologia.measuring.imports import Imports

Uncertainty = Literal["full", "none"]

_Analysed = tuple[MeasuredImage, SampleImage]
"""An image as the files describe it and as the result counts it. Neither holds any pixels."""
_Page = tuple[Micrograph, Callable[[], _Analysed]]
_MOST_PIXELS_AHEAD = 4_000_000


def measure(
    paths: AnyPath | Iterable[AnyPath],
    *,
    pixel_size: float | str | None = None,
    prefer: Preference | None = None,
    uncertainty: Uncertainty = "full",
    method: Method | AnyPath | None = None,
    outlines: AnyPath | None = None,
    model: AnyPath | None = None,
    accept_unlike: bool = False,
    name: str | None = None,
    lot: str = "",
    analyst: str = "",
    track: Callable[[Sequence[Path]], Iterable[Path]] = iter,
    warn: Callable[[str], object] = warnings.warn,
) -> Measurement:
    """Measure image files, or the images directly in folders, as one sample.

    Parameters
    ----------
    pixel_size
        In nm, or text such as "0.5 µm". It is used for images that state none.
    prefer
        Which to use when an image states another pixel size than the one given. By default that image is refused.
    uncertainty
        "none" stops after the outlines, and leaves each particle's uncertainty unknown.
    method
        A `Method`, or a TOML or JSON file of its settings.
    outlines
        Another program's outlines to measure in place of the model's: a file, or a folder with one for each image.
    model
        The folder of a model pack, in place of the shipped one.
    accept_unlike
        Counts the images that are unlike the model's training data. By default their particles have weight 0.
    track
        Wraps the list of files to show progress: `tqdm`, for example.
    warn
        Is told, as it happens, of each file that is refused, repeats another or is held out. The rest are measured.
    """
    check_choice("uncertainty", uncertainty, get_args(Uncertainty))
    scales = ScaleChoice.from_options(pixel_size, prefer)
    method_name = ""
    if method is not None and not isinstance(method, Method):
        method_name, method = readable(Path(method).name), read_method(Path(method))
    if method and method.counting_rule == "whole_outline" and uncertainty == "none":
        raise InvalidOption(
            "The counting rule whole_outline needs the uncertainty pass, which infers the whole outlines. "
            "Leave out --uncertainty none, or choose another rule."
        )
    pack = load_pack(Path(model).expanduser() if model else None)

    intake, imports = Intake(warn), None
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    files = intake.image_files(Path(path).expanduser() for path in given)
    if outlines is not None:
        from nanometrologia.measuring.imports import Imports  # its libraries take a while to import

        imports = Imports(Path(outlines).expanduser(), files)
        files = imports.images
    names = distinct_names(files)
    analysis = _Analysis(pack, scales, imports, uncertainty, accept_unlike, readable(analyst), intake)
    started = ahead(partial(analysis.start, path, known_as) for path, known_as in zip(files, names, strict=True))
    analysed: list[_Analysed] = []
    for _, known_as, pages in zip(track(files), names, started, strict=False):
        analysed += analysis.finish(known_as, pages.result)
    if not analysed:
        raise NothingMeasured("No image was measured.")
    images, counted = zip(*analysed, strict=True)
    sample = MeasuredSample(
        name=readable(name or _default_name(files)),
        images=images,
        result=evaluate(counted, method or Method(), pack),
        created_at=datetime.now(UTC).replace(microsecond=0),
        created_by=readable(analyst),
        lot=readable(lot),
        method_name=method_name,
        left_out=intake.left_out,
    )
    return Measurement(sample, intake.refused)


@dataclass(frozen=True)
class _Analysis:
    pack: ModelPack
    scales: ScaleChoice
    imports: "Imports | None"
    uncertainty: Uncertainty
    accept_unlike: bool
    analyst: str
    intake: Intake
    shelf: Shelf = field(default_factory=Shelf)

    def start(self, path: Path, name: str) -> list[_Page]:
        """Read a file while others are analysed. Each page comes with the function that gives its analysis.

        A small file is analysed here, since one image's geometry leaves a core free for another's networks. A large
        one fills the cores by itself, and waits for its turn so that memory holds one analysis.
        """
        pages: list[_Page] = [(page, cache(partial(self._of_page, path, page))) for page in read_pages(path, name)]
        if sum(page.pixels.size for page, _ in pages) <= _MOST_PIXELS_AHEAD and not self.imports:
            for page, analyse in pages:
                if not self.intake.has(page):
                    with suppress(NanoMetrologIAError):  # `finish` meets it again, and tells it in the files' order
                        analyse()
        return pages

    def finish(self, name: str, started: Callable[[], list[_Page]]) -> list[_Analysed]:
        intake, images = self.intake, []
        try:
            pages = started()
        except NanoMetrologIAError as error:
            intake.refuse(name, str(error))
            return []
        for micrograph, analyse in pages:
            if intake.is_repeat(micrograph):
                continue
            try:
                image, counted = analyse()
            except NanoMetrologIAError as error:
                intake.refuse(micrograph.name, str(error))
                continue
            intake.accept(micrograph)
            images.append((image, counted))
            if counted.unlike and counted.held_out:
                intake.warn(
                    f"{image.name} is unlike the training data, and held out. {UNLIKENESS_LABELS[counted.unlike]}."
                )
        return images

    def _of_page(self, path: Path, micrograph: Micrograph) -> _Analysed:
        scale, imported_from, unlike = self.scales.of(micrograph), "", None
        if self.imports:
            imported_from, outlines = self.imports.of(micrograph)
            particles = classify_outlines(micrograph, outlines, self.pack)
        else:
            particles = find_particles(micrograph, self.pack)
            unlike = unlikeness(micrograph, particles, self.pack)
        if self.uncertainty == "full":
            particles = add_uncertainty(micrograph, particles, self.pack)
        accepted = self.accept_unlike and unlike is not None
        image = MeasuredImage(
            name=micrograph.name,
            checksum=micrograph.checksum,
            width=micrograph.pixels.shape[1],
            height=micrograph.pixels.shape[0],
            area=micrograph.area,
            scale=scale,
            particles=particles,
            load=partial(self.shelf.take, path.absolute(), micrograph.page, micrograph.checksum, micrograph.area),
            instrument=micrograph.instrument,
            notes=micrograph.notes,
            imported_from=imported_from,
            accepted_by=self.analyst if accepted else "",
        )
        table = measure_particles(particles, scale)
        return image, SampleImage(
            image.name, image.checksum, image.area, scale, table, unlike=unlike, accepted=accepted
        )


def _default_name(files: Sequence[Path]) -> str:
    """That of the one file, or of the files' folders."""
    folders = list(dict.fromkeys(file.parent.resolve().name for file in files))
    return files[0].name if len(files) == 1 else ", ".join(folders[:3] + ["…"] * (len(folders) > 3))
