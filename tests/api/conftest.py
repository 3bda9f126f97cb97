from contextlib import closing, contextmanager

import pytest
from tests.api.bench import Bench, scene, tiff
from tests.served import serve

from nanometrologia.lab import accounts
from nanometrologia.lab.installation import Lab
from nanometrologia.settings import Settings
from nanometrologia.web.app import create_app


@pytest.fixture(scope="session")
def install(tmp_path_factory):
    """Makes an application, on a new data folder unless one is given."""

    @contextmanager
    def install(**settings):
        lab = Lab.open(Settings(**{"data_dir": tmp_path_factory.mktemp("lab"), "database_url": None, **settings}))
        lab.queue.migrate()
        with lab.session() as db:
            accounts.owner(db)
        app = create_app(lab)
        with closing(app.state.exporter), closing(app.state.headlines):
            yield app
        lab.engine.dispose()

    return install


@pytest.fixture(scope="session")
def app(install):
    with install() as app:
        yield app


@pytest.fixture
def bench(app):
    return Bench(app)


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("served")) as server:
        yield server


@pytest.fixture
def folder(tmp_path):
    """Two small images with particles."""
    (folder := tmp_path / "images").mkdir()
    for seed, name in enumerate(("a.tif", "b.tif")):
        (folder / name).write_bytes(tiff(scene(seed).pixels))
    return folder
