from dataclasses import replace

import numpy as np
import pytest
from tests.metrology.synthetic import discs, lognormal_images, result_of

from nanometrologia.particles import BLUR_WIDTHS_PX


def decided(image, items, fully_imaged):
    rows = np.isin(image.table.ids, [item.id for item in items])
    p = np.where(rows, fully_imaged, image.table.p_fully_imaged)
    return replace(image, table=replace(image.table, p_fully_imaged=p, decided=image.table.decided | rows))


def test_doubtful_classes_come_first_then_doubtful_outlines():
    image = discs(
        np.random.default_rng(0), [90, 100, 120, 150, 200], [1, 0.5, 0, 1, 0.9], error_sd=[0.01, 0, 0.3, 0.04, 0]
    )
    queue = result_of([image]).review().queue
    assert [(item.id, item.reason) for item in queue[:4]] == [
        (2, "class"),
        (5, "class"),
        (4, "outline"),
        (1, "outline"),
    ]
    after = result_of([decided(image, queue[:1], 1)]).review(limit=1)
    assert ([item.id for item in after.queue], after.reviewed, after.remaining) == ([5], 1, 4)


def test_the_review_ends_after_about_as_many_decisions_as_it_foretold():
    rng = np.random.default_rng(1)
    p = rng.beta(0.6, 0.3, 600)
    (image,), truth = lognormal_images(1, 1, 600, p=p), rng.random(600) < p
    first = review = result_of([image], 0.02).review(limit=5)
    while not review.enough:
        image = decided(image, review.queue, truth)
        review = result_of([image], 0.02).review(limit=5)
    assert review.reviewed == pytest.approx(first.decisions_left, rel=0.25)
    assert 0 < review.reviewed < 300 and review.reviewable_u_nm < 0.21 * review.u_nm < first.reviewable_u_nm


@pytest.mark.parametrize(("overruled", "outcome"), [(1, "passed"), (4, "failed")])
def test_the_audit_keeps_its_draw_and_fails_an_overconfident_model(overruled, outcome):
    (image,) = lognormal_images(2, 1, 400, p=np.tile([0.98, 0.5], 200))
    items = result_of([image]).review().audit.items
    assert len(items) == 20 and {item.p_fully_imaged for item in items} == {0.98}
    assert np.ptp([item.id for item in items]) > 300

    image = decided(image, items[:overruled], 0)
    assert result_of([image]).review().audit.outcome == "pending"
    audit = result_of([decided(image, items[overruled:], 1)]).review().audit
    assert [item.id for item in audit.items] == [item.id for item in items]
    assert (audit.outcome, audit.disagreed, audit.expected) == (outcome, overruled, pytest.approx(0.4))


def test_classes_that_hang_on_the_focus_are_worth_reviewing():
    """Blur would hide the smaller half. No single class is in much doubt, but together they decide the interval."""
    (image,) = lognormal_images(3, 1, 2000, p=0.99)
    assert result_of([image], 0.02).review().enough
    small = image.table.sizes[:, 0] < np.median(image.table.sizes[:, 0])
    image = replace(image, table=replace(image.table, blur_fully_imaged=-0.2 * np.outer(small, BLUR_WIDTHS_PX)))
    before = result_of([image], 0.02).review()
    certain = replace(image.table, blur_fully_imaged=0 * image.table.blur_fully_imaged)
    after = result_of([replace(image, table=certain)], 0.02).review()
    assert not before.enough
    assert before.reviewable_u_nm == pytest.approx(np.sqrt(before.u_nm**2 - after.u_nm**2), rel=0.05)
