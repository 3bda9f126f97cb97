"""Chromium against a real server. A console error, a script error or an outside request fails the test."""

import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from tests.served import serve

from nanometrologia.simulation import Powder, SceneSettings, simulate
from nanometrologia.simulation.files import write_tiff

# An analysis can take this long on a busy two-core machine.
TIMEOUT_MS = 60_000


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """One server for all browser tests, so each test makes its own samples."""
    with serve(tmp_path_factory.mktemp("served")) as server:
        yield server


# Playwright keeps an event loop running, which would disturb other folders' tests: hence not "session".
@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        # With no system browser, Playwright uses its own (`playwright install chromium`).
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield chromium
        chromium.close()


@pytest.fixture
def expected_errors():
    """Patterns of the console errors that a test provokes: Chromium logs every refused or failed request."""
    return []


@pytest.fixture
def open_page(browser, served, expected_errors):
    """Opens a laptop's window, with its own cookies, at a sign-in link or any other address."""
    contexts, errors, outside = [], [], []

    def open_page(url=served.sign_in_url):
        origin = re.match(r"http://[^/]+", url).group()
        context = browser.new_context(base_url=origin, viewport={"width": 1366, "height": 768})
        context.set_default_timeout(TIMEOUT_MS)
        contexts.append(context)
        local = (f"{origin}/", "data:", "blob:")
        context.on("request", lambda request: request.url.startswith(local) or outside.append(request.url))
        context.on("console", lambda log: log.type == "error" and errors.append(f"{log.text} {log.location['url']}"))
        context.on("weberror", lambda failure: errors.append(str(failure.error)))
        page = context.new_page()
        page.goto(url)
        return page

    yield open_page
    unexpected = [error for error in errors if not any(re.search(pattern, error) for pattern in expected_errors)]
    for context in contexts:
        context.close()
    assert not unexpected
    assert not outside


@pytest.fixture
def page(open_page):
    """Signed in and on the home page."""
    return open_page()


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    """Three small calibrated TIFFs of one simulated powder."""
    folder = tmp_path_factory.mktemp("scenes")
    settings = SceneSettings(320, 240, pixel_size_nm=5.0, powder=Powder(coverage=0.3, agglomerate_size=4))
    paths = [folder / f"field-{number}.tif" for number in (1, 2, 3)]
    for seed, path in enumerate(paths):
        write_tiff(simulate(np.random.default_rng(seed), settings), path)
    return paths


@pytest.fixture(scope="session")
def analysed(served):
    """Makes a sample from files, by name, and returns its id once the analysis has ended."""

    def analysed(name, files, **fields):
        sample_id = served.api.post("/samples", json={"name": name, **fields}).raise_for_status().json()["id"]
        parts = [("files", (file_name, path.read_bytes())) for file_name, path in files.items()]
        served.api.post(f"/samples/{sample_id}/images", files=parts).raise_for_status()
        served.wait(sample_id)
        return sample_id

    return analysed


@pytest.fixture(scope="session")
def measured(analysed, scenes):
    """A sample with a verdict, for tests that change nothing in it."""
    return analysed("Measured powder", {path.name: path for path in scenes}, method={"minimum_particles": 10})
