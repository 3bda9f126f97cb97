"""Passwords: choosing one, and signing in with it."""

import secrets
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache

import sqlalchemy as sql
from pwdlib import PasswordHash

from nanometrologia.lab import audit
from nanometrologia.lab.accounts import credentials, users
from nanometrologia.lab.errors import Invalid, Throttled, Unauthorized
from nanometrologia.lab.installation import Db
from nanometrologia.lab.tables import Credential, SignInAttempt, User, now

SHORTEST, LONGEST = 12, 200
MOST_ATTEMPTS = 5
ATTEMPTS_FORGOTTEN_AFTER = timedelta(minutes=5)

_ARGON2 = PasswordHash.recommended()
_HASHING = threading.Semaphore(2)
"""Each hash takes 64 MB."""


def in_use(db: Db) -> bool:
    return db.scalar(sql.select(User.id).where(User.password_hash.is_not(None)).limit(1)) is not None


def sign_in(db: Db, name: str, password: str, address: str) -> str:
    """The secret of a new session."""
    if user := _verified(db, name, password):
        return credentials.issue(db, user, "session", address)
    raise Unauthorized("The name or the password is wrong.")


def hashed(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise Invalid(f"A password needs {SHORTEST} to {LONGEST} characters. A few unrelated words will do.")
    with _turn_to_hash():
        return _ARGON2.hash(_normal(password))


def store(db: Db, user: User, password_hash: str, *, keeping: Credential | None = None) -> None:
    """Ends the user's links and other sessions. Tokens stay, since scripts depend on them."""
    db.execute(sql.update(User).where(User.id == user.id).values(password_hash=password_hash))
    credentials.revoke_where(db, user, Credential.kind != "token", Credential.id != (keeping.id if keeping else 0))
    db.execute(sql.delete(SignInAttempt).filter_by(name_digest=_name_digest(user.name)))
    audit.record(db, "password_set", f"Of {user.name}")
    db.commit()


def change(db: Db, used: Credential, current: str, new: str) -> None:
    password_hash = hashed(new)
    if used.user.password_hash and not _verified(db, used.user.name, current):
        raise Invalid("The current password is wrong, so it was not changed.")
    store(db, used.user, password_hash, keeping=used)


def invitation(db: Db, secret: str) -> Credential:
    if found := credentials.identify(db, secret, "invitation"):
        return found
    raise _spent()


def accept_invitation(db: Db, secret: str, password: str, address: str) -> str:
    """The secret of a new session."""
    invited = invitation(db, secret)
    password_hash = hashed(password)
    if not credentials.use_up(db, invited):
        raise _spent()
    db.author = invited.user.name
    store(db, invited.user, password_hash)
    return credentials.issue(db, invited.user, "session", address)


def _spent() -> Unauthorized:
    return Unauthorized("This invitation has been used, replaced or has expired. Ask an admin for a new one.")


def _verified(db: Db, name: str, password: str) -> User | None:
    """A name that nobody has takes as long and is throttled alike, so the answer does not tell who has an account."""
    attempts = SignInAttempt.name_digest == _name_digest(name)
    with _turn_to_hash():
        # The attempt is counted before it is judged, so that attempts made at once count too.
        db.execute(sql.delete(SignInAttempt).where(SignInAttempt.created_at < now() - ATTEMPTS_FORGOTTEN_AFTER))
        if db.scalars(sql.select(sql.func.count(SignInAttempt.id)).where(attempts)).one() >= MOST_ATTEMPTS:
            db.rollback()
            minutes = ATTEMPTS_FORGOTTEN_AFTER.seconds // 60
            raise Throttled(f"Too many wrong passwords for this name. Wait {minutes} minutes, then try again.")
        db.add(SignInAttempt(name_digest=_name_digest(name)))
        user = users.named(db, name)
        db.commit()
        is_right = _ARGON2.verify(_normal(password), (user and user.password_hash) or _hash_of_nothing())
    if user and user.active and is_right:
        db.execute(sql.delete(SignInAttempt).where(attempts))
    elif user:
        audit.record(db, "sign_in_refused", "" if user.active else "The account is deactivated", author=user.name)
        user = None
    db.commit()
    return user


@contextmanager
def _turn_to_hash() -> Iterator[None]:
    """Those who wait hold the server's threads, so they do not wait long."""
    if not _HASHING.acquire(timeout=5):
        raise Throttled("Too many people are signing in at once. Try again.")
    try:
        yield
    finally:
        _HASHING.release()


@cache
def _hash_of_nothing() -> str:
    return _ARGON2.hash(secrets.token_hex())


def _name_digest(name: str) -> str:
    """People sometimes type their password as their name."""
    return credentials.digest(users.fold(name))


def _normal(password: str) -> str:
    """Keyboards differ in how they send an accented letter."""
    return unicodedata.normalize("NFKC", password)
