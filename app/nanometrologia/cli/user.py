"""`nanometrologia user`."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from nanometrologia.cli.installation import named_user, session

user = typer.Typer(no_args_is_help=True, help="Manage the laboratory's accounts.")

Role = StrEnum("Role", ["viewer", "analyst", "approver", "admin"])
FromStdin = Annotated[bool, typer.Option("--password-stdin", help="Read the password from standard input.")]


def _checked_name(name: str | None) -> str | None:
    from pydantic import ValidationError

    from nanometrologia.lab.accounts.users import UserChange

    try:
        return UserChange(name=name).name
    except ValidationError:
        raise typer.BadParameter("A name has 1 to 100 characters, on one line.") from None


def _password_hash(from_stdin: bool) -> str:
    from nanometrologia.lab.accounts import passwords

    if from_stdin:
        return passwords.hashed(sys.stdin.readline().rstrip("\r\n"))
    return passwords.hashed(typer.prompt("Password", hide_input=True, confirmation_prompt=True))


@user.command()
def add(
    name: Annotated[str, typer.Argument(callback=_checked_name, help="Typed to sign in, and printed in reports.")],
    role: Role = Role.analyst,
    from_stdin: FromStdin = False,
) -> None:
    """Add a user, and ask for their password."""
    from nanometrologia.lab.accounts import passwords, users

    password_hash = _password_hash(from_stdin)
    with session() as db:
        fields = users.NewUser.model_validate({"name": name, "role": role.value})
        passwords.store(db, users.add_user(db, fields.name, fields.role), password_hash)
    typer.echo(f"Added {name}, as {role}.")


@user.command("list")
def list_users() -> None:
    """Print each user's role, state and name."""
    from nanometrologia.lab.accounts import users

    with session() as db:
        for one in users.all_by_name(db):
            state = "deactivated" if not one.active else "active" if one.password_hash else "no password"
            typer.echo(f"{one.role:10}{state:13}{one.name}")


@user.command()
def password(name: str, from_stdin: FromStdin = False) -> None:
    """Set a user's password, and end their sessions."""
    from nanometrologia.lab.accounts import passwords

    with session() as db:
        passwords.store(db, named_user(db, name), _password_hash(from_stdin))
    typer.echo("The password is set.")


@user.command()
def change(
    name: str,
    role: Role | None = None,
    rename: Annotated[str | None, typer.Option(callback=_checked_name, help="Past records keep the old name.")] = None,
    active: Annotated[
        bool | None, typer.Option("--activate/--deactivate", help="Deactivating revokes every session and token.")
    ] = None,
) -> None:
    """Change a user's role or name, or deactivate them."""
    from nanometrologia.lab.accounts import users

    fields = users.UserChange.model_validate({"name": rename, "role": role and role.value, "active": active})
    with session() as db:
        users.change(db, one := named_user(db, name), fields)
        typer.echo(f"{one.name} is {'an active' if one.active else 'a deactivated'} {one.role}.")


@user.command()
def revoke(name: str) -> None:
    """End every session and token of a user."""
    from nanometrologia.lab.accounts import credentials

    with session() as db:
        credentials.revoke_all(db, named_user(db, name))
    typer.echo("Revoked.")
