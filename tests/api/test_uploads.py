"""Files into a sample: refusals, duplicates, side files, scales and areas."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest
import tifffile
from tests.api.bench import PIXEL_NM, Bench, noise, publish, refusal, squares, tiff

HITACHI = "[SemImageFile]\r\nInstructName=SU8000\r\nDataSize=320x240\r\nPixelSize={}\r\nMagnification=49609\r\n"


def side_file(name, pixel_nm):
    return name, HITACHI.format(pixel_nm).encode("utf-16")


def scales(bench, sample):
    return [image["scale"] and image["scale"]["x_nm"] for image in bench.get(f"/samples/{sample}/images")]


def test_bad_files_are_named_and_the_batch_goes_on(bench):
    sample, good = bench.sample(), tiff(noise())
    files = [("empty.tif", b""), ("cut.tif", good[:5000]), ("text.png", b"not an image"), ("good.TIF", good)]
    *bad, taken = bench.upload(sample, *files)
    assert [image["status"] for image in bad] == ["refused"] * 3
    assert all(image["name"] in image["error"] for image in bad)
    assert (taken["status"], taken["scale"]["x_nm"]) == ("queued", PIXEL_NM)
    assert bench.http.get(f"/images/{taken['id']}/original").content == good
    assert bench.get(f"/samples/{sample}")["status"] == "running"


def test_a_whole_copy_replaces_a_truncated_one(bench):
    sample, good = bench.sample(), tiff(noise())
    bench.upload(sample, ("a.tif", good[:5000]))
    bench.upload(sample, ("a.tif", good))
    assert [image["status"] for image in bench.get(f"/samples/{sample}/images")] == ["queued"]


def test_the_same_file_counts_once_even_when_sent_at_the_same_moment(bench):
    sample, data = bench.sample(), tiff(noise())
    with ThreadPoolExecutor(4) as pool:
        answers = [one for (one,) in pool.map(lambda n: bench.upload(sample, (f"{n}.tif", data)), range(4))]
    assert sorted(answer["duplicate"] for answer in answers) == [False, True, True, True]
    (image,) = bench.get(f"/samples/{sample}/images")
    publish(bench.lab, image["id"], squares())
    summary = bench.get(f"/samples/{sample}/summary.json")
    assert summary["counts"]["detected"] == 24
    assert len(summary["sample"]["left_out"]) == 3


def test_different_files_of_one_name_both_count_under_distinct_names(bench):
    sample, _ = bench.outlined(name="a.tif", seed=1)
    _, second = bench.outlined(sample, name="a.tif", seed=2)
    assert {row["image"] for row in bench.get(f"/samples/{sample}/particles")["items"]} == {"a.tif", "a (2).tif"}
    assert bench.particles(second)[1]["image"] == "a (2).tif"


def test_each_page_of_a_stack_is_an_image_and_the_file_stays_until_the_last_is_deleted(bench):
    with tifffile.TiffWriter(out := io.BytesIO()) as writer:
        for seed in (1, 2):
            writer.write(noise(seed), metadata=None)
    sample = bench.sample()
    first, second = bench.upload(sample, ("stack.tif", out.getvalue()))
    path = bench.lab.originals.path(sample, first["checksum"])
    bench.call("DELETE", f"/images/{first['id']}")
    assert path.exists()
    bench.call("DELETE", f"/images/{second['id']}")
    assert not path.exists()


@pytest.mark.parametrize("order", ["together", "image first", "side first"])
def test_a_side_file_gives_the_scale_in_any_order(bench, order):
    image, side, sample = ("a.tif", tiff(noise(), None)), side_file("A.TXT", 2.5), bench.sample()
    for files in {"together": [[image, side]], "image first": [[image], [side]], "side first": [[side], [image]]}[
        order
    ]:
        bench.upload(sample, *files)
    assert scales(bench, sample) == [2.5]


def test_namesakes_keep_their_own_side_files(bench):
    sample = bench.sample()
    for seed, pixel_nm in enumerate((2.5, 7.0)):
        bench.upload(sample, ("a.tif", tiff(noise(seed), None)), side_file("a.txt", pixel_nm))
    bench.upload(sample, ("a.tif", tiff(noise(9), None)))
    assert scales(bench, sample) == [2.5, 7.0, None]


def test_a_side_file_that_could_belong_to_two_images_gives_neither_a_scale(bench):
    sample = bench.sample()
    bench.upload(sample, *[("a.tif", tiff(noise(seed), None)) for seed in (1, 2)], side_file("a.txt", 2.5))
    assert scales(bench, sample) == [None, None]
    assert "unclear" in bench.get(f"/samples/{sample}/images")[0]["doubt"]


def test_an_image_with_no_scale_waits_outside_the_result(bench):
    sample, image = bench.outlined(pixel_nm=None)
    assert bench.get(f"/samples/{sample}")["image_counts"]["needs_scale"] == 1
    for path in (f"/samples/{sample}/summary.json", f"/images/{image}/particles"):
        assert "a.tif has no pixel size" in refusal(bench.http.get(path), 409, "not_ready")
    assert bench.get(f"/images/{image}/particles/10")["unit"] == "px"
    bench.call("PUT", f"/images/{image}/scale", {"pixel_size": "7,344"})
    assert bench.particles(image)[10]["feret_min_nm"] == pytest.approx(20 * 7.344)
    (record,) = bench.get(f"/samples/{sample}/summary.json")["provenance"]["images"]
    assert bench.name in record["pixel_size_source"]


def test_a_pixel_size_sent_with_an_upload_serves_only_images_that_state_none(bench):
    sample = bench.sample()
    bench.upload(sample, ("a.tif", tiff(noise(1))), ("b.tif", tiff(noise(2), None)), pixel_size="0.5um")
    assert scales(bench, sample) == [PIXEL_NM, 500]


def test_a_measured_bar_applies_to_other_images_and_can_be_taken_back(bench):
    sample, first = bench.outlined()
    _, second = bench.outlined(sample, "b.tif", seed=1, pixel_nm=None)
    bar = {"start": [10, 5], "end": [70, 85], "length": "0.5 µm"}
    bench.call("PUT", f"/images/{first}/scale", {"bar": bar, "apply_to": [second]})
    assert scales(bench, sample) == [5, 5]
    bench.call("DELETE", f"/images/{first}/scale")
    assert scales(bench, sample) == [PIXEL_NM, 5]


def test_pixels_that_are_not_square_are_measured_as_they_are(bench):
    _, image = bench.outlined()
    bench.call("PUT", f"/images/{image}/scale", {"pixel_size": 4, "pixel_size_y": 2})
    row = bench.particles(image)[10]
    assert (row["feret_min_nm"], row["area_nm2"]) == pytest.approx((40, 3200))


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"pixel_size": "0"},
        {"pixel_size": "1,500"},
        {"pixel_size": "3 m"},
        {"pixel_size": "5", "apply_to": [10**6]},
        {"bar": {"start": [0, 0], "end": [1, 1], "length": "1 µm"}},
        {"bar": {"start": [0, 0], "end": [100, 0], "length": "500"}},
    ],
)
def test_a_doubtful_scale_is_refused_and_changes_nothing(bench, body):
    sample, image = bench.outlined()
    refusal(bench.http.put(f"/images/{image}/scale", json=body), 422, "invalid")
    assert scales(bench, sample) == [PIXEL_NM]


def test_outlines_made_for_another_area_stay_out_of_the_result(bench):
    sample, image = bench.outlined()
    area = {"left": 0, "top": 0, "right": 320, "bottom": 100}
    refusal(bench.http.put(f"/images/{image}/area", json=area | {"right": 321}), 422)
    assert bench.call("PUT", f"/images/{image}/area", area)["status"] == "queued"
    refusal(bench.http.get(f"/samples/{sample}/summary.json"), 409, "not_ready")
    publish(bench.lab, image, squares()[:12])
    assert bench.get(f"/samples/{sample}/summary.json")["provenance"]["images"][0]["area"] == [0, 0, 320, 100]


def test_a_body_past_the_limit_is_refused_from_its_declared_length(app):
    bench = Bench(app)
    declared = {"Content-Length": str(21 * 10**9), "Content-Type": "multipart/form-data; boundary=x"}
    refusal(bench.http.post(f"/samples/{bench.sample()}/images", content=b"--x", headers=declared), 413, "too_large")


def test_a_json_body_past_the_limit_is_refused_though_it_declares_no_length(bench):
    chunks = iter([b" " * 6_000_000] * 2)
    refusal(bench.http.post("/samples", content=chunks, headers={"Content-Type": "application/json"}), 413, "too_large")
