import numpy as np
import pytest

from nanometrologia.pipeline import find_particles, load_pack
from nanometrologia.simulation import Powder, SceneSettings, simulate


@pytest.fixture(scope="session")
def pack():
    return load_pack()


@pytest.fixture(scope="session")
def scene():
    return simulate(np.random.default_rng(11), SceneSettings(384, 320, powder=Powder(coverage=0.3)))


@pytest.fixture(scope="session")
def particles(scene, pack):
    return find_particles(scene.micrograph, pack)
