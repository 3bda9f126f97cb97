"""The new pack while it is made: a copy of the base pack, whose networks are replaced one by one."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from nanometrologia.pipeline.pack import MANIFEST, Manifest, ModelPack, load_pack
from nanometrologia.training.export import weights_file
from nanometrologia.training.tuning.selection import CannotFinetune


@dataclass(frozen=True)
class Draft:
    folder: Path
    manifest: Manifest

    def pack(self, threads: int) -> ModelPack:
        """As its files and manifest are now."""
        self.save()
        return load_pack.__wrapped__(self.folder, threads)  # not from the cache, since the folder changes

    def save(self) -> None:
        for name in self.manifest.sha256:
            self.manifest.sha256[name] = _sha256(self.folder / name)
        (self.folder / MANIFEST).write_text(self.manifest.model_dump_json(indent=2) + "\n", "utf-8")


@contextmanager
def drafting(base: Path, out: Path) -> Iterator[Draft]:
    """`out` appears whole, once the block has ended well, or not at all."""
    manifest = Manifest.model_validate_json((base / MANIFEST).read_bytes())
    for name in (manifest.detector, *manifest.unets, *manifest.classifiers):
        if (weights := weights_file(Path(name)).name) not in manifest.sha256:
            raise CannotFinetune(f"The pack in {base} cannot be trained further: its manifest lists no {weights}.")
    try:
        if out.exists() and any(out.iterdir()):
            raise CannotFinetune(f"{out} is not empty. Give the new pack a folder of its own.")
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".finetune-", dir=out.parent) as scratch:
            draft = Draft(Path(scratch, "pack"), manifest)
            draft.folder.mkdir()
            for name, checksum in manifest.sha256.items():
                if Path(name).name != name or _sha256(base / name) != checksum:
                    raise CannotFinetune(f"{base / name} does not match {MANIFEST}. Copy the pack again.")
                shutil.copyfile(base / name, draft.folder / name)
            yield draft
            draft.save()
            if out.exists():
                out.rmdir()
            draft.folder.rename(out)
    except OSError as error:
        raise CannotFinetune(f"The pack could not be made in {out}: {error}") from error


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
