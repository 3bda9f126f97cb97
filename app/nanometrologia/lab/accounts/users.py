"""Users and their roles. A user is never deleted, since the records name them: they are deactivated."""

import os
import unicodedata
from collections.abc import Sequence
from typing import Annotated, get_args

import sqlalchemy as sql
from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from sqlalchemy.exc import IntegrityError

from nanometrologia.lab import audit
from nanometrologia.lab.accounts import credentials
from nanometrologia.lab.errors import Conflict, Forbidden, NotFound
from nanometrologia.lab.installation import Db
from nanometrologia.lab.tables import Role, User

ROLES: tuple[Role, ...] = get_args(Role)
UserName = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")
]

_ADMINS = (User.role == "admin") & User.active


class NewUser(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: UserName = Field(description="Typed to sign in, and printed in reports.", examples=["night shift"])
    role: Role = "analyst"


class UserChange(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    name: UserName | None = None
    role: Role | None = Field(default=None, examples=["approver"])
    active: bool | None = Field(default=None, description="False also revokes every session and token.")


def fold(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip()


def named(db: Db, name: str) -> User | None:
    """Whatever its case."""
    return db.scalar(sql.select(User).where(User.folded_name == fold(name)))


def find(db: Db, user_id: int) -> User:
    if user := db.get(User, user_id):
        return user
    raise NotFound(f"There is no user {user_id}. See the list of users.")


def all_by_name(db: Db) -> Sequence[User]:
    return db.scalars(sql.select(User).order_by(User.folded_name)).all()


def add_user(db: Db, name: str, role: Role) -> User:
    """With no password, so nobody can sign in as them yet."""
    user = User(role=role)
    db.add(user)
    _name(db, user, name)
    audit.record(db, "user_added", f"{name}, as {role}")
    db.commit()
    return user


def change(db: Db, user: User, fields: UserChange) -> None:
    # This locks the admins, or two of them could remove each other at once.
    db.execute(sql.update(User).where(_ADMINS).values(role="admin"))
    db.refresh(user)
    name, before = user.name, {field: getattr(user, field) for field in UserChange.model_fields}
    after = before | fields.model_dump(exclude_none=True)
    was_admin = user.active and user.role == "admin"
    user.role, user.active = after["role"], after["active"]
    _name(db, user, after["name"])
    if was_admin and first_admin(db) is None:
        db.rollback()
        raise Conflict(f"{name} is the only admin. Make someone else an admin first.")
    if not user.active:
        credentials.revoke_where(db, user)
    if changes := audit.differences(before, after):
        audit.record(db, "user_changed", f"{name}: {changes}")
    db.commit()


def _name(db: Db, user: User, name: str) -> None:
    user.name, user.folded_name = name, fold(name)
    try:
        db.flush()
    except IntegrityError:
        db.rollback()
        raise Conflict(f"There is already a user called {name}. Choose another name.") from None


def first_admin(db: Db) -> User | None:
    return db.scalar(sql.select(User).where(_ADMINS).order_by(User.id).limit(1))


def owner(db: Db) -> User:
    """The first admin. If there is none, one is made and named after the computer's account."""
    try:
        return first_admin(db) or add_user(db, os.environ.get("USER") or os.environ.get("USERNAME") or "owner", "admin")
    except Conflict:
        if user := first_admin(db):  # another process has just made it
            return user
        raise Conflict("There is no admin. Make one with `nanometrologia user add NAME --role admin`.") from None


def has_role(user: User, role: Role) -> bool:
    """Each role may do all that the ones before it may."""
    return ROLES.index(user.role) >= ROLES.index(role)


def require_role(user: User, role: Role) -> None:
    if not has_role(user, role):
        raise Forbidden(f"This needs the role of {role}, and yours is {user.role}. Ask an admin.")
