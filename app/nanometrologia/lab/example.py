"""A simulated sample, for trying the application without a microscope."""

import tempfile
from pathlib import Path

import numpy as np

from nanometrologia.lab import samples, uploads
from nanometrologia.lab.installation import Db
from nanometrologia.lab.tables import Sample, User

_IMAGES = 4


def create_example(db: Db, user: User) -> Sample:
    from nanometrologia.simulation import Powder, SceneSettings, simulate  # slow to import, and seldom needed
    from nanometrologia.simulation.files import write_tiff

    powder = Powder(median_diameter_px=26, log_sd=0.28, coverage=0.3, agglomerate_size=6, settling=10)
    settings = SceneSettings(width=640, height=480, pixel_size_nm=3.2, powder=powder)
    notes = "Simulated images of agglomerated TiO₂. No microscope took them."
    sample = samples.create(db, user, samples.NewSample(name="Example (simulated)", notes=notes))
    with tempfile.TemporaryDirectory() as folder:
        for number in range(1, _IMAGES + 1):
            path = Path(folder, f"example-{number}.tif")
            write_tiff(simulate(np.random.default_rng(number), settings), path)
            with path.open("rb") as stream:
                uploads.add_files(db, sample.id, [uploads.Upload.named(path.name, stream)])
    return sample
