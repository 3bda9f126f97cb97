"""Managing the laboratory's users."""

from datetime import datetime

from fastapi import Request
from pydantic import BaseModel, Field

from nanometrologia.lab.accounts import credentials, users
from nanometrologia.lab.tables import Role, User
from nanometrologia.web.api.routing import api_router
from nanometrologia.web.dependencies import Database, PathId

router = api_router("Users", role="admin")


class UserOut(BaseModel):
    id: int
    name: str
    role: Role
    active: bool
    has_password: bool
    created_at: datetime

    @classmethod
    def of(cls, user: User) -> "UserOut":
        return cls.model_validate({"has_password": user.password_hash is not None} | vars(user))


class InvitationOut(BaseModel):
    link: str = Field(description="Whoever opens it chooses this user's password. It works once, for 7 days.")


@router.get("/users")
def list_users(db: Database) -> list[UserOut]:
    return [UserOut.of(user) for user in users.all_by_name(db)]


@router.post("/users", status_code=201)
def add_user(db: Database, body: users.NewUser) -> UserOut:
    """With no password. Invite them next."""
    return UserOut.of(users.add_user(db, body.name, body.role))


@router.patch("/users/{user_id}")
def change_user(db: Database, user_id: PathId, body: users.UserChange) -> UserOut:
    """The last active admin cannot be demoted or deactivated."""
    user = users.find(db, user_id)
    users.change(db, user, body)
    return UserOut.of(user)


@router.post("/users/{user_id}/invitation", status_code=201)
def invite_user(request: Request, db: Database, user_id: PathId) -> InvitationOut:
    """For a new user, or one who has forgotten their password."""
    home = str(db.lab.settings.public_url or request.base_url).rstrip("/")
    # After the #, the secret reaches no proxy's log.
    return InvitationOut(link=f"{home}/invitation#{credentials.invite(db, users.find(db, user_id))}")


@router.delete("/users/{user_id}/credentials", status_code=204)
def revoke_user_credentials(db: Database, user_id: PathId) -> None:
    """Ends every session, token and invitation of the user. Their password stays."""
    credentials.revoke_all(db, users.find(db, user_id))
