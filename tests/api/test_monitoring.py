"""Readiness, metrics and the log."""

import errno
import logging

import pytest
from prometheus_client.parser import text_string_to_metric_families
from tests.api.bench import noise, refusal, tiff

from nanometrologia.lab import samples


def test_ready_needs_the_data_folder_but_healthy_does_not(bench, monkeypatch, tmp_path):
    assert bench.http.get("http://localhost/ready").json() == {"status": "ready"}
    monkeypatch.setattr(bench.lab.originals, "scratch", tmp_path / "unmounted")
    refusal(bench.http.get("http://localhost/ready"), 503, "unavailable")
    assert bench.http.get("http://localhost/health").status_code == 200


def test_metrics_count_requests_by_route_and_images_by_status(bench):
    def measured():
        families = text_string_to_metric_families(bench.http.get("http://localhost/metrics").text)
        values = {(one.name, *sorted(one.labels.values())): one.value for family in families for one in family.samples}
        uploads = ("nanometrologia_request_seconds_count", "/api/v1/samples/{sample_id}/images", "201", "POST")
        return values.get(uploads, 0), values["nanometrologia_images", "queued"]

    uploads, queued = measured()
    bench.upload(bench.sample(), ("a.tif", tiff(noise())), ("b.tif", tiff(noise(1))))
    assert measured() == (uploads + 1, queued + 2)


def test_a_failure_is_told_by_its_request_id_and_logged_in_full(bench, monkeypatch, caplog):
    monkeypatch.setattr(samples, "search", lambda *_, **__: 1 / 0)
    answer = bench.http.get("/samples", headers={"X-Request-ID": "not an id"})
    assert answer.headers["x-request-id"].isalnum()
    assert answer.headers["x-request-id"] in refusal(answer, 500, "server_error")
    assert "content-security-policy" in answer.headers
    assert [record.exc_info[0] for record in caplog.records if record.levelno == logging.ERROR] == [ZeroDivisionError]


@pytest.mark.parametrize("write", ["tempfile.SpooledTemporaryFile.write", "os.fsync"])
def test_an_upload_to_a_full_disk_says_so_and_keeps_nothing(bench, monkeypatch, write):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    sample = bench.sample()
    monkeypatch.setattr(write, full)
    refusal(bench.http.post(f"/samples/{sample}/images", files={"files": ("a.tif", tiff(noise()))}), 507, "disk_full")
    assert bench.get(f"/samples/{sample}/images") == []
