"""The pages' scripts and styles."""

import pytest

from nanometrologia.resources import resource_dir
from nanometrologia.web.static import static_path


@pytest.mark.parametrize("encoding", ["gzip", "identity"])
def test_a_script_comes_whole_in_an_encoding_that_the_browser_takes(bench, encoding):
    answer = bench.http.get(f"http://localhost{static_path()}/js/api.js", headers={"Accept-Encoding": encoding})
    assert answer.content == (resource_dir("frontend") / "static/js/api.js").read_bytes()
    assert answer.headers.get("content-encoding", "identity") == encoding
    assert answer.headers["content-type"].startswith("text/javascript")
    assert "immutable" in answer.headers["cache-control"]


@pytest.mark.parametrize("name", ["js", "js/missing.js", "%2e%2e/templates/base.html"])
def test_nothing_else_is_served_or_cached_there(bench, name):
    answer = bench.http.get(f"http://localhost{static_path()}/{name}")
    assert (answer.status_code, answer.headers["cache-control"]) == (404, "no-store")
