"""Who gets an answer."""

import re
from itertools import product

import pytest
from fastapi.testclient import TestClient
from tests.api.bench import Bench, refusal

from nanometrologia.lab import accounts

PAGES = ["/", "/compare", "/methods", "/api/docs", "/samples/1", "/samples/1/results"]


def operations(app):
    paths = app.openapi()["paths"]
    return [(method, re.sub(r"\{\w+\}", "1", path)) for path in paths for method in paths[path]]


def link(app, kind="link"):
    with app.state.lab.session() as db:
        return f"/sign-in?token={accounts.issue(db, accounts.owner(db), kind)}"


@pytest.fixture
def stranger(app):
    return TestClient(app, "http://localhost")


@pytest.fixture
def browser(app, stranger):
    stranger.get(link(app)).raise_for_status()
    return stranger


def test_no_route_or_page_answers_a_stranger(app, stranger):
    assert len(operations(app)) > 40
    for (method, path), headers in product(operations(app), ({}, {"Authorization": "Bearer nm_wrong"})):
        refusal(stranger.request(method, path, headers=headers), 401, "unauthorized")
    assert {stranger.get(path).status_code for path in PAGES} == {401}


def test_a_viewer_reads_but_cannot_write(app):
    viewer = Bench(app, "viewer")
    assert viewer.get("/about")["role"] == "viewer"
    for method, path in operations(app):
        if method != "get":
            refusal(viewer.http.request(method, f"http://localhost{path}"), 403, "forbidden")


def test_the_sign_in_link_gives_a_cookie_that_scripts_cannot_read(app, stranger):
    answer = stranger.get(link(app), follow_redirects=False)
    assert answer.headers["location"] == "/"
    assert {"httponly", "samesite=lax"} <= set(answer.headers["set-cookie"].lower().split("; "))
    home = stranger.get("/").raise_for_status()
    assert "default-src 'self'" in home.headers["content-security-policy"]


def test_a_secret_serves_only_its_own_purpose_and_is_not_stored(app, bench, stranger):
    once = link(app, "single_use_link")
    assert stranger.get("/api/v1/about", headers={"Authorization": f"Bearer {once.split('=')[1]}"}).status_code == 401
    assert stranger.get(f"/sign-in?token={bench.token}").status_code == 401
    assert [stranger.get(once).status_code for _ in range(2)] == [200, 401]
    stored = b"".join(path.read_bytes() for path in bench.lab.settings.data_dir.glob("*.sqlite*"))
    assert bench.name.encode() in stored
    assert bench.token.encode() not in stored


def test_a_revoked_token_stops_working(bench):
    with bench.lab.session() as db:
        accounts.revoke(db, bench.token)
    refusal(bench.http.get("/about"), 401)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-Fetch-Site": "same-origin"}, 201),
        ({"Origin": "http://localhost"}, 201),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://localhost:9999"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_the_cookie_allows_changes_only_from_our_own_pages(browser, headers, status):
    assert browser.post("/api/v1/samples", json={"name": "a"}, headers=headers).status_code == status


@pytest.mark.parametrize(
    ("host", "status"),
    [("127.0.0.1:8000", 200), ("[::1]:8000", 200), ("other.test", 403), ("localhost.other.test", 403), ("[", 403)],
)
def test_only_our_own_names_are_answered(bench, host, status):
    assert bench.http.get("/about", headers={"Host": host}).status_code == status


@pytest.mark.parametrize("prefix", ["/sem", ""])
def test_a_sub_path_works_whether_or_not_the_proxy_passes_it_on(install, bench, prefix):
    with install(data_dir=bench.lab.settings.data_dir, public_url="https://lab.test/sem") as app:
        client = TestClient(app, "https://lab.test", headers=bench.http.headers)
        signed_in = client.get(prefix + link(app), follow_redirects=False)
        assert signed_in.headers["location"] == "/sem/"
        assert {"Path=/sem/", "Secure"} <= set(signed_in.headers["set-cookie"].split("; "))
        assert 'href="/sem/static/css/base.css"' in client.get(f"{prefix}/").text
        assert client.get(f"{prefix}/static/css/base.css").status_code == 200
        refusal(client.get(f"{prefix}/api/v1/samples/999999"), 404, "not_found")
