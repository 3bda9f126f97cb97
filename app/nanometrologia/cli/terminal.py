"""Progress and results on the terminal, in the reports' own words and rounding."""

import io
import sys
import tempfile
from pathlib import Path

import typer
from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Column, Table

from nanometrologia.exports import MeasuredSample
from nanometrologia.exports.report import results
from nanometrologia.exports.report.records import Records
from nanometrologia.exports.report.words import Words


def consoles() -> tuple[Console, Console]:
    """For results, and for errors and progress. Neither reads markup in what it prints."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it cannot encode every name
        sys.stdout.reconfigure(errors="backslashreplace")
    terminal, errors = (
        Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True) for stderr in (False, True)
    )
    return terminal, errors


def progress_bar(errors: Console) -> Progress:
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    return Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal)


def check_writable(folder: Path) -> None:
    """Before the long work, not after it."""
    try:
        folder.expanduser().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder.expanduser()).close()
    except OSError as error:
        raise typer.BadParameter(
            f"{folder} is not a folder to write in: {error.strerror}.", param_hint="--out"
        ) from None


def printable(text: str) -> str:
    """A file's name must not be able to steer the terminal."""
    return "".join(char if char >= "\xa0" or char.isprintable() or char == "\n" else "?" for char in text)


def print_summary(terminal: Console, sample: MeasuredSample) -> None:
    """The headline comes last, where the eye is when the command ends."""
    summary = sample.result.summary
    shown, records = results.Results(summary, Words("en")), Records(sample, Words("en"))
    terminal.print(printable(sample.name), style="bold")
    if summary.status == "ok":
        for table in (shown.statistics(["feret_min_nm", "ecd_nm"]), shown.budget(), shown.rules()):
            print_table(terminal, table)
    print_table(terminal, shown.tally())

    terminal.print("\nCaveats", style="bold")
    notes = dict.fromkeys(note for image in sample.images_by_name for note in image.notes)
    messages = [*summary.caveats, *([summary.precision.message] if summary.precision else [])]
    alerts = records.alerts()
    for caveat in [*(message.text for message in messages if message.text not in alerts), *notes]:
        terminal.print(f"- {caveat}")

    terminal.print("\nResult", style="bold")
    terminal.print(shown.counted())
    for alert in [*records.unlike_images(), *alerts]:
        terminal.print(printable(alert), style="yellow")
    for figure in shown.headline():
        terminal.print(f"{figure.label}: {figure.value}", style="bold")
        terminal.print("  " + "; ".join(figure.details))
    told = set()
    for verdict in summary.verdicts:
        terminal.print(f"{verdict.title.text}: {verdict.conclusion.text}", style="bold")
        for reason in verdict.reasons:
            if reason.text not in told:
                terminal.print(f"  {reason.text}")
            told.add(reason.text)


def print_table(terminal: Console, table: results.Table) -> None:
    columns = (
        Column(title, justify="left" if place < table.text_columns else "right")
        for place, title in enumerate(table.header)
    )
    grid = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for number, row in enumerate(table.rows):
        grid.add_row(*row, style="bold" if number in table.strong else None)
    terminal.print(f"\n{table.title}", style="bold")
    terminal.print(grid, soft_wrap=False)
