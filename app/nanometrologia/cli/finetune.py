"""`nanometrologia finetune`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from rich.console import Console

    from nanometrologia.training.tuning import FinetuneReport


def finetune(
    out: Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="A new folder for the new model pack.")],
    folder: Annotated[
        Path | None,
        typer.Argument(exists=True, file_okay=False, help="Images with outlines, as for `evaluate`: COCO and others."),
    ] = None,
    sample: Annotated[
        list[int] | None, typer.Option(metavar="ID", help="Use this sample's reviewed images. May be repeated.")
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(metavar="PACK", exists=True, file_okay=False, help="The pack to start from."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="The pack's name in reports. Default: its folder's.")] = None,
    minutes: Annotated[float, typer.Option(min=0.1, max=24 * 60, help="The time that the whole run may take.")] = 15,
    ensemble: Annotated[
        Literal["deep", "weuq", "sweuq", "m-weuq", "m-sweuq"] | None,
        typer.Option(help="How the classifiers' ensemble is built. Default: deep."),
    ] = None,
) -> None:
    """Make a new model pack from your own outlines, and score it on images that it did not learn from."""
    if (folder is None) == (not sample):
        raise typer.BadParameter("Give either a folder or --sample.")
    from nanometrologia.training.extra import require_train_extra

    require_train_extra()
    from rich.progress import Progress

    from nanometrologia.cli.installation import session
    from nanometrologia.cli.terminal import consoles, printable
    from nanometrologia.training import tuning
    from nanometrologia.validation import read_labelled

    if folder:
        images = read_labelled(folder)
    else:
        from nanometrologia.lab import packs, reviews

        with session() as db:
            images = reviews.labelled_images(db, reviews.reviewed_images(db, sample))
            model = model or packs.chosen_folder(db)
        if not images:
            raise tuning.CannotFinetune(
                "There is no reviewed image to learn from. Mark some as reviewed in the editor."
            )

    terminal, errors = consoles()
    with Progress(console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task("Starting", total=1)
        report = tuning.finetune(
            images,
            model,
            out,
            name=name or out.resolve().name,
            minutes=minutes,
            progress=lambda share, stage: bar.update(task, completed=share, description=stage),
            ensemble=ensemble or tuning.DEFAULT_ENSEMBLE,
        )
    _print(terminal, report)
    terminal.print(printable(f"\nThe pack is in {out}. Use it with: nanometrologia measure --model {out}"))
    if sample:
        with session() as db:
            packs.register(db, out)
        terminal.print("It is also listed on the Models page, where you can choose it.")


def _print(terminal: "Console", report: "FinetuneReport") -> None:
    from nanometrologia.cli.terminal import print_table, printable
    from nanometrologia.exports.report.results import Table

    verdicts = {True: "better", False: "worse", None: ""}
    rows = [[row.label, row.before, row.after, verdicts[row.better]] for row in report.rows]
    terminal.print(printable(f"Learned from {len(report.trained_on)} image(s), starting from {report.base_name}."))
    print_table(
        terminal, Table(printable(f"Held out: {', '.join(report.held_out)}"), ["", "Before", "After", ""], rows)
    )
    for note in report.notes:
        terminal.print(printable(f"- {note}"))
