import numpy as np
import pytest
from tests.metrology.synthetic import discs, image_of, pack, result_of, square

from nanometrologia.metrology import Method, particle_density


def test_twice_u_covers_the_true_size_of_95_percent():
    rng, count = np.random.default_rng(0), 20_000
    true, mean, sd = 150 * rng.lognormal(0, 0.3, count), rng.normal(0, 0.015, count), rng.uniform(0.02, 0.06, count)
    image = discs(rng, true * rng.lognormal(mean, sd), unets=(0, 0.02, -0.01), blur=0.005, error_mean=mean, error_sd=sd)
    columns = result_of([image], segmentation=0.01).particle_columns
    assert 0.94 < np.mean(np.abs(columns["ecd_nm"] - true) <= 2 * columns["u_ecd_nm"]) < 0.97


def test_the_terms_of_one_particle_and_its_density_agree_with_the_table():
    image = discs(np.random.default_rng(0), [80, 200], unets=(0, 0.02), blur=0.01, error_mean=-0.02, error_sd=0.03)
    entries = {"calibration_u_rel": 0.01, "edge_position_u_nm": 1}
    found = particle_density(image, 2, "ecd_nm", Method(**entries), pack(segmentation=0.015))
    # The UNets' spread is a part of the learned 3 %, and the 1.5 % of validation a part of the learned bias.
    assert found.u == pytest.approx(200 * np.linalg.norm([0.03, 0.02, 0.01, 0.01, 2 / 200]), rel=1e-3)
    assert found.u == pytest.approx(result_of([image], 0.015, **entries).particle_rows()[1]["u_ecd_nm"])
    assert found.budget["ensemble"] == pytest.approx(200 * 0.02 / np.sqrt(2))
    assert found.budget["sampling"] is None

    rng = np.random.default_rng(1)
    logs = rng.normal(0.02, np.linalg.norm([0.03, 0.01, 0.01]), 10**5) - 0.01 * np.abs(rng.normal(size=10**5))
    assert found.interval_95 == pytest.approx(200 * np.exp(np.quantile(logs, [0.025, 0.975])), rel=2e-3)
    assert np.trapezoid(found.density, found.x) == pytest.approx(1)


def test_the_density_of_a_shape_stays_within_its_bounds():
    image = discs(np.random.default_rng(0), [80])
    image.table.error_sd[:] = 0.02
    found = particle_density(image, 1, "solidity", Method(), pack())
    assert max(found.x) == 1 and 0.95 < found.interval_95[0] < found.interval_95[1] <= 1


def test_before_the_uncertainty_pass_only_the_value_is_known():
    image = image_of([square(4, 20, 20, 10)])
    found = particle_density(image, 4, "area_nm2", Method(), pack(0.02))
    assert (found.value, found.u, found.x) == (400, None, [])
    assert result_of([image], 0.02).particle_rows()[0]["u_area_nm2"] is None
    with pytest.raises(KeyError):
        particle_density(image, 3, "area_nm2", Method(), pack())
