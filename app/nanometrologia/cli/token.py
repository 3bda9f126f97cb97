"""`nanometrologia token`."""

from typing import Annotated

import typer

from nanometrologia.errors import NanoMetrologIAError

token = typer.Typer(no_args_is_help=True, help="Make and revoke tokens for the REST API.")


@token.command()
def create() -> None:
    """Print a new token. Only its digest is stored, so it cannot be shown again."""
    from nanometrologia.lab import accounts
    from nanometrologia.lab.installation import Lab
    from nanometrologia.settings import read_settings

    with Lab.open(read_settings()).session() as db:
        typer.echo(accounts.issue(db, accounts.owner(db), "token"))


@token.command()
def revoke(secret: Annotated[str, typer.Option("--token", prompt="Token", hide_input=True)]) -> None:
    """Make a token useless from now on."""
    from nanometrologia.lab import accounts
    from nanometrologia.lab.installation import Lab
    from nanometrologia.settings import read_settings

    with Lab.open(read_settings()).session() as db:
        if accounts.identify(db, secret, "token") is None:
            raise NanoMetrologIAError("That is not a valid token of this installation. Nothing was revoked.")
        accounts.revoke(db, secret)
    typer.echo("Revoked.")
