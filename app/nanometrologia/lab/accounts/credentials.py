"""Sessions, API tokens, sign-in links and invitations: random secrets, of which only the digests are kept."""

import hashlib
import secrets
from collections.abc import Sequence
from datetime import timedelta

import sqlalchemy as sql

from nanometrologia.lab import audit
from nanometrologia.lab.errors import Conflict, NotFound, Unauthorized
from nanometrologia.lab.installation import Db
from nanometrologia.lab.tables import Credential, CredentialKind, User, now

SESSION_LIFETIME = timedelta(days=30)
_LIFETIMES: dict[CredentialKind, timedelta] = {
    "session": SESSION_LIFETIME,
    "single_use_link": timedelta(minutes=5),
    "invitation": timedelta(days=7),
}
_LINKS: tuple[CredentialKind, ...] = ("link", "single_use_link")


def issue(db: Db, user: User, kind: CredentialKind, label: str = "") -> str:
    """A new secret. It cannot be read back."""
    secret = "nm_" + secrets.token_urlsafe(32)
    expires_at = now() + _LIFETIMES[kind] if kind in _LIFETIMES else None
    db.add(Credential(user_id=user.id, kind=kind, label=label, digest=digest(secret), expires_at=expires_at))
    if kind == "token":
        audit.record(db, "token_created", f"For {user.name}: {label or 'no label'}")
    elif kind == "session":
        audit.record(db, "signed_in", label and f"From {label}", author=user.name)
    db.commit()
    return secret


def invite(db: Db, user: User) -> str:
    """The secret with which the user chooses a password. Only the latest works."""
    if not user.active:
        raise Conflict(f"The account of {user.name} is deactivated. Activate it first.")
    revoke_where(db, user, Credential.kind == "invitation")
    audit.record(db, "invited", user.name)
    return issue(db, user, "invitation")


def _valid() -> sql.Select[Credential]:
    unexpired = Credential.expires_at.is_(None) | (Credential.expires_at > now())
    return sql.select(Credential).where(Credential.revoked_at.is_(None), unexpired, Credential.user.has(User.active))


def identify(db: Db, secret: str, *kinds: CredentialKind) -> Credential | None:
    return db.scalar(_valid().where(Credential.digest == digest(secret), Credential.kind.in_(kinds)))


def held_by(db: Db, user: User) -> Sequence[Credential]:
    """The sessions and tokens that still work, the newest first."""
    own = _valid().where(Credential.user_id == user.id, Credential.kind.in_(("session", "token")))
    return db.scalars(own.order_by(Credential.id.desc())).all()


def find(db: Db, user: User, credential_id: int) -> Credential:
    if found := db.scalar(_valid().filter_by(id=credential_id, user_id=user.id)):
        return found
    raise NotFound(f"You have no session or token {credential_id}. It may have been revoked already.")


def follow_link(db: Db, secret: str, address: str) -> str:
    """Exchange a sign-in link for the secret of a new session."""
    link = identify(db, secret, *_LINKS)
    if link is None or (link.kind == "single_use_link" and not use_up(db, link)):
        raise Unauthorized("This sign-in link no longer works.")
    return issue(db, link.user, "session", address)


def use_up(db: Db, credential: Credential) -> bool:
    """False if another request came first. Does not commit."""
    return revoke_where(db, credential.user, Credential.id == credential.id) == 1


def revoke(db: Db, credential: Credential) -> None:
    if use_up(db, credential):
        action: audit.Action = "token_revoked" if credential.kind == "token" else "signed_out"
        audit.record(db, action, f"Of {credential.user.name}: {credential.label or 'no label'}")
    db.commit()


def revoke_all(db: Db, user: User) -> None:
    revoke_where(db, user)
    audit.record(db, "access_revoked", f"Every session, token and link of {user.name}")
    db.commit()


def revoke_links(db: Db) -> None:
    links = sql.update(Credential).where(Credential.kind.in_(_LINKS), Credential.revoked_at.is_(None))
    db.execute(links.values(revoked_at=now()))
    db.commit()


def revoke_where(db: Db, user: User, *conditions: sql.ColumnElement[bool]) -> int:
    """How many there were. Does not commit."""
    held = sql.update(Credential).where(Credential.user_id == user.id, Credential.revoked_at.is_(None), *conditions)
    return len(db.scalars(held.values(revoked_at=now()).returning(Credential.id)).all())


def digest(secret: str) -> str:
    # A secret has 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
