"""The database's migrations, the settings and the token command."""

from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from typer.testing import CliRunner

from nanometrologia.cli import app
from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.lab import accounts
from nanometrologia.lab.installation import Lab
from nanometrologia.lab.tables import Row
from nanometrologia.settings import PREFIX, Settings, read_settings


@pytest.fixture(autouse=True)
def own_data(tmp_path, monkeypatch):
    monkeypatch.setenv(f"{PREFIX}DATA_DIR", str(tmp_path / "données 100%"))
    monkeypatch.delenv(f"{PREFIX}DATABASE_URL", raising=False)


def test_the_migrations_make_the_tables_and_leave_foreign_keys_on():
    with Lab.open(read_settings()).engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Row.metadata) == []
        assert connection.exec_driver_sql("PRAGMA foreign_keys").scalar() == 1


def test_a_database_of_a_newer_release_is_refused():
    with Lab.open(read_settings()).engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(NanoMetrologIAError, match="another release"):
        Lab.open(read_settings())


def test_a_token_is_printed_alone_before_any_server_has_run_and_can_be_revoked():
    (token,) = CliRunner().invoke(app, ["token", "create"], catch_exceptions=False).output.splitlines()
    with Lab(read_settings()).session() as db:
        assert accounts.identify(db, token, "token").role == "admin"
        CliRunner().invoke(app, ["token", "revoke"], input=token, catch_exceptions=False)
        assert accounts.identify(db, token, "token") is None


def test_a_bad_setting_is_named(monkeypatch):
    monkeypatch.setenv(f"{PREFIX}MAX_UPLOAD_GB", "lots")
    with pytest.raises(NanoMetrologIAError, match=f"{PREFIX}MAX_UPLOAD_GB"):
        read_settings()


@pytest.mark.parametrize("name", Settings.model_fields)
def test_every_setting_is_documented(name):
    assert f"| `{PREFIX}{name.upper()}` |" in (Path(__file__).parents[2] / "docs" / "settings.md").read_text("utf-8")
