"""A measured sample on the terminal, in the report's own words and rounding."""

from rich import box
from rich.console import Console
from rich.table import Column, Table

from nanometrologia.exports import MeasuredSample
from nanometrologia.exports.report import results
from nanometrologia.exports.report.words import Words


def printable(text: str) -> str:
    """A file's name must not be able to steer the terminal."""
    return "".join(char if char >= "\xa0" or char.isprintable() or char == "\n" else "?" for char in text)


def print_summary(terminal: Console, sample: MeasuredSample) -> None:
    """The headline comes last, where the eye is when the command ends."""
    summary = sample.result.summary
    shown = results.Results(summary, Words("en"))
    terminal.print(printable(sample.name), style="bold")
    if summary.status == "ok":
        for table in (shown.statistics(["feret_min_nm", "ecd_nm"]), shown.budget(), shown.rules()):
            _print_table(terminal, table)
    _print_table(terminal, shown.tally())

    terminal.print("\nCaveats", style="bold")
    notes = dict.fromkeys(note for image in sample.images_by_name for note in image.notes)
    messages = [*summary.caveats, *([summary.precision.message] if summary.precision else [])]
    for caveat in [*(message.text for message in messages), *notes]:
        terminal.print(f"- {caveat}")

    terminal.print("\nResult", style="bold")
    terminal.print(shown.counted())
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


def _print_table(terminal: Console, table: results.Table) -> None:
    columns = (
        Column(title, justify="left" if place < table.text_columns else "right")
        for place, title in enumerate(table.header)
    )
    grid = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for number, row in enumerate(table.rows):
        grid.add_row(*row, style="bold" if number in table.strong else None)
    terminal.print(f"\n{table.title}", style="bold")
    terminal.print(grid, soft_wrap=False)
