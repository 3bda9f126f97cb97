"""Samples, methods and the parts of a result."""

import csv
import io
import time
from urllib.parse import unquote

import pytest
from tests.api.bench import PIXEL_NM, refusal

from nanometrologia.metrology import CHART_NAMES

NAMES = ["=1+1", "<b>x</b>", "#let a = 1", "../x", "TiO₂ µ é", "二氧化钛样品", 'a"; b\r\nX-Header: 1', "长" * 200]


def test_samples_are_searched_paged_and_archived(bench):
    ids = [bench.sample(f"TiO₂ Été {n}", lot="100%_zq") for n in range(3)]
    page = bench.get("/samples", q="ete tio2 %_ZQ", limit=2, offset=1)
    assert ([sample["id"] for sample in page["items"]], page["total"]) == ([ids[1], ids[0]], 3)
    bench.call("PATCH", f"/samples/{ids[0]}", {"archived": True, "name": "Old"})
    assert [sample["name"] for sample in bench.get("/samples", q="zq", archived=True)["items"]] == ["Old"]
    assert bench.get("/samples", q="zq")["total"] == 2


def test_a_listed_headline_catches_up_by_itself(bench):
    sample, _ = bench.outlined(bench.sample("catching up"))
    for _ in range(600):
        if (listed := bench.get("/samples", q="catching")["items"][0])["headline_current"]:
            break
        time.sleep(0.05)
    assert listed["headline"]["d50"]["value"] == bench.median(sample)


def test_a_sample_keeps_its_own_copy_of_a_saved_method(bench):
    body = {"name": "Certificate", "method": {"calibration_u_rel": 0.01, "size_min_nm": 50}}
    saved = bench.post("/methods", body)["id"]
    refusal(bench.http.post("/methods", json=body), 409, "conflict")
    sample, _ = bench.outlined(bench.sample(method_id=saved))
    bench.call("PUT", f"/methods/{saved}", body | {"method": {}})
    bench.call("DELETE", f"/methods/{saved}")
    headline = bench.get(f"/samples/{sample}/headline")
    assert headline["counted"] == 22
    assert headline["d50"]["budget"]["calibration"] == pytest.approx(0.01 * headline["d50"]["value"])
    bench.call("PATCH", f"/samples/{sample}", {"method": {}})
    assert bench.get(f"/samples/{sample}/headline")["d50"]["budget"]["calibration"] is None


def test_particles_are_filtered_sorted_and_paged(bench):
    sample, first = bench.outlined()
    bench.outlined(sample, "b.tif", seed=1)
    bench.edit(first, "set_class", particle_ids=[7], particle_class="masked")

    def ids(**query):
        return [row["id"] for row in bench.get(f"/samples/{sample}/particles", **query)["items"]]

    assert ids(sort="area_nm2", descending=True, limit=3, offset=1) == [24, 23, 23]
    assert ids(image_id=first, min=14.5 * PIXEL_NM, max=18.5 * PIXEL_NM, counted=True) == [5, 6, 8]
    assert ids(**{"class": "masked"}) == ids(status="masked") == ids(edited=True) == [7]


def test_every_chart_has_its_numbers_as_json_and_csv(bench):
    sample, _ = bench.outlined()
    for name in CHART_NAMES:
        columns = bench.get(f"/samples/{sample}/charts/{name}", measurand="ecd_nm")["columns"]
        text = bench.http.get(f"/samples/{sample}/charts/{name}.csv?measurand=ecd_nm").text
        assert len(list(csv.DictReader(io.StringIO(text)))) == len(next(iter(columns.values()))) > 0


def test_a_decision_takes_a_particle_off_the_review(bench):
    sample, image = bench.outlined()
    before = bench.get(f"/samples/{sample}/review")
    item = before["audit"]["items"][0]
    assert (item["image_key"], item["done"]) == (image, False)
    bench.edit(image, "confirm", particle_ids=[item["id"]])
    assert bench.get(f"/samples/{sample}/review")["audit"]["checked"] == 1


def test_a_comparison_is_the_second_median_minus_the_first(bench):
    (first, _), (second, _) = bench.outlined(), bench.outlined(seed=1, pixel_nm=2 * PIXEL_NM)
    difference = bench.get("/compare", first=first, second=second)["difference"]
    assert difference["value"] == pytest.approx(bench.median(first))


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_text_in_pages_and_downloads(bench, name):
    sample, _ = bench.outlined(bench.sample(name))
    assert bench.get(f"/samples/{sample}/summary.json")["sample"]["name"] == name
    assert "<b>x" not in bench.http.get(f"http://localhost/samples/{sample}/results").raise_for_status().text
    header = bench.http.get(f"/samples/{sample}/particles.csv").headers["content-disposition"]
    saved_as = unquote(header.removeprefix("attachment; filename*=utf-8''"))
    assert saved_as.endswith(" particles.csv")
    assert not set(saved_as) & set('/\\"<>\r\n')


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"json": {"name": " "}}, "name"),
        ({"json": {"name": "a", "colour": 1}}, "colour"),
        ({"json": {"name": "a", "method": {"size_min_nm": 9, "size_max_nm": 1}}}, "must be below"),
        ({"content": b'{"name": "\\ud800"}', "headers": {"Content-Type": "application/json"}}, "name"),
        ({"content": b"{", "headers": {"Content-Type": "application/json"}}, "not valid JSON"),
        ({"data": {"name": "a"}}, "Content-Type: application/json"),
    ],
)
def test_a_bad_request_says_what_is_wrong(bench, options, advice):
    assert advice in refusal(bench.http.post("/samples", **options), 422, "invalid")
