from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """The real images, which are not part of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"the real images are not at {folder}")
    return folder
