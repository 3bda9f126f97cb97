"""`nanometrologia measure`: image files to tables, outlines and a report."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

import typer

from nanometrologia.cli.loading import loading


class Extra(StrEnum):
    xlsx = "xlsx"
    rois = "rois"
    labels = "labels"
    overlays = "overlays"


def measure(
    paths: Annotated[
        list[Path], typer.Argument(metavar="FILE|DIR...", readable=False, help="Images, or folders of images.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    pixel_size: Annotated[
        str | None,
        typer.Option(metavar="NM", help="For images that state none: 7.344, 7,344 or 0.5um."),
    ] = None,
    prefer: Annotated[
        Literal["file", "given"] | None,
        typer.Option(help="Which to use when an image states another pixel size. Otherwise it is refused."),
    ] = None,
    uncertainty: Annotated[
        Literal["full", "none"], typer.Option(help="'none' stops after the outlines, and gives no verdict.")
    ] = "full",
    method: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Counting rule, calibration and limits, as TOML or JSON.")
    ] = None,
    outlines: Annotated[
        Path | None,
        typer.Option(metavar="FILE|DIR", help="Measure outlines from ImageJ, Cellpose, CVAT or COCO, not the model's."),
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="PACK", exists=True, file_okay=False, help="Another model pack's folder.")
    ] = None,
    accept_unlike: Annotated[
        bool, typer.Option("--accept-unlike", help="Count the images that are unlike the model's training data too.")
    ] = False,
    name: Annotated[str | None, typer.Option(help="The sample's name.")] = None,
    lot: Annotated[str, typer.Option(help="The sample's lot.")] = "",
    analyst: Annotated[str, typer.Option(help="Who measured it.")] = "",
    laboratory: Annotated[str, typer.Option(envvar="NANOMETROLOGIA_LABORATORY_NAME", help="Heads the report.")] = "",
    logo: Annotated[
        Path | None,
        typer.Option(envvar="NANOMETROLOGIA_LABORATORY_LOGO", help="Heads the report: a PNG, JPEG or SVG."),
    ] = None,
    language: Annotated[Literal["en", "fr"], typer.Option(help="The report's language.")] = "en",
    decimal_comma: Annotated[bool, typer.Option("--decimal-comma", help="CSV for French and German Excel.")] = False,
    also: Annotated[list[Extra] | None, typer.Option(help="One more kind of file. May be repeated.")] = None,
) -> None:
    """Measure images as one sample. Writes particles.csv, annotations.json, summary.json and report.pdf."""
    with loading():
        from nanometrologia import measuring
        from nanometrologia.cli.terminal import check_writable, consoles, print_summary, printable, progress_bar
        from nanometrologia.exports import BadLogo, Laboratory

    terminal, errors = consoles()
    progress = progress_bar(errors)

    def track(files: Sequence[Path]) -> Iterator[Path]:
        check_writable(out)
        yield from progress.track(files, description="Measuring")

    try:
        letterhead = Laboratory(laboratory, logo)
        with progress:
            measurement = measuring.measure(
                paths,
                pixel_size=pixel_size,
                prefer=prefer,
                uncertainty=uncertainty,
                method=method,
                outlines=outlines,
                model=model,
                accept_unlike=accept_unlike,
                name=name,
                lot=lot,
                analyst=analyst,
                track=track,
                warn=lambda message: errors.print(printable(message), style="yellow"),
            )
    except (measuring.InvalidOption, BadLogo) as error:
        errors.print(printable(str(error)))
        raise typer.Exit(2) from None
    try:  # the files first, since a closed pipe ends the printing
        with errors.status("Writing the files"):
            written = measurement.save(
                out, also=also or (), decimal_comma=decimal_comma, language=language, laboratory=letterhead
            )
    finally:
        print_summary(terminal, measurement.sample)
    terminal.print(printable(f"\nWrote {', '.join(path.name for path in written)} in {out}"))
    if measurement.summary.counts.images_held_out:
        terminal.print("Look at the images that are held out in report.pdf. To count them, add --accept-unlike.")
    if measurement.refused:
        errors.print(f"Files refused, as said above, and left out of this result: {len(measurement.refused)}.")
        raise typer.Exit(1)
