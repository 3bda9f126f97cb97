from dataclasses import replace

import pytest
from tests.exports.samples import HOSTILE_NAMES, PACK, measured_image, measured_sample

from nanometrologia.exports import EditSummary
from nanometrologia.metrology import Method


@pytest.fixture(scope="session")
def sample():
    """Enough particles for a verdict, with a hostile name wherever a user can put one."""
    return measured_sample(
        [measured_image(f"{name}.tif", 80) for name in HOSTILE_NAMES],
        Method(calibration_u_rel=0.01, calibration_reference="*cert* _7_", limit={"minimum": 50.5, "maximum": 200}),
        name="#let a = 1",
        lot="=2+2",
        notes="<r>&</r>",
        created_by="李雷 @lab",
        edits=EditSummary(by_kind={"delete": 3}, authors=["Zoé"], unedited_d50_nm=90.0),
        left_out=[("broken.tif", "broken.tif is empty.")],
    )


@pytest.fixture(scope="session")
def mixed_sample():
    """Unlike images, silica, whole outlines and two model packs."""
    images = [measured_image(f"{name}.tif", 30) for name in ("fibres", "soft", "tuned")]
    images[1] = replace(images[1], accepted_by="Zoé")
    images[2] = replace(images[2], particles=[replace(p, p_silica=0.9 - p.id / 40) for p in images[2].particles])
    marks = {
        "fibres.tif": {"unlike": "not_particles"},
        "soft.tif": {"unlike": "defocus", "accepted": True},
        "tuned.tif": {"pack": PACK.model_copy(update={"name": "*ours*", "checksum": "cd" * 32})},
    }
    return measured_sample(images, Method(counting_rule="whole_outline", tio2_only=True), marks=marks)


@pytest.fixture(scope="session")
def empty_sample():
    return measured_sample([measured_image("blank.tif", 0)])
