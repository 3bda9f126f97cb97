"""Signing in and out, and one's own password, sessions and tokens."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import Request, Response
from pydantic import BaseModel, ConfigDict, Field

from nanometrologia.lab.accounts import credentials, passwords
from nanometrologia.lab.text import Line, Name
from nanometrologia.web.api.routing import api_router, needs
from nanometrologia.web.dependencies import CurrentUser, Database, PathId, UsedCredential
from nanometrologia.web.errors import ErrorBody
from nanometrologia.web.sessions import address_of, set_session

router = api_router("Your account", role="viewer")
router.responses[429] = {"model": ErrorBody, "description": "Too many wrong passwords: wait."}

Secret = Annotated[str, Field(max_length=1000, json_schema_extra={"format": "password"})]
NewPassword = Annotated[Secret, Field(description=f"{passwords.SHORTEST} to {passwords.LONGEST} characters.")]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class SignIn(_Body):
    name: Line
    password: Secret


class Invitation(_Body):
    secret: Secret = Field(description="What follows the # of an invitation's link.")


class Acceptance(Invitation):
    password: NewPassword


class Invited(BaseModel):
    name: str


class PasswordChange(_Body):
    current: Secret = Field(default="", description="Not needed if you have none yet.")
    new: NewPassword


class NewToken(_Body):
    label: Name = Field(description="What it is for.", examples=["Nightly upload"])


class Token(BaseModel):
    token: str = Field(description="It cannot be shown again.")


class CredentialOut(BaseModel):
    id: int
    kind: Literal["session", "token"]
    label: str = Field(description="A token's purpose, or the address that a session was started from.")
    created_at: datetime
    expires_at: datetime | None
    current: bool = Field(description="Whether this request used it.")


@router.post("/sign-in", status_code=204, **needs("nobody"))
def sign_in(request: Request, response: Response, db: Database, body: SignIn) -> None:
    """Sets the session cookie, for browsers. A script should use a token."""
    set_session(request, response, passwords.sign_in(db, body.name, body.password, address_of(request)))


@router.post("/invitation", **needs("nobody"))
def read_invitation(db: Database, body: Invitation) -> Invited:
    """Whom it is for. This does not use it up."""
    return Invited(name=passwords.invitation(db, body.secret).user.name)


@router.post("/invitation/accept", status_code=204, **needs("nobody"))
def accept_invitation(request: Request, response: Response, db: Database, body: Acceptance) -> None:
    """Choose a password, and sign in."""
    set_session(request, response, passwords.accept_invitation(db, body.secret, body.password, address_of(request)))


@router.post("/sign-out", status_code=204)
def sign_out(request: Request, response: Response, db: Database, used: UsedCredential) -> None:
    """Ends this session. A token is left as it is."""
    if used.kind == "session":
        credentials.revoke(db, used)
    set_session(request, response, None)


@router.put("/account/password", status_code=204)
def change_password(db: Database, used: UsedCredential, body: PasswordChange) -> None:
    """Ends your other sessions, but not your tokens."""
    passwords.change(db, used, body.current, body.new)


@router.get("/account/credentials")
def list_credentials(db: Database, used: UsedCredential) -> list[CredentialOut]:
    """Your sessions and tokens, the newest first."""
    held = credentials.held_by(db, used.user)
    return [CredentialOut.model_validate(vars(one) | {"current": one.id == used.id}) for one in held]


@router.post("/account/tokens", status_code=201)
def create_token(db: Database, user: CurrentUser, body: NewToken) -> Token:
    """It acts as you, with whatever role you have when it is used."""
    return Token(token=credentials.issue(db, user, "token", body.label))


@router.delete("/account/credentials/{credential_id}", status_code=204)
def revoke_credential(db: Database, user: CurrentUser, credential_id: PathId) -> None:
    credentials.revoke(db, credentials.find(db, user, credential_id))
