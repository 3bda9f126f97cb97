"""The audit trail, and approval."""

import hashlib
import io

import pytest
from pypdf import PdfReader
from tests.api.bench import PIXEL_NM, Bench, noise, publish, refusal, squares, tiff

from nanometrologia.lab import results


def trail(bench, sample, **query):
    """The oldest first."""
    return bench.get(f"/samples/{sample}/audit", **query)["items"][::-1]


def first_page(pdf):
    return " ".join(PdfReader(io.BytesIO(pdf)).pages[0].extract_text().split())


def test_the_trail_says_who_changed_what(bench):
    sample, image = bench.outlined()
    colleague = Bench(bench.app)
    colleague.edit(image, "set_class", particle_ids=[3, 2], particle_class="masked")
    colleague.post(f"/images/{image}/undo")
    bench.call("PUT", f"/images/{image}/scale", {"pixel_size": 5})
    colleague.call("PATCH", f"/samples/{sample}", {"lot": "7", "method": {"size_min_nm": 20}})
    bench.call("PUT", f"/images/{image}/area", {"left": 0, "top": 0, "right": 300, "bottom": 200})
    bench.post(f"/samples/{sample}/cancel")
    expected = [
        (bench.name, "sample_created", ""),
        (bench.name, "file_added", hashlib.sha256(tiff(noise())).hexdigest()),
        ("NanoMetrologIA", "analysed", bench.lab.pack().checksum),
        (colleague.name, "edited", "Set class particles 2, 3 as masked"),
        (colleague.name, "edited", "Undo particles 2, 3"),
        (bench.name, "scale_changed", f"→ 5 nm/px (entered by {bench.name})"),
        (colleague.name, "sample_changed", 'lot: "" → "7"; size_min_nm: none → 20.0'),
        (bench.name, "area_changed", "→ x 0 to 300, y 0 to 200"),
        (bench.name, "analysis_cancelled", ""),
    ]
    for event, (author, action, detail) in zip(trail(bench, sample), expected, strict=True):
        assert (event["author"], event["action"]) == (author, action)
        assert detail in event["detail"]
    assert [event["image_name"] for event in trail(bench, sample, q="MASKED edited")] == ["a.tif"]
    assert bench.http.get(f"/images/{image}/original").content == tiff(noise())


def test_the_trail_outlives_what_was_deleted(bench):
    sample, image = bench.outlined(bench.sample("Soon_gone"))
    bench.edit(image, "delete", particle_ids=[1])
    bench.call("DELETE", f"/images/{image}")
    bench.call("DELETE", f"/samples/{sample}")
    events = Bench(bench.app, "admin").get("/audit", q="soon_gone")["items"]
    assert [event["action"] for event in events[:3]] == ["sample_deleted", "image_deleted", "edited"]
    assert {event["sample_id"] for event in events} == {None}


def test_the_edits_effect_is_the_median_with_and_without_them(bench):
    sample, image = bench.outlined()
    bench.outlined(sample, "b.tif", seed=1)
    before = bench.median(sample)
    bench.edit(image, "delete", particle_ids=list(range(1, 13)))
    bench.edit(image, "delete", particle_ids=[24])
    bench.post(f"/images/{image}/undo")
    effect = bench.get(f"/samples/{sample}/edit-effect")
    assert (effect["edits"], effect["authors"]) == (1, [bench.name])
    assert effect["model_d50_nm"] == before < effect["d50_nm"] == bench.median(sample)
    (shift,) = effect["images"]
    # The sides ran from 11 to 34 px, and now run from 23. The frame's correction moves a median by under a pixel.
    assert [shift["model_d50_nm"], shift["d50_nm"]] == pytest.approx([22.5 * PIXEL_NM, 28.5 * PIXEL_NM], abs=PIXEL_NM)


def test_approval_freezes_a_revision_and_a_later_edit_starts_another(app, bench, monkeypatch):
    approver, (sample, image) = Bench(app, "approver"), bench.outlined()
    url, seen, median = f"/samples/{sample}", bench.get(f"/samples/{sample}")["revision"], bench.median(sample)

    def state():
        now = bench.get(url)
        return (
            now["approved"],
            now["approval_count"],
            bench.get(f"{url}/summary.json")["sample"]["approval"] is not None,
        )

    refusal(approver.http.post(f"{url}/approvals", json={"base_revision": seen - 1}), 409, "conflict")
    approval = approver.post(f"{url}/approvals", {"base_revision": seen, "comment": "Checked"})
    report = bench.http.get(f"{url}/report.pdf").content
    assert hashlib.sha256(report).hexdigest() == approval["files"]["report.en.pdf"]
    assert f"Revision 1, approved by {approver.name}" in first_page(report)
    assert "Révision 1" in first_page(bench.http.get(f"{url}/report.pdf?language=fr").content)
    assert "already" in refusal(approver.http.post(f"{url}/approvals"), 409, "conflict")

    bench.upload(sample, ("a.tif", tiff(noise())))
    bench.call("PATCH", url, {"archived": True, "name": "Sample"})
    bench.call("DELETE", f"/images/{image}/scale")
    bench.call("DELETE", f"/images/{image}/area")
    bench.post(f"{url}/cancel"), bench.post(f"{url}/retry")
    assert "approved revision 1" in refusal(bench.http.delete(f"/images/{image}"), 409)
    refusal(approver.http.delete(url), 403)
    assert state() == (True, 1, True), "none of that changed the report"
    with monkeypatch.context() as upgraded:
        upgraded.setattr(results, "__version__", "99")
        assert state() == (True, 1, False), "only the frozen files vouch for what another release computed"

    bench.edit(image, "delete", particle_ids=[1, 2, 3])
    assert state() == (False, 1, False)
    assert "DRAFT" in first_page(bench.http.get(f"{url}/report.pdf").content)
    assert bench.http.get(f"{url}/approvals/1/report.pdf").content == report
    assert bench.get(f"{url}/approvals/1/summary.json")["headline"]["median"]["value"] == median < bench.median(sample)
    refusal(bench.http.get(f"{url}/approvals/2/particles.csv"), 404)

    assert approver.post(f"{url}/approvals")["number"] == 2
    bench.post(f"/images/{image}/analyses")
    publish(bench.lab, image, squares(growth=1))
    assert state() == (False, 2, False)
    assert [event["detail"] for event in trail(bench, sample, q="approved")] == ["Revision 1: Checked", "Revision 2"]
    Bench(app, "admin").call("DELETE", url)


def test_nothing_unfinished_or_changed_meanwhile_is_approved(app, bench, monkeypatch):
    approver, sample = Bench(app, "approver"), bench.sample()
    assert "no images" in refusal(approver.http.post(f"/samples/{sample}/approvals"), 409, "not_ready")
    (image,) = bench.upload(sample, ("a.tif", tiff(noise())))
    assert "still being analysed" in refusal(approver.http.post(f"/samples/{sample}/approvals"), 409, "not_ready")
    publish(bench.lab, image["id"], squares())

    def write_while_someone_edits(*_):
        bench.edit(image["id"], "delete", particle_ids=[1])
        return bench.lab.originals.scratch_folder()

    monkeypatch.setattr(app.state.exporter, "write_approved", write_while_someone_edits)
    refusal(approver.http.post(f"/samples/{sample}/approvals"), 409, "conflict")
    assert bench.get(f"/samples/{sample}/approvals") == []
