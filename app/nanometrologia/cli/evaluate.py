"""`nanometrologia evaluate`: a model pack against reference outlines."""

from pathlib import Path
from typing import Annotated, Literal

import typer


def evaluate(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="Images and their annotations.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the report.")],
    model: Annotated[
        Path | None, typer.Option(metavar="PACK", exists=True, file_okay=False, help="Another model pack's folder.")
    ] = None,
    annotations: Annotated[
        Path | None,
        typer.Option(metavar="FILE|DIR", exists=True, help="COCO, CVAT, label images or ROIs that lie elsewhere."),
    ] = None,
    against: Annotated[
        Path | None,
        typer.Option(metavar="FILE", exists=True, dir_okay=False, help="An earlier validation.json to compare with."),
    ] = None,
    method: Annotated[Path | None, typer.Option(metavar="FILE", help="The method, as for `measure`.")] = None,
    uncertainty: Annotated[
        Literal["full", "none"], typer.Option(help="'none' is quicker, and does not check the intervals.")
    ] = "full",
) -> None:
    """Score the models on annotated images. Writes validation.json and validation.pdf."""
    from nanometrologia import validation
    from nanometrologia.cli.terminal import check_writable, consoles, print_table, printable, progress_bar
    from nanometrologia.measuring import InvalidOption, NotSaved
    from nanometrologia.measuring.files import readable
    from nanometrologia.measuring.options import read_method
    from nanometrologia.metrology import Method
    from nanometrologia.pipeline import load_pack
    from nanometrologia.validation import tables
    from nanometrologia.validation.earlier import read_earlier
    from nanometrologia.validation.report import validation_pdf
    from nanometrologia.validation.scoring import check_method

    terminal, errors = consoles()
    pack = load_pack(model)
    with errors.status("Reading the images"):
        images = validation.read_labelled(folder, annotations)
    try:
        check_method(settings := read_method(method) if method else Method(), images)
    except InvalidOption as error:
        raise typer.BadParameter(str(error), param_hint="--method") from None
    earlier = read_earlier(against, images) if against else None
    check_writable(out := out.expanduser())
    with progress_bar(errors) as progress:
        tracked = progress.track(images, description="Evaluating")
        predictions = validation.predict(tracked, pack, full_uncertainty=uncertainty == "full")
    with errors.status("Writing the report"):
        scores = (scored := validation.score(images, predictions, pack, settings)).scores
        try:
            (out / "validation.json").write_text(scores.model_dump_json(indent=2), "utf-8")
            (out / "validation.pdf").write_bytes(validation_pdf(scored, readable(folder.resolve().name), earlier))
        except OSError as error:
            raise NotSaved(f"{error.filename or out} was not written: {error.strerror}.") from None

    for label, value in tables.identity(scores):
        terminal.print(printable(f"{label}: {value}"))
    shown = *tables.detection(scores), *tables.sizes(scores), *tables.classes(scores.classification)
    for table in (*shown, tables.summary(scores, earlier)):
        if table.rows:
            print_table(terminal, table)
            terminal.print(printable(table.note), style="dim", soft_wrap=False)
    terminal.print(printable(f"\nWrote validation.json and validation.pdf in {out}"))
