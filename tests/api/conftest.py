import pytest
from tests.api.bench import Bench, application, scene, tiff
from tests.postgres import IS_INSTALLED, postgres_server
from tests.served import serve


@pytest.fixture(scope="session")
def postgres():
    if not IS_INSTALLED:
        pytest.skip("PostgreSQL is not installed")
    with postgres_server() as server:
        yield server


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def new_place(request, tmp_path_factory):
    """Makes the settings of an empty installation. Whatever depends on this runs on both databases."""
    server = request.getfixturevalue("postgres") if request.param == "postgresql" else None
    return lambda: {"data_dir": tmp_path_factory.mktemp("lab"), "database_url": server and server.new_database()}


@pytest.fixture(scope="session")
def app(new_place):
    with application(**new_place()) as app:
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
