"""A PostgreSQL server of our own, on loopback."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psycopg

_INITDB = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
IS_INSTALLED = _INITDB is not None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __init__(self, folder, durable):
        self._folder, self._names = Path(folder), count(1)
        self.port, self.password = free_port(), secrets.token_hex()
        self._account = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._account:
            shutil.chown(folder, self._account)
        (password_file := self._folder / "password").write_text(self.password)
        self._run(
            "initdb", "--no-sync", "-U", "lab", "-A", "scram-sha-256", "--pwfile", password_file, "-E", "UTF8",
            "--no-locale",
        )  # fmt: skip
        with (self._folder / "data" / "postgresql.conf").open("a") as file:
            file.write(f"listen_addresses = '127.0.0.1'\nport = {self.port}\nunix_socket_directories = ''\n")
            file.write("" if durable else "fsync = off\n")

    def _run(self, program, *arguments):
        command = [Path(_INITDB).resolve().with_name(program), "-D", self._folder / "data", *arguments]
        subprocess.run(command, check=True, user=self._account, cwd=self._folder, stdout=subprocess.DEVNULL)

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--timeout", "240", "--log", self._folder / "log")

    def crash(self):
        """With no checkpoint, so the next start must recover."""
        self._run("pg_ctl", "stop", "--mode", "immediate")

    def new_database(self):
        """Its URL."""
        server, name = f"postgresql://lab:{self.password}@127.0.0.1:{self.port}", f"lab{next(self._names)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"


@contextmanager
def postgres_server(disk=None, durable=False):
    with tempfile.TemporaryDirectory(dir=disk) as folder:
        server = Postgres(folder, durable)
        server.start()
        try:
            yield server
        finally:
            server.crash()
