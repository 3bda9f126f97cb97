import numpy as np
import pytest

from nanometrologia.metrology import measure_outlines
from nanometrologia.particles import BLUR_WIDTHS_PX
from nanometrologia.pipeline import add_uncertainty, classify_outlines
from nanometrologia.pipeline.classify import frame, judge
from nanometrologia.pipeline.second_pass import CLASSIFIED_WIDTHS
from nanometrologia.pipeline.view import view_of
from nanometrologia.simulation.matching import best_matches


@pytest.fixture(scope="module")
def refined(scene, pack, particles):
    return add_uncertainty(scene.micrograph, particles, pack)


def test_no_outline_moves_and_every_member_is_heard(pack, particles, refined):
    for before, after in zip(particles, refined, strict=True):
        assert after.id == before.id and np.array_equal(after.outline, before.outline)
        assert len(after.member_probabilities) == len(pack.classifiers) >= 5
        assert len(after.evidence.members) == len(pack.unets) >= 3


def test_the_classes_are_those_of_each_member_and_each_blur_asked_directly(scene, pack, refined):
    view = view_of(scene.micrograph)
    crops, masks = frame(view, [view.from_file(particle.outline) for particle in refined])
    sharp, _ = judge(pack.classifiers, np.stack([crop.grey for crop in crops]), masks)
    assert np.stack([particle.member_probabilities for particle in refined]) == pytest.approx(sharp, abs=1e-5)

    by_width = [judge(pack.classifiers[:2], np.stack([c.blurred(w) for c in crops]), masks)[0] for w in BLUR_WIDTHS_PX]
    fully_imaged = np.array(by_width)[..., :3].sum(axis=3).mean(axis=2)
    errors = np.abs(fully_imaged - fully_imaged[0] - np.transpose([p.evidence.blur_fully_imaged for p in refined]))
    assert errors[CLASSIFIED_WIDTHS].max() < 1e-5
    assert errors[1].mean() < 0.15 * np.abs(fully_imaged[3] - fully_imaged[0]).mean(), "a slight blur does little"
    assert errors.mean() < 0.25 * np.abs(fully_imaged - fully_imaged[0]).mean()


def test_an_outline_drawn_before_the_second_pass_is_judged_as_one_drawn_after(scene, pack, particles, refined):
    drawn = [particles[0].outline + 1]
    (before,), (after,) = (classify_outlines(scene.micrograph, drawn, pack, beside) for beside in (particles, refined))
    assert before.p_silica == after.p_silica


def test_more_blur_moves_the_size_more(refined):
    moves = np.median([np.abs(particle.evidence.blur[:, 0]) for particle in refined], axis=0)
    assert moves[0] == 0 < moves[2] < moves[5] < moves[8]


def test_the_learned_error_covers_the_true_size(scene, refined):
    counted = [particle for particle in refined if particle.p_fully_imaged > 0.5]
    indices, ious = best_matches([p.outline for p in counted], [p.outline for p in scene.particles])
    pairs = [(p, scene.particles[i]) for p, i, iou in zip(counted, indices, ious, strict=True) if iou >= 0.5]
    pairs = [(ours, true) for ours, true in pairs if not true.cut_by_frame]
    ours, true = measure_outlines([p.outline for p, _ in pairs]), measure_outlines([t.whole_outline for _, t in pairs])
    errors = np.log(ours / true)[:, 0] - [p.evidence.error_mean[0] for p, _ in pairs]
    sds = np.array([p.evidence.error_sd[0] for p, _ in pairs])
    # Of some 30 particles, five outside two standard deviations would be a 1 in 60 chance.
    assert np.sum(np.abs(errors) > 2 * sds) < 5
    assert np.median(sds) < 0.05


def test_a_masked_particles_whole_outline_is_nearer_its_true_size(scene, refined):
    masked = [particle for particle in refined if particle.particle_class == "masked"]
    indices, ious = best_matches([p.outline for p in masked], [p.outline for p in scene.particles])
    pairs = [(p, scene.particles[i]) for p, i, iou in zip(masked, indices, ious, strict=True) if iou >= 0.5]
    pairs = [(ours, true) for ours, true in pairs if not true.cut_by_frame]
    visible, whole, true = (
        np.log(measure_outlines(list(outlines)))
        for outlines in zip(*((p.outline, p.evidence.whole_outline, t.whole_outline) for p, t in pairs), strict=True)
    )
    assert whole - visible == pytest.approx(np.array([p.evidence.whole for p, _ in pairs]), abs=0.01)
    assert np.abs(whole - true)[:, 0].mean() < 0.6 * np.abs(visible - true)[:, 0].mean()


def test_no_particles_need_no_uncertainty(scene, pack):
    assert add_uncertainty(scene.micrograph, [], pack) == []
