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
    """`out` is filled once the block has ended well, its manifest last. Otherwise it is left as it was."""
    manifest = Manifest.model_validate_json((base / MANIFEST).read_bytes())
    for name in (manifest.detector, *manifest.unets, *manifest.classifiers):
        if (weights := weights_file(Path(name)).name) not in manifest.sha256:
            raise CannotFinetune(f"The pack in {base} cannot be trained further: its manifest lists no {weights}.")
    try:
        is_new = not out.exists()
        out.mkdir(parents=True, exist_ok=True)
        if any(out.iterdir()):
            raise CannotFinetune(f"{out} is not empty. Give the new pack a folder of its own.")
        try:
            # Within `out`, which may be a mounted volume or the only folder that can be written in.
            with tempfile.TemporaryDirectory(prefix="unfinished-", dir=out) as scratch:
                draft = Draft(Path(scratch), manifest)
                _copy(base, draft)
                yield draft
                draft.save()
                for name in (*manifest.sha256, MANIFEST):
                    (draft.folder / name).rename(out / name)
        finally:
            if is_new and not any(out.iterdir()):
                out.rmdir()
    except OSError as error:
        raise CannotFinetune(f"The pack could not be made in {out}: {error}") from error


def _copy(base: Path, draft: Draft) -> None:
    for name, checksum in draft.manifest.sha256.items():
        if Path(name).name != name or _sha256(base / name) != checksum:
            raise CannotFinetune(f"{base / name} does not match its checksum in {MANIFEST}. Copy the pack again.")
        shutil.copyfile(base / name, draft.folder / name)


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
