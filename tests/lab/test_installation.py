"""The database's migrations, the settings, and the commands for users and tokens."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sql
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from tests.postgres import free_port
from typer.testing import CliRunner

from nanometrologia.cli import app
from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.lab import accounts, database
from nanometrologia.lab.accounts import passwords
from nanometrologia.lab.installation import Lab
from nanometrologia.lab.tables import Row
from nanometrologia.resources import resource_dir
from nanometrologia.settings import PREFIX, Settings, read_settings

LATER_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9999", "{head}"

def upgrade():
    with op.batch_alter_table("users") as users:
        users.drop_column("created_at")
    {then}
"""


@pytest.fixture(autouse=True)
def own_data(tmp_path, monkeypatch):
    monkeypatch.setenv(f"{PREFIX}DATA_DIR", str(tmp_path / "données 100%"))
    monkeypatch.delenv(f"{PREFIX}DATABASE_URL", raising=False)


def run(*arguments, typed=None):
    result = CliRunner().invoke(app, arguments, input=typed, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def contents(engine):
    with engine.connect() as connection:
        names = sql.inspect(connection).get_table_names()
        return {name: connection.exec_driver_sql(f"SELECT * FROM {name}").all() for name in names}


def test_the_migrations_make_the_tables_and_leave_foreign_keys_on(new_place):
    with Lab.open(Settings(**new_place())).engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Row.metadata) == []
        with pytest.raises(sql.exc.IntegrityError, match=r"(?i)foreign key"):
            row = {"author": "", "action": "", "detail": "", "sample_id": 1}
            connection.execute(Row.metadata.tables["events"].insert().values(row))


def test_an_upgrade_is_all_or_nothing_and_the_earlier_release_leaves_it_alone(new_place, tmp_path, monkeypatch):
    lab = Lab.open(settings := Settings(**new_place()))
    with lab.session() as db:
        accounts.issue(db, accounts.owner(db), "token")
    before = contents(lab.engine)
    later = shutil.copytree(resource_dir("migrations"), tmp_path / "migrations")

    def upgrade(then):
        (later / "versions" / "later.py").write_text(
            LATER_MIGRATION.format(head=before["alembic_version"][0][0], then=then)
        )
        with monkeypatch.context() as next_release:
            next_release.setattr(database, "resource_dir", lambda _: later)
            Lab.open(settings)

    with pytest.raises(ZeroDivisionError):
        upgrade("1 / 0")
    assert contents(lab.engine) == before
    upgrade("")
    after = contents(lab.engine)
    assert after["users"] != before["users"] and after["credentials"] == before["credentials"]
    if not settings.database_url:
        with closing(sqlite3.connect(settings.data_dir / "nanometrologia.before-9999.sqlite")) as copy:
            assert copy.execute("SELECT * FROM users").fetchall() == before["users"]
    with pytest.raises(NanoMetrologIAError, match="newer release"):
        Lab.open(settings)
    assert contents(lab.engine) == after


def test_a_token_is_printed_alone_before_any_server_has_run_and_can_be_revoked():
    (token,) = run("token", "create").splitlines()
    with Lab(read_settings()).session() as db:
        assert accounts.identify(db, token, "token").user.role == "admin"
        run("token", "revoke", typed=token)
        assert accounts.identify(db, token, "token") is None


def test_users_are_managed_from_the_command_line():
    run("user", "add", "Head", "--role", "admin", typed="twelve letters\ntwelve letters\n")
    with pytest.raises(NanoMetrologIAError, match="12 to"):
        run("user", "add", "Night", "--password-stdin", typed="short\n")
    run("user", "add", "Night", "--password-stdin", typed="twelve letters\n")
    run("user", "password", "night", "--password-stdin", typed=" with  spaces kept \n")
    run("user", "change", "Night", "--role", "approver", "--rename", "Night shift")
    token = run("token", "create", "--user", "night shift").strip()
    with Lab(read_settings()).session() as db:
        assert accounts.identify(db, token, "token").user.role == "approver"
        session = passwords.sign_in(db, "Night shift", " with  spaces kept ", "")
        run("user", "revoke", "Night shift")
        assert accounts.identify(db, token, "token") is accounts.identify(db, session, "session") is None
    run("user", "change", "Night shift", "--deactivate")
    assert run("user", "list").split() == ["admin", "active", "Head", "approver", "deactivated", "Night", "shift"]
    with pytest.raises(NanoMetrologIAError, match="only admin"):
        run("user", "change", "Head", "--deactivate")


@pytest.mark.parametrize(
    ("name", "value", "told"),
    [
        ("MAX_UPLOAD_GB", "lots", f"{PREFIX}MAX_UPLOAD_GB"),
        ("DATABASE_URL", "mysql://lab:hush@127.0.0.1/lab", f"{PREFIX}DATABASE_URL"),
        ("DATABASE_URL", "postgresql://lab:hush@127.0.0.1:{port}/lab", "cannot be opened"),
    ],
)
def test_a_bad_setting_is_named_but_its_password_is_not(monkeypatch, name, value, told):
    monkeypatch.setenv(PREFIX + name, value.format(port=free_port()))
    with pytest.raises(NanoMetrologIAError, match=told) as raised:
        Lab.open(read_settings())
    assert "hush" not in str(raised.value)


@pytest.mark.parametrize("name", Settings.model_fields)
def test_every_setting_is_documented(name):
    assert f"| `{PREFIX}{name.upper()}` |" in (Path(__file__).parents[2] / "docs" / "settings.md").read_text("utf-8")
