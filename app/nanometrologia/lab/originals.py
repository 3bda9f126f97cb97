"""The files that are kept unaltered: uploads and approved revisions, under their checksums, and model packs.

Each sample and each pack has its own folder, so deleting one can never take a file from another.
"""

import hashlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from nanometrologia.lab.errors import Invalid

_ABANDONED_AFTER_S = 24 * 3600


@dataclass(frozen=True)
class Received:
    path: Path
    checksum: str


class Originals:
    def __init__(self, data_dir: Path) -> None:
        self.root = data_dir
        self.scratch = data_dir / "scratch"
        self.scratch.mkdir(exist_ok=True)

    def path(self, sample_id: int, checksum: str) -> Path:
        return self._sample_folder(sample_id) / checksum

    def _sample_folder(self, sample_id: int) -> Path:
        return self.root / "originals" / str(sample_id)

    def pack_folder(self, pack_id: int) -> Path:
        return self.root / "packs" / str(pack_id)

    def pack_file(self, pack_id: int, name: str) -> Path:
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise Invalid(f"A model pack's files must lie directly in its folder, under plain names. {name} does not.")
        return self.pack_folder(pack_id) / name

    def scratch_folder(self) -> Path:
        """An empty folder on the same disk, for the caller to remove."""
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def sweep_scratch(self) -> None:
        """Remove what a killed process left behind."""
        for folder in self.scratch.iterdir():
            with suppress(FileNotFoundError):
                if time.time() - folder.stat().st_mtime > _ABANDONED_AFTER_S:
                    shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def receive(self, stream: IO[bytes]) -> Iterator[Received]:
        """Write the stream to disk. The file is gone after the block unless it was kept."""
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            path, digest = Path(folder) / "upload", hashlib.sha256()
            with path.open("wb") as file:
                while chunk := stream.read(2**20):
                    digest.update(chunk)
                    file.write(chunk)
                file.flush()
                os.fsync(file.fileno())
            yield Received(path, digest.hexdigest())

    def keep(self, sample_id: int, received: Received) -> None:
        if not (path := self.path(sample_id, received.checksum)).exists():
            self.put(path, received)

    def put(self, path: Path, received: Received) -> None:
        """In the folder of a sample or a pack."""
        path.parent.mkdir(parents=True, exist_ok=True)
        received.path.replace(path)
        for folder in path.parents[:3]:
            _sync(folder)

    def remove_sample(self, sample_id: int) -> None:
        shutil.rmtree(self._sample_folder(sample_id), ignore_errors=True)


def _sync(folder: Path) -> None:
    """Without this, a power cut could keep a file's row and lose its name. Windows cannot open a folder."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
