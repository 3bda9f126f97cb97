from tests.api.conftest import new_place, postgres

__all__ = ["new_place", "postgres"]
