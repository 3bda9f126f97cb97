"""What the commands that manage an installation share."""

from typing import TYPE_CHECKING

from nanometrologia.cli.loading import loading
from nanometrologia.errors import NanoMetrologIAError

if TYPE_CHECKING:
    from nanometrologia.lab.installation import Db
    from nanometrologia.lab.tables import User


def session() -> "Db":
    with loading():
        from nanometrologia.lab.installation import Lab
        from nanometrologia.settings import read_settings

    return Lab.open(read_settings()).session()


def named_user(db: "Db", name: str) -> "User":
    from nanometrologia.lab.accounts import users

    if user := users.named(db, name):
        return user
    raise NanoMetrologIAError(f"There is no user called {name}. See `nanometrologia user list`.")
