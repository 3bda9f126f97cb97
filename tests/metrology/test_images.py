from dataclasses import replace

import pytest
from tests.metrology.synthetic import lognormal_images, pack, result_of

from nanometrologia.metrology import Method, evaluate


def codes(result):
    return {caveat.code for caveat in result.summary.caveats}


def test_an_unlike_image_changes_no_statistic_until_it_is_accepted():
    *usual, other = *lognormal_images(0, 3, 40), *lognormal_images(1, 1, 40, median=30)
    held, accepted = (result_of([*usual, replace(other, unlike="defocus", accepted=flag)]) for flag in (False, True))
    assert held.headline.median.interval_95 == pytest.approx(result_of(usual).headline.median.interval_95)
    assert accepted.summary.statistics == result_of([*usual, other]).summary.statistics

    rows = [row for row in held.particle_rows() if row["image"] == other.name]
    assert len(rows) == 40 and {(row["weight"], row["status"]) for row in rows} == {(0, "unlike_image")}
    assert [result.summary.counts.images_held_out for result in (held, accepted)] == [1, 0]
    assert codes(held) - codes(accepted) == {"unlike_held_out"} and "unlike_accepted" in codes(accepted) - codes(held)
    (record,) = (one for one in held.summary.provenance.images if one.unlike)
    assert (record.name, record.unlike, record.held_out, record.counted) == (other.name, "defocus", True, 0)


def test_an_excluded_unlike_image_waits_for_nobody():
    (image,) = lognormal_images(0, 1, 5)
    result = result_of([replace(image, unlike="transmission", excluded=True)])
    assert set(result.particle_columns["status"]) == {"image_excluded"} and "unlike_held_out" not in codes(result)


def test_a_copy_counts_in_place_of_an_image_that_is_held_out():
    (image,) = lognormal_images(0, 1, 5)
    copies = [replace(image, checksum="0", unlike="defocus"), replace(image, checksum="1", name="copy")]
    assert result_of(copies).headline.counted == 5


def test_the_provenance_names_each_images_pack_and_the_budget_takes_the_worse():
    old, tuned = pack(0.03, 0.01, "old"), pack(0.01, 0.02, "tuned")
    first, second = lognormal_images(0, 2, 40)
    result = evaluate([first, replace(second, pack=tuned)], Method(), old)
    provenance = result.summary.provenance
    assert provenance.models == [old, tuned] and provenance.model.name == "old + tuned"
    assert {one.name: (one.model, one.model_checksum) for one in provenance.images} == {
        first.name: ("old", old.checksum),
        second.name: ("tuned", tuned.checksum),
    }
    assert result.summary.statistics == result_of([first, second], 0.03, 0.02).summary.statistics
    assert "mixed_models" in codes(result)

    alone = evaluate([replace(second, pack=tuned)], Method(), old)
    assert alone.summary.provenance.model == tuned and "mixed_models" not in codes(alone)
