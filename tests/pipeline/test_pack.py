import json
import shutil

import pytest

from nanometrologia.pipeline import load_pack
from nanometrologia.pipeline.pack import BadModelPack
from nanometrologia.resources import resource_dir


def test_a_changed_network_is_refused_by_name(tmp_path):
    shutil.copytree(resource_dir("models"), tmp_path, dirs_exist_ok=True)
    with (tmp_path / "unet-1.onnx").open("ab") as file:
        file.write(b"\0")
    with pytest.raises(BadModelPack, match=r"unet-1\.onnx does not match its checksum"):
        load_pack(tmp_path)


def test_a_folder_without_a_manifest_is_refused(tmp_path):
    with pytest.raises(BadModelPack, match="is not a model pack"):
        load_pack(tmp_path)


def test_the_shipped_pack_is_small_and_learned_only_from_sets_that_allow_it():
    folder = resource_dir("models")
    sets = json.loads((folder / "manifest.json").read_bytes())["training"]["data"]["real_sets"]
    assert {real_set["name"] for real_set in sets} == {"emps-sem", "silica-spheres", "metal-powder"}
    assert sum(path.stat().st_size for path in folder.iterdir()) < 50e6
