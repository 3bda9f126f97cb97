"""`nanometrologia token`."""

from typing import Annotated

import typer

from nanometrologia.cli.installation import named_user, session
from nanometrologia.errors import NanoMetrologIAError

token = typer.Typer(no_args_is_help=True, help="Make and revoke tokens for the REST API.")


@token.command()
def create(
    user: Annotated[str | None, typer.Option(help="Whom it acts as. Default: the first admin.")] = None,
    label: Annotated[str, typer.Option(help="What it is for, as the account's page will list it.")] = "Command line",
) -> None:
    """Print a new token. Only its digest is stored, so it cannot be shown again."""
    from nanometrologia.lab import accounts

    with session() as db:
        holder = accounts.owner(db) if user is None else named_user(db, user)
        if not holder.active:
            raise NanoMetrologIAError(f"The account of {holder.name} is deactivated, so a token would not work.")
        typer.echo(accounts.issue(db, holder, "token", label))


@token.command()
def revoke(secret: Annotated[str, typer.Option("--token", prompt="Token", hide_input=True)]) -> None:
    """Make a token useless from now on."""
    from nanometrologia.lab.accounts import credentials

    with session() as db:
        if (found := credentials.identify(db, secret, "token")) is None:
            raise NanoMetrologIAError("That is not a valid token of this installation. Nothing was revoked.")
        credentials.revoke(db, found)
    typer.echo("Revoked.")
