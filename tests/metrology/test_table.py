from dataclasses import replace

import numpy as np
import pytest
from tests.metrology.synthetic import SCALE, image_of, result_of, square

from nanometrologia.metrology import ParticleTable, measure_particles, table
from nanometrologia.micrograph.model import Scale
from nanometrologia.particles import BLUR_WIDTHS_PX, CLASSES, MEASURANDS, Evidence, Particle


def varied_particles(count=40):
    """With differing numbers of vertices, classifiers and UNets, and some with no evidence."""
    rng, particles = np.random.default_rng(0), []
    for number in range(1, count + 1):
        angles = np.linspace(0, 2 * np.pi, rng.integers(5, 200), endpoint=False)
        outline = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(4, 9, 2) + rng.uniform(20, 80, 2)
        evidence = Evidence(
            members=rng.normal(0, 0.01, (rng.integers(2, 5), len(MEASURANDS))),
            blur=rng.normal(0, 0.01, (len(BLUR_WIDTHS_PX), len(MEASURANDS))),
            blur_fully_imaged=rng.normal(0, 0.01, len(BLUR_WIDTHS_PX)),
            error_mean=rng.normal(0, 0.01, len(MEASURANDS)),
            error_sd=rng.uniform(0.01, 0.05, len(MEASURANDS)),
            whole_outline=outline + 1 if number % 5 else np.empty((0, 2)),
            whole=rng.uniform(0, 0.3, len(MEASURANDS)),
            whole_error_mean=rng.normal(0, 0.01, len(MEASURANDS)),
            whole_error_sd=rng.uniform(0.05, 0.1, len(MEASURANDS)),
        )
        probabilities = rng.dirichlet(np.ones(len(CLASSES)), rng.integers(2, 9))
        assigned = CLASSES[number % 6] if number % 7 == 0 else None
        particles.append(Particle(number, outline, 0.5, probabilities, evidence if number % 9 else None, assigned))
    return particles


def test_a_table_says_what_each_particle_says():
    particles = varied_particles()
    measured = measure_particles(particles[::-1], SCALE)
    assert [CLASSES[index] for index in measured.classes] == [p.particle_class for p in particles]
    assert measured.p_fully_imaged == pytest.approx([p.p_fully_imaged for p in particles])
    for row, particle in enumerate(particles):
        spread = 0 if particle.assigned_class else particle.member_probabilities[:, :3].sum(axis=1).std(ddof=1)
        assert np.linalg.norm(measured.classifiers[row]) == pytest.approx(spread, rel=1e-5)
        assert measured.boxes[row] == pytest.approx([*particle.outline.min(axis=0), *particle.outline.max(axis=0)])
        if particle.evidence:
            assert np.linalg.norm(measured.unets[row], axis=1) == pytest.approx(
                particle.evidence.members.std(0, ddof=1)
            )
            assert measured.blur[row] == pytest.approx(particle.evidence.blur.T)


@pytest.mark.parametrize("count", [0, 40])
def test_a_table_survives_as_bytes(count):
    before = measure_particles(varied_particles(count), SCALE)
    after = ParticleTable.from_bytes(before.to_bytes())
    assert all(np.array_equal(array, getattr(after, name)) for name, array in vars(before).items())


def test_undoing_an_edit_measures_one_outline_and_restores_every_digit(monkeypatch):
    particles, measured, measure = varied_particles(), [], table.measure_outlines
    original = measure_particles(particles, SCALE)
    monkeypatch.setattr(
        table, "measure_outlines", lambda rings, *nm: measured.append(len(rings)) or measure(rings, *nm)
    )
    edited = measure_particles(
        [replace(particles[0], outline=particles[0].outline * 1.1), *particles[1:]], SCALE, original
    )
    undone = measure_particles(particles, SCALE, edited)
    assert measured == [1, 1]
    assert edited.sizes[0, 0] == pytest.approx(1.1 * original.sizes[0, 0])
    assert undone.to_bytes() == original.to_bytes()


def test_unequal_pixels_are_measured_anew_and_scaled_by_their_width():
    particles, tall = [square(1, 20, 20, 10)], Scale(3.0, 6.0, "test")
    image = image_of(particles, scale=tall)
    image = replace(image, table=measure_particles(particles, tall, previous=measure_particles(particles, SCALE)))
    (row,) = result_of([image]).particle_rows()
    assert [row["feret_min_nm"], row["area_nm2"], row["perimeter_nm"]] == pytest.approx([30, 1800, 180])
    assert row["under_10_px"]


def test_images_with_different_ensembles_make_one_result():
    images = [image_of(varied_particles()), image_of(varied_particles(2), name="b"), image_of([], name="c")]
    assert result_of(images).headline.median.budget["ensemble"] > 0
