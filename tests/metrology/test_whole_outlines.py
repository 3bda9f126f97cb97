from dataclasses import replace

import numpy as np
import pytest
from tests.metrology.synthetic import evidence_of, half_hidden, image_of, pack, result_of, square

from nanometrologia.metrology import Method, particle_density

RULE = {"counting_rule": "whole_outline"}


def in_full(number, left, top, side):
    particle = square(number, left, top, side)
    return replace(particle, evidence=evidence_of(particle.outline, particle.outline + 0.5))


def field(masked_share, count=400):
    """Squares of 20 to 30 px, of which a share is half hidden."""
    rng = np.random.default_rng(0)
    particles = [
        (half_hidden if number <= masked_share * count else in_full)(number, *rng.uniform(9, 9000, 2), side)
        for number, side in enumerate(rng.uniform(20, 30, count), 1)
    ]
    return particles, image_of(particles, 10_000, 10_000)


def test_a_masked_particle_counts_at_its_whole_size_and_with_its_whole_edge_weight():
    image = image_of([half_hidden(1, 10, 10, 40), in_full(2, 100, 10, 30)], 202, 102)
    (visible, other), (whole, same) = (result_of([image], **method).particle_rows() for method in ({}, RULE))
    assert (visible["feret_min_nm"], visible["weight"], visible["measured_whole"]) == (40, 0, False)
    assert whole["feret_min_nm"] == whole["whole_feret_min_nm"] == visible["whole_feret_min_nm"] == pytest.approx(80)
    assert whole["area_nm2"] == pytest.approx(6400) and whole["measured_whole"] and whole["x_px"] == 30
    assert whole["weight"] == pytest.approx(200 * 100 / (160 * 60))
    assert other == same and same["whole_ecd_nm"] is None


def test_the_frame_and_a_region_cut_a_particle_by_its_hidden_part_too():
    region = np.array([[95.0, 0], [99, 0], [99, 100], [95, 100]])
    image = image_of([half_hidden(1, 170, 10, 40), half_hidden(2, 60, 10, 40)], excluded_regions=[region])
    assert result_of([image]).particle_columns["status"].tolist() == ["masked", "masked"]
    assert result_of([image], **RULE).particle_columns["status"].tolist() == ["cut_by_frame", "excluded_region"]


def test_a_particle_that_is_mostly_beyond_the_frame_is_cut_by_it_and_not_outside_the_area():
    image = image_of([half_hidden(1, 190, 10, 40)], 205, 102)
    (row,) = result_of([image], **RULE).particle_rows()
    assert row["x_px"] > 205 and row["status"] == "cut_by_frame"


def test_a_visible_part_at_the_frame_is_cut_whatever_the_whole_outline_says():
    particle = half_hidden(1, 0.5, 10, 40)
    particle = replace(particle, evidence=evidence_of(particle.outline, square(1, 2, 10, 40).outline))
    assert result_of([image_of([particle])], **RULE).particle_columns["status"].tolist() == ["cut_by_frame"]


def test_mostly_hidden_particles_count_only_by_their_chance_of_being_masked():
    unsure = replace(half_hidden(2, 60, 10, 20), member_probabilities=np.array([[0, 0.1, 0, 0.3, 0.6, 0]]))
    badly_outlined = replace(unsure, id=3, member_probabilities=np.array([[0, 0.1, 0, 0.3, 0, 0.6]]))
    image = image_of([half_hidden(1, 10, 10, 20, "unusable"), unsure, badly_outlined], 10**6, 10**6)
    assert result_of([image], **RULE).particle_columns["weight"] == pytest.approx([0, 0.4, 0], abs=1e-3)


def test_a_person_who_calls_it_complete_keeps_its_own_outline():
    (row,) = result_of([image_of([half_hidden(1, 10, 10, 40, assigned_class="complete")])], **RULE).particle_rows()
    assert (row["feret_min_nm"], row["measured_whole"], row["status"]) == (40, False, "counted")


def test_whole_outlines_bring_their_own_uncertainty():
    image = field(0.5)[1]
    result = result_of([image], segmentation=0.01, **RULE)
    masked, *_, shown = result.particle_rows()
    assert shown["u_ecd_nm"] / shown["ecd_nm"] == pytest.approx(np.hypot(0.02, 0.01))
    assert masked["u_ecd_nm"] / masked["ecd_nm"] == pytest.approx(np.sqrt(0.1**2 + 0.01**2 + 0.04**2))
    density = particle_density(image, 1, "ecd_nm", Method(**RULE), pack(0.01))
    assert (density.value, density.u) == pytest.approx((masked["ecd_nm"], masked["u_ecd_nm"]))
    # Half of the particles share the validated 4 %. The rest of the term is each outline's own error.
    mean = result.estimate("ecd_nm", "mean")
    assert mean.budget["segmentation"] / mean.value == pytest.approx(np.hypot(0.01, 0.02), rel=0.08)
    assert {one.code: one.params for one in result.summary.caveats}["whole_outlines"] == {
        "percent": pytest.approx(50, abs=0.1)
    }


def test_each_rules_row_is_the_same_whichever_is_chosen():
    particles, image = field(0.5)
    default, whole = (result_of([image], **method).summary.counting_rules for method in ({}, RULE))
    assert [row.model_dump(exclude={"chosen"}) for row in default] == [r.model_dump(exclude={"chosen"}) for r in whole]
    assert [row.counted for row in whole] == [200, 200, 400, 400]
    heights_nm = [2 * np.ptp(particle.outline[:, 1]) for particle in particles]
    assert whole[3].d50 == pytest.approx(np.median(heights_nm), rel=2e-3) and whole[2].d50 < 0.8 * whole[3].d50


@pytest.mark.parametrize("has_been_examined", [False, True])
def test_without_whole_outlines_the_rule_says_so_and_gives_no_verdict(has_been_examined):
    particles = field(0.2)[0]
    for place, particle in enumerate(particles):
        evidence = replace(particle.evidence, whole_outline=np.empty((0, 2)))
        particles[place] = replace(particle, evidence=evidence if has_been_examined else None)
    image = image_of(particles, 10_000, 10_000)
    summary = result_of([image], **RULE).summary
    for messages in (summary.caveats, summary.headline.verdict.reasons):
        assert {one.code: one.params for one in messages}["no_whole_outlines"] == {"count": 80}
    assert summary.counts.excluded["masked"] == 80 and summary.headline.verdict.outcome == "inconclusive"
    by_default = result_of([image]).summary
    assert by_default.counting_rules[3].d50 is None and not [c for c in by_default.caveats if "whole" in c.code]
