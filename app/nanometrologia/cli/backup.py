"""`nanometrologia backup` and `nanometrologia restore`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from nanometrologia.cli.loading import loading
from nanometrologia.errors import NanoMetrologIAError


def backup(file: Annotated[Path, typer.Argument(dir_okay=False, help="The zip file to make.")]) -> None:
    """Save the database and every stored file as of one moment. The server can keep running."""
    with loading():
        from nanometrologia.lab.backup import write_backup

    files = _run(write_backup, file, "Saving", "No backup was made")
    typer.echo(f"{file} holds the database and {files} file(s).")


def restore(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="Made by `backup`.")]) -> None:
    """Fill an empty installation from a backup, on either kind of database."""
    with loading():
        from nanometrologia.lab.backup import restore_backup

    files = _run(restore_backup, file, "Restoring", "Nothing was restored")
    typer.echo(f"Restored the database and {files} file(s).")


def _run(work: Callable[..., int], file: Path, doing: str, failure: str) -> int:
    from rich.console import Console
    from rich.progress import track
    from sqlalchemy.exc import OperationalError

    from nanometrologia.settings import read_settings

    progress = partial(track, description=doing, console=Console(stderr=True), transient=True)
    try:
        return work(read_settings(), file, progress)
    except (OSError, OperationalError) as error:
        raise NanoMetrologIAError(f"{failure}: {getattr(error, 'orig', error)}") from None
