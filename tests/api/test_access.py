"""Who gets an answer."""

import re
from itertools import product

import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient
from tests.api.bench import Bench, refusal

from nanometrologia.lab import accounts
from nanometrologia.lab.tables import Row

pytestmark = pytest.mark.parametrize("new_place", ["sqlite"], indirect=True)

ROLES = ["viewer", "analyst", "approver", "admin"]
# The first pattern that fits gives the role that a route needs.
NEEDS = {
    "GET /(sign-in|invitation|health|ready|fonts/cjk.ttf|api/v1/openapi.json)": None,
    "POST /api/v1/(sign-in|invitation|invitation/accept)": None,
    r"\w+ (/api/v1)?/(users.*|audit)": "admin",
    "POST .*/approvals|(PUT|DELETE) /api/v1/packs/.*": "approver",
    r"\w+ /api/v1/(account/.*|sign-out)": "viewer",
    "GET .*": "viewer",
    ".*": "analyst",
}


def routes(app):
    """The pages too. No row has the ids that they name, so a request that gets through changes nothing."""
    for route in iter_route_contexts(app.routes):
        if not route.path.startswith("/static"):
            for method in route.methods - {"HEAD"}:
                role = next(role for fits, role in NEEDS.items() if re.fullmatch(fits, f"{method} {route.path}"))
                yield method, "http://localhost" + re.sub(r"\{\w+\}", "999999", route.path), role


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
    assert len(list(routes(app))) > 80
    for (method, url, needed), headers in product(routes(app), ({}, {"Authorization": "Bearer nm_wrong"})):
        assert (stranger.request(method, url, headers=headers).status_code == 401) == bool(needed), (method, url)


@pytest.mark.parametrize("role", ROLES)
def test_every_route_answers_its_role_and_no_lower_one(app, role):
    user = Bench(app, role)
    for method, url, needed in routes(app):
        if needed and ROLES.index(role) < ROLES.index(needed):
            assert user.http.request(method, url).status_code == 403, (method, url)
        elif needed == role and not url.endswith("/example"):  # which would take seconds
            assert user.http.request(method, url).status_code in (200, 204, 404, 422), (method, url)


def test_a_stranger_cannot_send_a_large_body_or_sign_someone_in_from_another_site(stranger):
    refusal(stranger.post("/api/v1/sign-in", json={"name": "a", "password": "b" * 30_000}), 413, "too_large")
    refusal(stranger.post("/api/v1/sign-in", json={}, headers={"Origin": "http://other.test"}), 403, "forbidden")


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
    with bench.lab.session() as db:
        stored = str([db.execute(table.select()).all() for table in Row.metadata.sorted_tables])
    assert bench.name in stored
    assert bench.token not in stored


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
def test_a_sub_path_works_whether_or_not_the_proxy_passes_it_on(bench, prefix):
    with bench.restarted(public_url="https://lab.test/sem") as app:
        client = TestClient(app, "https://lab.test", headers=bench.http.headers)
        signed_in = client.get(prefix + link(app), follow_redirects=False)
        assert signed_in.headers["location"] == "/sem/"
        assert {"Path=/sem/", "Secure"} <= set(signed_in.headers["set-cookie"].split("; "))
        (style,) = re.findall(r'href="/sem(/static-\w+/css/base.css)"', client.get(f"{prefix}/").text)
        assert "immutable" in client.get(prefix + style).raise_for_status().headers["cache-control"]
        assert client.get(f"{prefix}{style}.missing").headers["cache-control"] == "no-store"
        refusal(client.get(f"{prefix}/api/v1/samples/999999"), 404, "not_found")
