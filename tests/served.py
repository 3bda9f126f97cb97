"""A real `nanometrologia serve` on loopback, with its worker and a data folder of its own."""

import os
import re
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

COMMAND = [sys.executable, "-c", "from nanometrologia.cli import main; main()"]
TIMEOUT_S = 240


@dataclass
class Served:
    url: str
    sign_in_url: str
    token: str
    api: httpx.Client
    """Under /api/v1, with the token."""
    lab: "Lab"  # noqa: F821
    """The server's own database and files, opened in this process."""
    process: subprocess.Popen
    log: Path

    def link_for(self, role, name=None):
        """The sign-in link of a new user."""
        from nanometrologia.lab import accounts

        with self.lab.session() as db:
            user = accounts.add_user(db, name or f"{role} {secrets.token_hex(3)}", role)
            return f"{self.url}/sign-in?token={accounts.issue(db, user, 'link')}"

    def wait(self, sample_id):
        """The sample, once it is done."""
        return self.until(f"/samples/{sample_id}", lambda sample: sample["status"] == "done")

    def until(self, path, is_ready):
        deadline = time.monotonic() + TIMEOUT_S
        while not is_ready(answer := self.api.get(path).raise_for_status().json()):
            assert time.monotonic() < deadline, f"{answer}\n{self.log.read_text()}"
            time.sleep(0.2)
        return answer


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def children(process):
    """Those that run our code, and not multiprocessing's own tracker."""
    return [child for child in psutil.Process(process.pid).children() if "spawn_main" in " ".join(child.cmdline())]


def environment(data_dir, **settings):
    """`laboratory_name="x"` sets NANOMETROLOGIA_LABORATORY_NAME. The user's own settings are left out."""
    settings["data_dir"] = data_dir
    ours = {f"NANOMETROLOGIA_{name.upper()}": str(value) for name, value in settings.items() if value is not None}
    return {name: value for name, value in os.environ.items() if not name.startswith("NANOMETROLOGIA_")} | ours


@contextmanager
def running(command, log, **options):
    with log.open("a") as output:
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT, **options)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(60)
        finally:
            process.kill()


@contextmanager
def serve(data_dir, *options, port=0, **settings):
    """`options` go to the command, such as "--no-worker"; `settings` as for `environment`."""
    from nanometrologia.lab import accounts
    from nanometrologia.lab.installation import Lab
    from nanometrologia.settings import Settings

    data_dir = Path(data_dir)
    data_dir.mkdir(parents=True, exist_ok=True)
    log = data_dir / "server.log"
    log.write_text("")  # an earlier server's address must not be read
    command = [*COMMAND, "serve", "--no-browser", "--port", str(port), *options]
    with running(command, log, env=environment(data_dir, **settings)) as process:
        deadline = time.monotonic() + TIMEOUT_S
        while not (runs := re.search(r"runs at (http\S+)/ .*\n", log.read_text())):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        lab = Lab(Settings(**{"data_dir": data_dir, "database_url": None, **settings}))
        url, printed = runs[1], re.search(r"http\S+token=\S+", log.read_text())
        with lab.session() as db:
            owner = accounts.owner(db)
            token = accounts.issue(db, owner, "token")
            link = printed[0] if printed else f"{url}/sign-in?token={accounts.issue(db, owner, 'link')}"
        headers = {"Authorization": f"Bearer {token}"}
        with httpx.Client(base_url=f"{url}/api/v1", headers=headers, timeout=TIMEOUT_S, trust_env=False) as api:
            yield Served(url, link, token, api, lab, process, log)
        lab.engine.dispose()
