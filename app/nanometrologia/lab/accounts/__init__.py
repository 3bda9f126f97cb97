"""Users, their passwords, and the secrets that stand for them."""

from nanometrologia.lab.accounts.credentials import SESSION_LIFETIME, identify, issue
from nanometrologia.lab.accounts.users import add_user, has_role, owner, require_role

__all__ = ["SESSION_LIFETIME", "add_user", "has_role", "identify", "issue", "owner", "require_role"]
