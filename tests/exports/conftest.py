import pytest
from tests.exports.samples import HOSTILE_NAMES, measured_image, measured_sample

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
def empty_sample():
    return measured_sample([measured_image("blank.tif", 0)])
