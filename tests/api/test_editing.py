"""Edits of squares, whose sizes follow from geometry. Particle n has a side of 10 + n px."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import shapely
from tests.api.bench import PIXEL_NM, Bench, noise, publish, refusal, scene, square, squares, tiff

EDITS = {
    "draw": {"outline": square(40, 40, 15)},
    "reshape": {"particle_id": 1, "outline": square(10, 10, 20)},
    "brush": {"particle_id": 1, "stroke": [[15, 15], [30, 15]], "radius": 3},
    "erase": {"particle_ids": [10], "stroke": [[150, 60], [190, 60]], "radius": 4},
    "split": {"particle_id": 10, "cut": [[165, 50], [165, 90]]},
    "delete": {"particle_ids": [1, 2]},
    "set_class": {"particle_ids": [3], "particle_class": "masked"},
    "set_score": {"particle_ids": [3], "score": 0.25},
    "set_material": {"particle_ids": [3], "material": "silica"},
    "exclude_region": {"outline": square(0, 0, 45)},
    "exclude_image": {},
}


@pytest.fixture
def image(bench):
    return bench.outlined()[1]


def areas_px2(bench, image, ids):
    particles = bench.particles(image)
    return sorted(particles[key]["area_nm2"] / PIXEL_NM**2 for key in ids)


@pytest.mark.parametrize("kind", EDITS)
def test_undo_and_redo_give_back_exactly_what_was_there(bench, image, kind):
    before = bench.particles(image)
    assert bench.edit(image, kind, **EDITS[kind])["undo"] == kind
    after = bench.particles(image)
    assert after != before
    assert bench.post(f"/images/{image}/undo")["redo"] == kind
    assert bench.particles(image) == before
    bench.post(f"/images/{image}/redo")
    assert bench.particles(image) == after
    bench.edit(image, "restore_all")
    assert bench.particles(image) == before


def test_edits_and_their_undo_survive_a_restart(bench, image):
    original = bench.particles(image)
    for kind in ("draw", "reshape", "split", "set_class", "delete"):
        bench.edit(image, kind, **EDITS[kind])
    with bench.restarted() as restarted:
        again = Bench(restarted)
        again.http.headers = bench.http.headers
        assert again.particles(image) == bench.particles(image)
        for _ in range(5):
            again.post(f"/images/{image}/undo")
        assert again.particles(image) == original
        refusal(again.http.post(f"/images/{image}/undo"), 409, "nothing_to_undo")


def test_a_drawn_particle_is_measured_with_an_uncertainty(bench, image):
    (new,) = bench.edit(image, "draw", **EDITS["draw"])["particle_ids"]
    row = bench.particles(image)[new]
    assert (new, row["edited"], row["feret_min_nm"]) == (25, True, pytest.approx(15 * PIXEL_NM))
    assert row["u_feret_min_nm"] > 0


def test_a_split_keeps_the_area_a_merge_rejoins_it_and_restore_gives_the_models_outline(bench, image):
    before = bench.particles(image)
    pieces = bench.edit(image, "split", **EDITS["split"])["particle_ids"]
    assert areas_px2(bench, image, pieces) == pytest.approx([100, 300])
    whole = bench.edit(image, "merge", particle_ids=pieces)["particle_ids"]
    assert areas_px2(bench, image, whole) == pytest.approx([400])
    trail = bench.get(f"/samples/{bench.get(f'/images/{image}')['sample_id']}/audit")["items"]
    assert [event["detail"] for event in trail[:2]] == [
        f"Merge particles {pieces[0]}, {pieces[1]} into particle {whole[0]}",
        f"Split particle {EDITS['split']['particle_id']} into particles {pieces[0]}, {pieces[1]}",
    ]
    bench.edit(image, "restore", particle_ids=whole)
    assert bench.particles(image) == before


def test_the_brush_adds_and_the_eraser_takes_away_what_they_cover(bench, image):
    bench.edit(image, "erase", **EDITS["erase"])
    bench.edit(image, "brush", **EDITS["brush"])
    # The round end is a polygon of 24 sides, 0.04 px² short of a half disc.
    assert areas_px2(bench, image, [1, 10]) == pytest.approx([121 + 9 * 6 + np.pi * 4.5, 20 * 16], abs=0.1)


def test_a_crumb_that_the_eraser_leaves_does_not_become_a_particle(bench, image):
    saved = bench.edit(image, "erase", particle_ids=[10], stroke=[[150, 64], [190, 64]], radius=2)
    assert (saved["particle_ids"], "crumb" in saved["notice"]) == ([10], True)
    assert areas_px2(bench, image, [10]) == pytest.approx([20 * 14])


def test_a_click_outlines_a_missed_particle_once(bench):
    simulated = scene()
    (image,) = bench.upload(bench.sample(), ("a.tif", tiff(simulated.pixels)))
    publish(bench.lab, image["id"], [])
    whole = [
        shapely.Polygon(p.outline) for p in simulated.particles if p.particle_class == "isolated" and not p.cut_by_frame
    ]
    true = max(whole, key=shapely.area)
    click = {"kind": "add_at", "point": true.centroid.coords[0]}
    bench.edit(image["id"], **click)
    found = shapely.Polygon(bench.particles(image["id"])[1]["outline"])
    assert found.intersection(true).area / found.union(true).area > 0.7  # the same particle, for any usable model
    assert "already outlined" in refusal(bench.http.post(f"/images/{image['id']}/edits", json=click), 422)


def test_a_small_loop_is_repaired_with_a_notice(bench, image):
    answer = bench.edit(image, "draw", outline=[[40, 40], [60, 40], [60, 60], [38, 60], [40, 62], [40, 58]])
    assert "repaired" in answer["notice"]
    assert shapely.Polygon(bench.particles(image)[25]["outline"]).is_valid


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        ({"kind": "draw", "outline": [[0, 0], [40, 40], [40, 0], [0, 40]]}, "two separate parts"),
        ({"kind": "draw", "outline": [[5, 5]] * 3}, "three different points"),
        ({"kind": "draw", "outline": [[5, 5], [10, 10], [15, 15]]}, "encloses less"),
        ({"kind": "draw", "outline": square(900, 900, 20)}, "encloses less"),
        ({"kind": "draw", "outline": np.random.default_rng(0).uniform(0, 200, (5000, 2)).tolist()}, "crosses itself"),
        ({"kind": "split", "particle_id": 1, "cut": [[0, 15], [15, 15]]}, "does not cut"),
        ({"kind": "merge", "particle_ids": [1, 24]}, "do not touch"),
        ({"kind": "paint"}, "add_at"),
    ],
)
def test_an_impossible_edit_is_refused_with_its_reason(bench, image, edit, reason):
    assert reason in refusal(bench.http.post(f"/images/{image}/edits", json=edit), 422, "invalid")
    assert bench.get(f"/images/{image}/edits")["total"] == 0


def test_the_result_follows_an_edit_and_says_how_far_edits_moved_it(bench):
    sample, image = bench.outlined()
    before = bench.median(sample)
    bench.edit(image, "delete", particle_ids=list(range(1, 9)))
    bench.edit(image, "delete", particle_ids=[24])
    bench.post(f"/images/{image}/undo")
    headline = bench.get(f"/samples/{sample}/headline")
    assert headline["counted"] == 16
    assert headline["d50"]["value"] == bench.median(sample) > before
    edits = bench.get(f"/samples/{sample}/summary.json")["sample"]["edits"]
    assert edits == {"by_kind": {"delete": 1}, "authors": [bench.name], "unedited_d50_nm": before}
    log = bench.get(f"/images/{image}/edits")["items"]
    assert [(entry["kind"], entry["undone"]) for entry in log] == [("undo", False), ("delete", True), ("delete", False)]


def test_an_images_rows_are_the_samples_even_when_it_repeats_another(bench):
    sample, first = bench.outlined()
    _, copy = bench.outlined(sample, "b.tif", seed=1)
    bench.edit(first, "confirm", particle_ids=[1])  # the most reviewed copy counts
    statuses = [{row["status"] for row in bench.particles(image).values()} for image in (first, copy)]
    assert statuses == [{"counted"}, {"repeated_image"}]
    for image in (first, copy):
        shown, row = bench.get(f"/images/{image}/particles/2"), bench.particles(image)[2]
        assert (shown["status"], shown["weight"]) == (row["status"], row["weight"])


def test_of_two_people_on_one_particle_the_second_is_told(app, bench, image):
    other, seen = Bench(app), bench.get(f"/images/{image}/outlines")["revision"]
    bench.edit(image, "set_class", particle_ids=[1], particle_class="masked", base_revision=seen)
    late = {"kind": "delete", "particle_ids": [1], "base_revision": seen}
    assert bench.name in refusal(other.http.post(f"/images/{image}/edits", json=late), 409, "conflict")
    answer = other.edit(image, "delete", particle_ids=[2], base_revision=seen)
    assert (answer["removed"], [one["class"] for one in answer["particles"]]) == ([2], ["masked"])


def test_undo_never_takes_back_what_someone_else_built_on(app, bench, image):
    bench.edit(image, "set_class", particle_ids=[1], particle_class="masked")
    (other := Bench(app)).edit(image, "set_class", particle_ids=[1], particle_class="isolated")
    assert other.name in bench.post(f"/images/{image}/undo")["notice"]
    assert bench.particles(image)[1]["class"] == "isolated"


def test_undo_goes_on_past_an_edit_that_could_not_be_taken_back(app, bench, image):
    bench.edit(image, "delete", particle_ids=[3])
    bench.edit(image, "set_class", particle_ids=[1], particle_class="masked")
    bench.edit(image, "set_score", particle_ids=[1, 2], score=0.25)
    (other := Bench(app)).edit(image, "delete", particle_ids=[2])
    first, second, third = (bench.post(f"/images/{image}/undo")["notice"] for _ in range(3))
    assert other.name in first and bench.name in second and third is None
    particles = bench.particles(image)
    assert (particles[1]["class"], particles[1]["score"], 3 in particles) == ("masked", 0.25, True)


def test_an_edit_sent_twice_applies_once(bench, image):
    for _ in range(2):
        assert bench.edit(image, "draw", **EDITS["draw"], key="k")["particle_ids"] == [25]
    assert len(bench.particles(image)) == 25
    another = {"kind": "delete", "particle_ids": [1], "key": "k"}
    refusal(bench.http.post(f"/images/{image}/edits", json=another), 409, "conflict")


def test_edits_made_at_the_same_moment_are_all_kept(bench, image):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda key: bench.edit(image, "delete", particle_ids=[key]), range(1, 13)))
    assert list(bench.particles(image)) == list(range(13, 25))


def test_a_new_analysis_keeps_edits_unless_told_and_then_undo_brings_them_back(bench, image):
    bench.edit(image, "delete", particle_ids=[1])
    bench.edit(image, "set_class", particle_ids=[2], particle_class="masked")
    seen = bench.edit(image, "draw", **EDITS["draw"])["revision"]
    bench.post(f"/images/{image}/analyses")
    publish(bench.lab, image, squares(growth=1)[::-1])
    kept = bench.particles(image)
    assert (list(kept), kept[2]["class"]) == (list(range(2, 26)), "masked")
    assert areas_px2(bench, image, [2, 25]) == pytest.approx([13**2, 15**2])
    stale = {"kind": "delete", "particle_ids": [5], "base_revision": seen}
    refusal(bench.http.post(f"/images/{image}/edits", json=stale), 409, "conflict")

    bench.post(f"/images/{image}/analyses", {"edits": "discard"})
    publish(bench.lab, image, squares(growth=1))
    assert list(bench.particles(image)) == list(range(1, 25))
    bench.post(f"/images/{image}/undo")
    assert bench.particles(image) == kept


def test_a_persons_word_on_silica_overrides_the_models_and_a_hidden_particle_comes_with_its_whole_outline(bench):
    (image,) = bench.upload(bench.sample(method={"tio2_only": True}), ("a.tif", tiff(noise())))
    first, second, *rest = squares()
    whole = np.array(square(-5, 10, 26), float)
    first = replace(first, evidence=replace(first.evidence, whole_outline=whole))
    publish(bench.lab, image := image["id"], [first, replace(second, p_silica=0.9), *rest])
    assert [bench.particles(image)[key]["status"] for key in (2, 3)] == ["silica", "counted"]
    bench.edit(image, "set_material", particle_ids=[2], material="tio2")
    assert bench.edit(image, "set_material", particle_ids=[3], material="silica")["particles"][0]["excluded"]
    assert [bench.particles(image)[key]["status"] for key in (2, 3)] == ["counted", "silica"]

    assert bench.get(f"/images/{image}/outlines")["particles"][0]["whole_xy"] is None
    (masked,) = bench.edit(image, "set_class", particle_ids=[1], particle_class="masked")["particles"]
    assert masked["whole_xy"] == whole.ravel().tolist()
