"""docker-compose.yml's services as plain processes, on PostgreSQL, behind the manual's nginx with TLS."""

import re
import shutil
import signal
import ssl
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pytest
import sqlalchemy as sql
import yaml
from tests.api.bench import scene, tiff
from tests.postgres import free_port
from tests.served import COMMAND, TIMEOUT_S, children, environment, running, wait_until

from nanometrologia.lab import roster
from nanometrologia.lab.installation import Lab
from nanometrologia.lab.tables import Image, Output
from nanometrologia.settings import Settings
from nanometrologia.web.static import static_path

ROOT = Path(__file__).parents[2]
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text("utf-8"))["services"]
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
PASSWORD = "not in any log"
PROXY = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log nginx.log;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem; {location} }}
}}
"""

pytestmark = pytest.mark.skipif(not (NGINX and shutil.which("openssl")), reason="needs nginx and openssl")


def proxy(folder, port, web_port):
    certificate = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    openssl = f"openssl req -x509 -nodes -keyout key.pem -out cert.pem {certificate}"
    subprocess.run(openssl.split(), cwd=folder, check=True, capture_output=True)
    location = re.search(r"```nginx\n(.*?)```", (ROOT / "docs" / "deployment.md").read_text("utf-8"), re.DOTALL)[1]
    (folder / "nginx.conf").write_text(PROXY.format(port=port, location=location.replace(":8000", f":{web_port}")))
    return running([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], folder / "nginx.log")


def answers(client, url):
    with suppress(httpx.TransportError):
        return client.get(url).status_code


def test_a_laboratory_behind_its_proxy_outlives_a_worker_and_the_database(tmp_path, postgres):
    port, web_port, url = free_port(), free_port(), postgres.new_database()
    home, log = f"https://localhost:{port}/sem", tmp_path / "services.log"
    settings = {"database_url": url.replace(f":{postgres.password}", ""), "public_url": home, "log_level": "info"}
    variables = environment(tmp_path / "data", **settings, worker_timeout_s=3) | {"PGPASSWORD": postgres.password}

    def start(service):
        on_loopback = {"0.0.0.0": "127.0.0.1", "8000": str(web_port)}
        words = [on_loopback.get(word, word) for word in SERVICES[service]["command"][1:]]
        return stack.enter_context(running([*COMMAND, *words], log, env=variables))

    def rows(*columns):
        with lab.session() as db:
            return db.execute(sql.select(*columns)).all()

    with ExitStack() as stack:
        stack.enter_context(proxy(tmp_path, port, web_port))
        web, first = start("web"), start("worker")
        add_admin = [*COMMAND, "user", "add", "Head", "--role", "admin", "--password-stdin"]
        subprocess.run(add_admin, input=PASSWORD, text=True, env=variables, check=True)
        trusted = ssl.create_default_context(cafile=tmp_path / "cert.pem")
        browser = httpx.Client(base_url=f"{home}/api/v1", verify=trusted, timeout=TIMEOUT_S, trust_env=False)
        browser.headers["Origin"] = f"https://localhost:{port}"
        stack.enter_context(browser)
        lab = Lab(Settings(data_dir=tmp_path / "data", database_url=url))
        wait_until(lambda: answers(browser, f"{home}/ready") == 200)

        assert f'src="/sem{static_path()}/lab/sign-in.js"' in browser.get(f"{home}/").text
        signed_in = browser.post("/sign-in", json={"name": "Head", "password": PASSWORD}).raise_for_status()
        assert {"Path=/sem/", "Secure", "HttpOnly"} <= set(signed_in.headers["set-cookie"].split("; "))
        invitation = browser.post("/users/1/invitation").json()["link"]
        assert invitation.startswith(f"{home}/invitation#") and browser.get(invitation).status_code == 200

        # The first worker freezes in mid-job. A second takes over, and then the first wakes and finishes too.
        file = {"files": ("a.tif", tiff(scene().pixels))}
        browser.post("/samples", json={"name": "Shared"}).raise_for_status()
        browser.post("/samples/1/images", files=file).raise_for_status()
        wait_until(lambda: rows(Image.status) == [("outlining",)])
        for process in (frozen := [first, *children(first)]):
            process.send_signal(signal.SIGSTOP)
            stack.callback(process.send_signal, signal.SIGCONT)
        assert rows(Output.id) == []
        second = start("worker")
        assert '"status":"done"' in browser.get("/samples/1/events").text
        for process in frozen:
            process.send_signal(signal.SIGCONT)
        wait_until(lambda: "nanometrologia_workers 2.0" in browser.get(f"{home}/metrics").text)

        postgres.crash()
        assert [answers(browser, f"{home}/{path}") for path in ("health", "ready", "")] == [200, 503, 503]
        postgres.start()
        again = browser.post("/measure", files=file).raise_for_status().json()
        assert browser.get("/samples/1/summary.json").json()["statistics"] == again["statistics"]
        assert len(rows(Output.id)) == len(rows(Image.id)) == 2

    assert [process.returncode for process in (web, first, second)] == [0, 0, 0], "SIGTERM is a clean stop"
    with lab.session() as db:
        assert roster.listed(db) == set()
    logged = log.read_text() + (tmp_path / "nginx.log").read_text()
    assert f"[{signed_in.headers['x-request-id']}] POST /sem/api/v1/sign-in 204" in logged
    for secret in (PASSWORD, postgres.password, "nm_"):
        assert secret not in logged
