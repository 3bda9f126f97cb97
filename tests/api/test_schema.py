"""schemathesis against our own server on loopback: no 5xx, and no departure from the schema."""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)
from tests.api.bench import noise, publish, squares, tiff
from tests.served import serve

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """With no worker, the rows stay as they are made here."""
    with serve(tmp_path_factory.mktemp("schema"), "--no-worker") as server:
        yield server


@pytest.fixture(scope="module")
def api_schema(server):
    return schemathesis.openapi.from_dict(server.api.get("/openapi.json").json())


@pytest.fixture
def ids(server):
    """Random ids would find only 404s, so requests go to rows that exist."""
    sample = server.api.post("/samples", json={"name": "Fuzzed"}).json()["id"]
    image = server.api.post(f"/samples/{sample}/images", files={"files": ("a.tif", tiff(noise()))}).json()[0]["id"]
    publish(server.lab, image, squares())
    method = server.api.post("/methods", json={"name": f"Fuzzed {sample}", "method": {}}).json()["id"]
    return {"sample_id": sample, "image_id": image, "method_id": method, "particle_id": 1}


# The example takes no input, and seconds for each call.
schema = schemathesis.pytest.from_fixture("api_schema").exclude(path="/api/v1/samples/example")


@schema.parametrize()
@settings(
    max_examples=8,
    deadline=None,
    derandomize=True,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
def test_every_answer_keeps_to_the_schema(case, server, ids):
    case.path_parameters = {name: ids.get(name, value) for name, value in (case.path_parameters or {}).items()}
    response = case.call(base_url=server.url, headers={"Authorization": f"Bearer {server.token}"}, timeout=240)
    case.validate_response(response, checks=CHECKS)
