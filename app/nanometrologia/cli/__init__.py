"""The `nanometrologia` command. Each command imports its heavy libraries only when it runs."""

import sys

import typer

from nanometrologia.cli.backup import backup, restore
from nanometrologia.cli.evaluate import evaluate
from nanometrologia.cli.finetune import finetune
from nanometrologia.cli.inspect import inspect
from nanometrologia.cli.measure import measure
from nanometrologia.cli.serve import serve
from nanometrologia.cli.simulate import simulate
from nanometrologia.cli.token import token
from nanometrologia.cli.train import train
from nanometrologia.cli.user import user
from nanometrologia.cli.worker import worker
from nanometrologia.errors import NanoMetrologIAError

# Plain help: importing what draws the boxed kind would take two thirds of the time.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def _about() -> None:
    """Measure TiO2 particle sizes in SEM images, with their uncertainty."""


app.command()(measure)
app.command()(serve)
app.command()(inspect)
app.command()(simulate)
app.command()(evaluate)
app.command()(finetune)
app.command()(train)
app.command()(worker)
app.command()(backup)
app.command()(restore)
app.add_typer(token, name="token")
app.add_typer(user, name="user")


def main() -> None:
    try:
        app()
    except NanoMetrologIAError as error:
        typer.echo(str(error), err=True)
        sys.exit(1)
