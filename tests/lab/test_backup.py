"""A backup of either database, restored to the other. Both write the same format, so that covers every way."""

import zipfile

import pytest
from fastapi.testclient import TestClient
from tests.api.bench import Bench, application, noise, other_pack, square, tiff
from tests.postgres import IS_INSTALLED
from tests.served import environment
from typer.testing import CliRunner

from nanometrologia import cli
from nanometrologia.errors import NanoMetrologIAError
from nanometrologia.lab import packs
from nanometrologia.lab.backup import restore_backup, write_backup
from nanometrologia.settings import Settings


@pytest.fixture(scope="module")
def source(new_place, tmp_path_factory):
    with application(**new_place()) as app:
        bench = Bench(app, "admin")
        with bench.lab.session() as db:
            packs.choose(db, packs.register(db, other_pack(tmp_path_factory.mktemp("packs") / "other")).id)
        sample, image = bench.outlined(bench.sample("TiO₂ 样品"))
        bench.upload(sample, ("broken.tif", b"x"), ("a.txt", b"notes"))
        bench.edit(image, "split", particle_id=10, cut=[[165, 50], [165, 90]])
        bench.post(f"/samples/{sample}/approvals")
        yield bench


def seen(client):
    paths = ["summary.json", "audit", "images", "approvals", "report.pdf"]
    return [
        client.get(path).raise_for_status().content
        for path in [*(f"/samples/1/{one}" for one in paths), "/images/1/original", "/packs"]
    ]


def command(settings, *arguments):
    result = CliRunner().invoke(cli.app, [*map(str, arguments)], env=environment(**settings), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def test_a_restore_gives_the_same_installation(source, tmp_path, request):
    command(dict(source.lab.settings), "backup", backup := tmp_path / "backup.zip")
    to_postgres = IS_INSTALLED and not source.lab.settings.database_url
    url = request.getfixturevalue("postgres").new_database() if to_postgres else None
    command(place := {"data_dir": tmp_path / "restored", "database_url": url}, "restore", backup)
    with application(**place) as app:
        client = TestClient(app, source.http.base_url, headers=source.http.headers)
        assert seen(client) == seen(source.http)
        client.post("/images/1/undo").raise_for_status()
        assert Bench(app).edit(1, "draw", outline=square(100, 200, 20))["notice"] is None, "its pack came along"
        Bench(app).outlined()
    with pytest.raises(NanoMetrologIAError, match="not empty"):
        restore_backup(Settings(**place), backup)
    with pytest.raises(NanoMetrologIAError, match="exists already"):
        write_backup(source.lab.settings, backup)


def test_a_backup_is_of_one_moment_while_people_work(source, tmp_path):
    doomed, _ = source.outlined(source.sample("Doomed"))
    steps = [
        lambda: source.call("DELETE", f"/samples/{doomed}"),
        lambda: source.upload(source.sample("Late"), ("b.tif", tiff(noise(1)))),
    ]

    def work_after_the_rows_were_read(files):
        steps.pop(0)()
        return files

    write_backup(source.lab.settings, tmp_path / "backup.zip", work_after_the_rows_were_read)
    place = {"data_dir": tmp_path / "restored", "database_url": None}
    restore_backup(Settings(**place), tmp_path / "backup.zip")
    with application(**place) as app:
        assert [sample["name"] for sample in Bench(app).get("/samples")["items"]] == ["TiO₂ 样品"]
    source.call("DELETE", f"/samples/{doomed + 1}")


def test_damage_is_told_and_nothing_half_done_stays(source, tmp_path):
    write_backup(source.lab.settings, good := tmp_path / "good.zip")
    with zipfile.ZipFile(good) as archive, zipfile.ZipFile(tmp_path / "altered.zip", "w") as altered:
        for name in archive.namelist():
            altered.writestr(name, archive.read(name) + b"x" * (name == archive.namelist()[-1]))
    (tmp_path / "cut.zip").write_bytes(good.read_bytes()[:-100])
    settings = Settings(data_dir=tmp_path / "restored", database_url=None)
    with pytest.raises(NanoMetrologIAError, match="no data"):
        write_backup(settings, tmp_path / "none.zip")
    for name in ("altered.zip", "cut.zip"):
        with pytest.raises(NanoMetrologIAError, match=f"{name} cannot be restored"):
            restore_backup(settings, tmp_path / name)
    restore_backup(settings, good)

    next((settings.data_dir / "originals").glob("*/*")).write_bytes(b"rotten")
    with pytest.raises(NanoMetrologIAError, match="is damaged"):
        write_backup(settings, tmp_path / "none.zip")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["altered.zip", "cut.zip", "good.zip", "restored"]
