"""Passwords, invitations, sessions, tokens and the users' page."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import sqlalchemy as sql
from fastapi.testclient import TestClient
from tests.api.bench import Bench, application, refusal

from nanometrologia.lab.accounts import passwords, users
from nanometrologia.lab.tables import Credential, SignInAttempt, now

PASSWORD = "rutile et anatase é"


def browser(app):
    return TestClient(app, "http://localhost/api/v1")


def sign_in(client, name, password=PASSWORD):
    return client.post("/sign-in", json={"name": name, "password": password})


@pytest.fixture
def admin(app):
    return Bench(app, "admin")


@pytest.fixture
def member(bench):
    """Has a token and a password."""
    bench.call("PUT", "/account/password", {"new": PASSWORD})
    return bench


@pytest.fixture
def session(member):
    sign_in(client := browser(member.app), member.name).raise_for_status()
    return client


def invitation(admin, user_id):
    page, secret = admin.post(f"/users/{user_id}/invitation")["link"].split("#")
    assert page == "http://localhost/invitation"
    return secret


def test_a_new_user_has_no_password_until_they_accept_their_invitation(app, admin):
    user, client = admin.post("/users", {"name": " Équipe 二 ", "role": "viewer"}), browser(app)
    refusal(admin.http.post("/users", json={"name": "éQUIPE 二"}), 409, "conflict")
    refusal(sign_in(client, "Équipe 二", ""), 401)
    replaced, secret = invitation(admin, user["id"]), invitation(admin, user["id"])
    assert client.post("/invitation", json={"secret": secret}).json() == {"name": "Équipe 二"}

    def accept(secret, password=PASSWORD):
        return client.post("/invitation/accept", json={"secret": secret, "password": password})

    assert "12 to" in refusal(accept(secret, "short"), 422)
    assert [accept(one).status_code for one in (replaced, secret, secret)] == [401, 204, 401]
    assert client.get("/about").json()["role"] == "viewer"
    assert sign_in(browser(app), "équipe 二", PASSWORD.replace("é", "e\u0301")).status_code == 204
    with admin.lab.session() as db:
        assert users.find(db, user["id"]).password_hash.startswith("$argon2id$")


@pytest.mark.parametrize("exists", [True, False])
def test_guessing_is_throttled_whether_or_not_the_name_exists(member, admin, exists):
    name, client = member.name if exists else f"not {member.name}", browser(member.app)
    wrong = {refusal(sign_in(client, name, "a guess"), 401) for _ in range(passwords.MOST_ATTEMPTS)}
    assert wrong == {"The name or the password is wrong."}
    refusal(sign_in(client, name.upper()), 429, "throttled")
    assert admin.get("/audit", q=f"sign_in_refused {name}")["total"] >= passwords.MOST_ATTEMPTS * exists
    with member.lab.session() as db:
        db.execute(sql.update(SignInAttempt).values(created_at=now() - passwords.ATTEMPTS_FORGOTTEN_AFTER))
        db.commit()
    assert sign_in(client, name).status_code == (204 if exists else 401)


def test_a_new_password_needs_the_old_one_and_ends_the_other_sessions(member, session):
    sign_in(other := browser(member.app), member.name)
    refusal(session.put("/account/password", json={"current": "wrong", "new": "x" * 12}), 422)
    session.put("/account/password", json={"current": PASSWORD, "new": "x" * 12}).raise_for_status()
    assert [client.get("/about").status_code for client in (session, other, member.http)] == [200, 401, 200]
    assert [sign_in(other, member.name, one).status_code for one in (PASSWORD, "x" * 12)] == [401, 204]


def test_signing_out_or_expiry_ends_a_session_on_the_server(member, session):
    (copy := browser(member.app)).cookies = dict(session.cookies)
    assert copy.get("/about").status_code == 200
    session.post("/sign-out").raise_for_status()
    refusal(copy.get("/about"), 401)
    sign_in(session, member.name).raise_for_status()
    with member.lab.session() as db:
        own = sql.update(Credential).filter_by(user_id=member.id, kind="session")
        db.execute(own.values(expires_at=now() - timedelta(seconds=1)))
        db.commit()
    refusal(session.get("/about"), 401)


def test_a_token_is_listed_and_revoked_by_its_holder_alone(bench, admin):
    script = {"Authorization": f"Bearer {bench.post('/account/tokens', {'label': 'Nightly'})['token']}"}
    assert bench.http.get("/about", headers=script).json()["user"] == bench.name
    new, used = bench.get("/account/credentials")
    assert (new["label"], new["current"], used["current"]) == ("Nightly", False, True)
    refusal(admin.http.delete(f"/account/credentials/{new['id']}"), 404)
    bench.call("DELETE", f"/account/credentials/{new['id']}")
    refusal(bench.http.get("/about", headers=script), 401)


def test_an_admins_changes_bite_at_once(admin, member, session):
    admin.call("PATCH", f"/users/{member.id}", {"role": "viewer"})
    refusal(session.post("/samples", json={"name": "a"}), 403)
    admin.call("DELETE", f"/users/{member.id}/credentials")
    assert [client.get("/about").status_code for client in (session, member.http)] == [401, 401]
    sign_in(session, member.name).raise_for_status()
    admin.call("PATCH", f"/users/{member.id}", {"active": False})
    refusal(sign_in(session, member.name), 401)
    refusal(admin.http.post(f"/users/{member.id}/invitation"), 409)
    admin.call("PATCH", f"/users/{member.id}", {"active": True})
    refusal(session.get("/about"), 401)
    assert admin.get("/audit", limit=1)["items"][0]["detail"] == f"{member.name}: active: false → true"


def test_the_last_admin_stays_even_when_two_step_down_at_once(new_place):
    with application(**new_place()) as app, ThreadPoolExecutor(2) as pool:
        first, second = Bench(app, "admin"), Bench(app, "admin")
        first.call("PATCH", "/users/1", {"active": False})
        answers = pool.map(lambda one: one.http.patch(f"/users/{one.id}", json={"role": "viewer"}), (first, second))
        assert sorted(answer.status_code for answer in answers) == [200, 409]
