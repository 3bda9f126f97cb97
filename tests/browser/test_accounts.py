"""From a laptop's one user to a laboratory's accounts."""

import pytest
from playwright.sync_api import expect
from tests.served import serve

PASSWORD = "rutile and anatase"
NAME = "<b>Équipe</b> 二"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Of its own, since a password changes what every stranger sees."""
    with serve(tmp_path_factory.mktemp("accounts"), "--no-worker") as server:
        yield server


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def sign_in(page, password):
    page.get_by_label("Name").fill(NAME)
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")


def test_an_invited_user_chooses_a_password_signs_in_and_is_deactivated(page, open_page, served, expected_errors):
    expected_errors.append("status of 401")
    page.get_by_role("link", name="Users").click()
    press(page, "New user")
    page.get_by_label("Name").fill(NAME)
    page.get_by_label("Role").select_option("Viewer")
    press(page, "Add")
    link = page.get_by_role("textbox", name=f"Invitation for {NAME}").input_value()
    press(page, "Close")
    expect(page.get_by_role("row", name=NAME)).to_contain_text("No password yet")

    theirs = open_page(link)
    expect(theirs.get_by_label("Name")).to_have_value(NAME)
    theirs.get_by_label("New password").fill(PASSWORD)
    theirs.get_by_label("The same again").fill("a slip")
    press(theirs, "Save and sign in")
    expect(theirs.get_by_role("alert")).to_contain_text("differ")
    theirs.get_by_label("The same again").fill(PASSWORD)
    press(theirs, "Save and sign in")
    press(theirs, f"Signed in as {NAME}")
    expect(theirs.get_by_role("link", name="Users")).to_have_count(0)
    press(theirs, "Sign out")
    expect(theirs.get_by_role("heading", name="Sign in", exact=True)).to_be_visible()
    theirs.goto(link)
    expect(theirs.get_by_role("alert")).to_contain_text("has been used")

    theirs.goto("/account")
    sign_in(theirs, "a wrong guess")
    expect(theirs.get_by_role("alert")).to_have_text("The name or the password is wrong.")
    sign_in(theirs, PASSWORD)
    expect(theirs.get_by_role("heading", level=1)).to_have_text(NAME)

    press(page, f"Actions for {NAME}")
    press(page, "Deactivate…")
    press(page, "Deactivate")
    expect(page.get_by_role("row", name=NAME)).to_contain_text("Deactivated")
    press(theirs, "New token")
    theirs.get_by_label("What it is for").fill("Too late")
    press(theirs, "Create")
    expect(theirs.locator("#toasts")).to_contain_text("Your session has ended")

    page.get_by_role("link", name="Audit trail").click()
    page.get_by_role("searchbox").fill("refused")
    expect(page.locator("#trail tbody tr")).to_have_count(1)
    expect(page.locator("#trail tbody")).to_contain_text(f"{NAME}Sign in refused")


def test_a_user_sets_a_password_and_makes_and_revokes_a_token(open_page, served):
    page = open_page(served.link_for("analyst"))
    page.goto("/account")
    press(page, "Set a password")
    page.get_by_label("New password").fill(PASSWORD)
    page.get_by_label("The same again").fill(PASSWORD)
    press(page, "Save")
    expect(page.get_by_role("button", name="Change the password")).to_be_visible()
    expect(page.locator("#sessions")).to_contain_text("This browser")

    press(page, "New token")
    page.get_by_label("What it is for").fill("Nightly upload")
    press(page, "Create")
    script = {"Authorization": f"Bearer {page.get_by_role('textbox', name='Your new token').input_value()}"}
    press(page, "Close")
    assert served.api.get("/about", headers=script).json()["role"] == "analyst"
    press(page, "Revoke…")
    press(page, "Revoke")
    expect(page.locator("#tokens")).to_contain_text("You have none")
    assert served.api.get("/about", headers=script).status_code == 401
