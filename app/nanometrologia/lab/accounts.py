"""Users, and the secrets that stand for them."""

import hashlib
import os
import secrets
from datetime import timedelta
from typing import get_args

from sqlalchemy import ColumnElement, or_, select, update
from sqlalchemy.exc import IntegrityError

from nanometrologia.lab.errors import Conflict, Forbidden, Unauthorized
from nanometrologia.lab.installation import Db
from nanometrologia.lab.tables import Credential, CredentialKind, Role, User, now

ROLES: tuple[Role, ...] = get_args(Role)
SESSION_LIFETIME = timedelta(days=30)
_LIFETIMES: dict[CredentialKind, timedelta] = {"session": SESSION_LIFETIME, "single_use_link": timedelta(minutes=5)}
_LINKS: tuple[CredentialKind, ...] = ("link", "single_use_link")


def add_user(db: Db, name: str, role: Role) -> User:
    user = User(name=name, role=role)
    db.add(user)
    try:
        db.commit()
    except IntegrityError:
        db.rollback()
        raise Conflict(f"There is already a user called {name}. Choose another name.") from None
    return user


def owner(db: Db) -> User:
    """The first user, whom the sign-in link and `token create` stand for. Named after the computer's account."""
    first = select(User).order_by(User.id).limit(1)
    if user := db.scalar(first):
        return user
    try:
        return add_user(db, os.environ.get("USER") or os.environ.get("USERNAME") or "owner", "admin")
    except Conflict:
        return db.scalars(first).one()


def require_role(user: User, role: Role) -> None:
    if ROLES.index(user.role) < ROLES.index(role):
        raise Forbidden(f"This needs the role of {role}, and yours is {user.role}. Ask an admin.")


def issue(db: Db, user: User, kind: CredentialKind) -> str:
    """A new secret. It cannot be read back."""
    secret = "nm_" + secrets.token_urlsafe(32)
    expires_at = now() + _LIFETIMES[kind] if kind in _LIFETIMES else None
    db.add(Credential(user_id=user.id, kind=kind, digest=_digest(secret), expires_at=expires_at))
    db.commit()
    return secret


def identify(db: Db, secret: str, *kinds: CredentialKind) -> User | None:
    return db.scalar(
        select(User)
        .join(Credential)
        .where(Credential.digest == _digest(secret), Credential.kind.in_(kinds), Credential.revoked_at.is_(None))
        .where(or_(Credential.expires_at.is_(None), Credential.expires_at > now()))
    )


def start_session(db: Db, link_secret: str) -> str:
    """Exchange a sign-in link for the secret of a new session."""
    user = identify(db, link_secret, *_LINKS)
    if user is None:
        raise Unauthorized("This sign-in link no longer works. Open the one that `nanometrologia serve` last printed.")
    _revoke(db, Credential.digest == _digest(link_secret), Credential.kind == "single_use_link")
    return issue(db, user, "session")


def revoke(db: Db, secret: str) -> None:
    _revoke(db, Credential.digest == _digest(secret))


def revoke_links(db: Db, user: User) -> None:
    _revoke(db, Credential.user_id == user.id, Credential.kind.in_(_LINKS))


def _revoke(db: Db, *conditions: ColumnElement[bool]) -> None:
    db.execute(update(Credential).where(Credential.revoked_at.is_(None), *conditions).values(revoked_at=now()))
    db.commit()


def _digest(secret: str) -> str:
    # A secret has 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
