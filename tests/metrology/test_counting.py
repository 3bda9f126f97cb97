from dataclasses import replace

import numpy as np
import pytest
from tests.metrology.synthetic import SCALE, discs, image_of, lognormal_images, result_of, square

from nanometrologia.metrology import PARTICLE_COLUMNS, STATUS_LABELS
from nanometrologia.micrograph.model import Area


def test_every_exclusion_has_its_reason_and_the_tally_adds_up():
    unsure = replace(square(9, 150, 20, 20), member_probabilities=np.array([[0, 0.7, 0, 0.3, 0, 0]]))
    particles = [
        square(1, 10, 10, 20),
        square(2, 10, 120, 20),
        square(3, 60, 60, 20),
        square(4, 0.4, 50, 20),
        square(5, 40, 10, 5),
        *(square(number, 100, 10, 20, name) for number, name in enumerate(("masked", "unusable", "discard"), 6)),
        unsure,
    ]
    region = np.array([[75.0, 75], [90, 75], [90, 90]])
    images = [image_of(particles, excluded_regions=[region]), image_of(particles[:1], name="b.tif", excluded=True)]
    result = result_of(images, counting_rule="thesis", size_min_nm=20)
    elsewhere = dict.fromkeys(("unlike_image", "repeated_image", "silica"), 0)
    statuses = [status for status in STATUS_LABELS if status not in elsewhere]
    assert result.particle_columns["status"].tolist() == [statuses[0], *statuses[2:], statuses[1]]
    assert np.flatnonzero(result.particle_columns["weight"]).tolist() == [0]
    counts = result.summary.counts
    assert (counts.detected, counts.counted, counts.excluded) == (
        10,
        1,
        dict.fromkeys(statuses[1:], 1) | elsewhere,
    )
    assert [rule.counted for rule in result.summary.counting_rules] == [2, 1, 4, 2]


def test_of_two_copies_of_a_picture_the_reviewed_one_counts():
    particles = [square(number, 30 * number, 10, 20) for number in range(1, 5)]
    reviewed = [replace(particles[0], assigned_class="masked"), *particles[1:]]
    result = result_of([image_of(particles, name="a.png"), image_of(reviewed, name="b.tif")])
    assert result.particle_columns["status"].tolist() == ["repeated_image"] * 4 + ["masked"] + ["counted"] * 3


def test_the_weight_is_the_probability_times_miles_lantuejoul():
    particle = replace(square(1, 10, 10, 40), member_probabilities=np.array([[0.1, 0.4, 0.1, 0.4, 0, 0]]))
    (row,) = result_of([image_of([particle], 202, 102)]).particle_rows()
    assert row["weight"] == pytest.approx(0.6 * 200 * 100 / (160 * 60))


def test_a_persons_class_overrides_the_networks():
    rows = result_of([image_of([square(1, 9, 9, 9, "masked", assigned_class="isolated")])]).particle_rows()
    assert (rows[0]["class"], rows[0]["p_fully_imaged"], rows[0]["status"]) == ("isolated", 1, "counted")


@pytest.mark.parametrize(
    "regions", [[], [np.array([[x, 0.0], [x + 5, 0], [x + 5, 300], [x, 300]]) for x in (100, 200)]]
)
def test_edge_weights_give_back_the_large_particles_that_were_cut(regions):
    rng, count = np.random.default_rng(0), 40_000
    sides_px, centres = rng.choice([10, 50], count), rng.uniform(-30, 330, (count, 2))
    rims = centres[:, None] + sides_px[:, None, None] / 2 * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    image = discs(rng, sides_px * SCALE.x_nm, centres=centres, rims=rims)
    columns = result_of([replace(image, area=Area(0, 0, 300, 300, ""), excluded_regions=regions)]).particle_columns
    large = sides_px == 50
    assert large[columns["weight"] > 0].mean() < 0.44
    assert np.average(large, weights=columns["weight"]) == pytest.approx(0.5, abs=0.015)  # three standard errors


def test_a_region_over_the_whole_image_or_crossing_itself_is_no_trouble():
    particles = [square(1, 10, 40, 10), square(2, 95, 5, 10)]
    whole, bow_tie = np.array([[-5.0, -5], [300, -5], [300, 300], [-5, 300]]), [[0, 0], [200, 100], [200, 0], [0, 100]]
    assert result_of([image_of(particles, excluded_regions=[whole])]).headline.counted == 0
    rows = result_of([image_of(particles, excluded_regions=[np.array(bow_tie, float)])]).particle_rows()
    assert [row["status"] for row in rows] == ["excluded_region", "counted"]


def test_only_the_weighted_rule_is_unbiased_when_small_particles_are_less_sure():
    rng = np.random.default_rng(1)
    diameters = 150 * rng.lognormal(0, 0.3, 40_000)
    p = 1 / (1 + np.exp(-rng.normal(1 + 6 * np.log(diameters / 150), 2)))
    truth = np.median(diameters[rng.random(len(p)) < p])
    weighted, thesis, visible = (
        rule.d50 / truth for rule in result_of([discs(rng, diameters, p)]).summary.counting_rules[:3]
    )
    assert weighted == pytest.approx(1, abs=0.005)
    assert thesis > 1.05 and visible < 0.95


def test_neither_order_nor_names_nor_keys_change_a_digit():
    images = lognormal_images(2, 6, 30, p=0.9, error_sd=0.03, blur=0.01)
    others = [replace(image, name=f"{number}.tif", key=number) for number, image in enumerate(images[::-1])]
    first, second = result_of(images, 0.02), result_of(others, 0.02)
    assert first.summary.statistics == second.summary.statistics
    assert [(i.id, i.feret_min_nm) for i in first.review().audit.items] == [
        (i.id, i.feret_min_nm) for i in second.review().audit.items
    ]
    assert second.particle_image_keys.tolist() == np.repeat(range(6), 30).tolist()


def test_an_images_rows_are_the_same_alone_as_in_its_sample():
    images = lognormal_images(3, 3, 5, p=0.7, error_sd=0.03)
    rows = [row for row in result_of(images).particle_rows() if row["image"] == images[1].name]
    assert rows == result_of(images[1:2]).particle_rows()
    assert list(rows[0]) == [*PARTICLE_COLUMNS, "image_key"]
    assert result_of(images[1:2]).particle_rows([4, 0]) == [rows[4], rows[0]]
