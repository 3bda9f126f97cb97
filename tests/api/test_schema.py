"""schemathesis against our own server on loopback: no 5xx, and no departure from the schema."""

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)
from tests.api.bench import noise, publish, squares, tiff
from tests.served import TIMEOUT_S, serve

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
EXAMPLES = {"get": 3, "delete": 2, "post": 8, "put": 8, "patch": 8}


def new_rows(server):
    """Random ids would find only 404s, so requests go to rows that exist."""
    sample = server.api.post("/samples", json={"name": "Fuzzed"}).json()["id"]
    image = server.api.post(f"/samples/{sample}/images", files={"files": ("a.tif", tiff(noise()))}).json()[0]["id"]
    publish(server.lab, image, squares())
    method = server.api.post("/methods", json={"name": f"Fuzzed {sample}", "method": {}}).json()["id"]
    user = server.api.post("/users", json={"name": f"Fuzzed {sample}"}).json()["id"]
    server.api.post("/account/tokens", json={"label": "Fuzzed"})
    token = server.api.get("/account/credentials").json()[0]["id"]
    ids = {"sample": sample, "image": image, "method": method, "particle": 1, "user": user, "credential": token}
    return {f"{name}_id": value for name, value in ids.items()} | {"number": 1}


def fuzz(server, operation, mode, ids):
    @given(operation.as_strategy(generation_mode=mode))
    @settings(
        max_examples=EXAMPLES[operation.method.lower()],
        deadline=None,
        derandomize=True,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    def check(case):
        case.path_parameters = {name: ids.get(name, value) for name, value in (case.path_parameters or {}).items()}
        headers = {"Authorization": f"Bearer {server.token}"}
        case.validate_response(case.call(base_url=server.url, headers=headers, timeout=TIMEOUT_S), checks=CHECKS)

    check()


def test_every_answer_keeps_to_the_schema(tmp_path, subtests):
    with serve(tmp_path, "--no-worker") as server:
        schema = schemathesis.openapi.from_dict(server.api.get("/openapi.json").json())
        operations, for_reading = [result.ok() for result in schema.get_all_operations()], new_rows(server)
        assert len(operations) > 70
        server.api.post(f"/samples/{for_reading['sample_id']}/approvals").raise_for_status()
        for operation in operations:
            if operation.path.endswith("/example"):  # it takes no input, and seconds for each call
                continue
            with subtests.test(operation.label):
                ids = for_reading if operation.method.lower() == "get" else new_rows(server)
                fuzz(server, operation, GenerationMode.POSITIVE, ids)
                if list(operation.body) or list(operation.query):
                    fuzz(server, operation, GenerationMode.NEGATIVE, ids)
        assert server.api.get("/users").is_success, "no request took away the rights that the later ones needed"
