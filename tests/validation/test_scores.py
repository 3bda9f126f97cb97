"""Scores of made-up predictions, whose right values follow from geometry."""

from dataclasses import replace

import numpy as np
import pytest

from nanometrologia.measuring import InvalidOption
from nanometrologia.metrology import Method, PackInfo, Validation
from nanometrologia.micrograph import Area, Micrograph, NotCalibrated, Scale
from nanometrologia.particles import CLASSES, Particle
from nanometrologia.validation import LabelledImage, calibration_error, score
from nanometrologia.validation.report import validation_pdf

PACK = PackInfo(name="none", checksum="0" * 64, validation=Validation(segmentation_u_rel=0, selection_u_rel=0))
ANGLES = np.linspace(0, 2 * np.pi, 48, endpoint=False)


def disc(place, diameter=30.0):
    """At a place on a grid of 24 by 24."""
    centre = 40 + 40 * np.array(divmod(place, 24))
    return centre + diameter / 2 * np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])


def labelled(outlines, classes=None, name="a", scale=None, **options):
    micrograph = Micrograph(name, name * 64, np.zeros((1000, 1000), np.uint8), Area(0, 0, 1000, 1000, ""), scale)
    return LabelledImage(micrograph, outlines, classes or [None] * len(outlines), **options)


def seen(outline, name="complete", confidence=1.0, score=0.9):
    probabilities = np.where(np.array(CLASSES) == name, confidence, (1 - confidence) / 5)
    return Particle(0, outline, score, probabilities[None])


def scores_of(image, particles, method=None):
    return score([image], [particles], PACK, method).scores


def test_a_perfect_prediction_of_a_heap_scores_one():
    outlines = [disc(place, 12 + place % 20) for place in range(500)]
    scores = scores_of(labelled(outlines, ["complete"] * 500), [seen(outline) for outline in outlines])
    headline = scores.headline.model_dump()
    assert headline.pop("ecd_coverage_95") is None
    assert headline == pytest.approx({name: 0 if name.endswith("_pct") else 1 for name in headline}, abs=1e-6)


def test_outlines_a_tenth_too_wide_show_in_every_size_figure():
    diameters = np.linspace(20, 30, 40)
    image = labelled([disc(*each) for each in enumerate(diameters)], scale=Scale(2, 2, ""))
    scores = scores_of(image, [seen(disc(*each)) for each in enumerate(1.1 * diameters)])
    assert scores.headline.ecd_bias_pct == pytest.approx(10, abs=0.001)
    assert scores.headline.feret_min_d10_error_pct == pytest.approx(10, abs=0.01)
    assert scores.headline.dice == pytest.approx(2 / 2.21)
    assert scores.headline.map == pytest.approx(0.7)  # an IoU of 0.826 passes seven of the ten thresholds
    assert scores.distributions.unit == "nm"
    assert scores.distributions.percentiles["ecd_nm"]["d50"].reference == pytest.approx(50, rel=0.005)


def test_missed_small_particles_show_by_size_and_raise_d10():
    outlines = [disc(place, 12 if place < 10 else 25) for place in range(30)]
    scores = scores_of(labelled(outlines), [seen(outline) for outline in outlines[10:]])
    assert [(row.ecd_from_px, row.recall) for row in scores.by_size] == [(10, 0), (20, 1)]
    assert scores.headline.feret_min_d10_error_pct == pytest.approx(100 * (25 / 12 - 1), rel=1e-4)
    assert scores.distributions.unit == "px"
    assert scores.classification is None


def test_duplicates_and_phantoms_are_false_but_discards_and_pieces_of_fragments_are_not():
    image = labelled([disc(0), disc(1), disc(2), disc(3)], ["complete", "unusable", "masked", "discard"])
    particles = [
        seen(disc(0)),
        seen(disc(0, 29), score=0.5),
        seen(disc(1, 10)),
        seen(disc(2), "discard"),
        seen(disc(3)),
        seen(disc(4), "discard"),
    ]
    scores = scores_of(image, particles)
    assert (scores.headline.recall_usable, scores.headline.precision, scores.headline.dice) == (
        0.5,
        1 / 3,
        pytest.approx(1),
    )
    assert {name: row.found for name, row in scores.by_class.items()} == {
        "complete": 1, "masked": 0, "unusable": 0, "usable": 1, "all": 1
    }  # fmt: skip
    confusion = np.array(scores.classification.confusion)
    cells = {(CLASSES[row], CLASSES[column]): confusion[row, column] for row, column in np.argwhere(confusion)}
    assert cells == {
        ("complete", "complete"): 1, ("masked", "discard"): 1, ("discard", "complete"): 2, ("discard", "discard"): 1
    }  # fmt: skip


@pytest.mark.parametrize(("coarse", "accuracies"), [(False, [1 / 3, 1 / 2]), (True, [2 / 3, 1])])
def test_accuracy_rises_with_confidence(coarse, accuracies):
    image = labelled([disc(place) for place in range(3)], ["complete"] * 3, coarse=coarse)
    particles = [seen(disc(0), "complete", 0.99), seen(disc(1), "isolated", 0.99), seen(disc(2), "masked", 0.55)]
    scores = scores_of(image, particles)
    curve = scores.classification.by_confidence["all"]
    assert [curve[0].accuracy, curve[-1].accuracy] == pytest.approx(accuracies)
    assert scores.headline.class_accuracy == pytest.approx(2 / 3)


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    assert calibration_error(np.full(10, 0.9), np.arange(10) < 6) == pytest.approx(0.3)


def test_a_reference_outside_the_analysed_area_is_left_out_and_counted():
    image = labelled([disc(0), disc(23)])
    image = replace(image, micrograph=replace(image.micrograph, area=Area(0, 0, 1000, 500, "")))
    scores = scores_of(image, [seen(disc(0))])
    assert (scores.headline.recall_usable, scores.images[0].outside_area) == (1, 1)


def test_images_do_not_lend_each_other_particles():
    images = [labelled([disc(0), disc(1, 20)], name="b"), labelled([], name="c"), labelled([disc(0, 16), disc(5)])]
    scores = score(images, [[seen(disc(1, 20))], [seen(disc(0))], [seen(disc(5)), seen(disc(0, 16))]], PACK).scores
    assert [(one.usable.found, one.false_outlines) for one in scores.images] == [(1, 0), (0, 1), (2, 0)]
    assert scores.residuals["ecd_nm"].sd_pct == pytest.approx(0, abs=1e-4)


def test_finding_nothing_still_gives_a_report():
    scored = score([labelled([disc(0)], ["masked"])], [[]], PACK)
    headline = scored.scores.headline
    assert (headline.recall_usable, headline.ap50, headline.precision, headline.dice) == (0, 0, None, None)
    assert validation_pdf(scored, "#panic() *set*").startswith(b"%PDF")


def test_a_method_that_the_reference_cannot_check_is_refused():
    with pytest.raises(NotCalibrated, match="size range"):
        scores_of(labelled([disc(0)]), [], Method(size_min_nm=20))
    with pytest.raises(InvalidOption, match="hidden parts"):
        scores_of(labelled([disc(0)]), [], Method(counting_rule="whole_outline"))
