"""The application in this process, with no worker: a test runs the jobs itself, or publishes known particles."""

import io
import json
import shutil
from contextlib import closing, contextmanager
from itertools import count

import numpy as np
import tifffile
from fastapi.testclient import TestClient

from nanometrologia.lab import accounts, images, packs, passes
from nanometrologia.lab.installation import Lab
from nanometrologia.particles import BLUR_WIDTHS_PX, CLASSES, MEASURANDS, Evidence, Particle
from nanometrologia.resources import resource_dir
from nanometrologia.settings import Settings
from nanometrologia.simulation import Powder, SceneSettings, simulate
from nanometrologia.web.app import create_app

PIXEL_NM = 4.0
_serial = count()


def tiff(pixels, pixel_nm=PIXEL_NM):
    scale = {"resolution": (1 / pixel_nm,) * 2, "metadata": {"unit": "nm"}} if pixel_nm else {}
    tifffile.imwrite(out := io.BytesIO(), pixels, imagej=True, **scale)
    return out.getvalue()


def noise(seed=0, shape=(240, 320)):
    return np.random.default_rng(seed).integers(50, 70, shape, dtype=np.uint8)


def scene(seed=0):
    """A few particles, well apart, that any model finds."""
    powder = Powder(median_diameter_px=28, log_sd=0.15, coverage=0.16, agglomerate_size=1)
    return simulate(np.random.default_rng(seed), SceneSettings(256, 192, PIXEL_NM, powder))


def square(left, top, side):
    return [[left, top], [left + side, top], [left + side, top + side], [left, top + side]]


def squares(growth=0):
    """Particle n is a complete square of side 10 + n. They lie in 4 rows of 6, 50 px apart, from (10, 10)."""
    zeros = np.zeros(len(MEASURANDS))
    widths = len(BLUR_WIDTHS_PX)
    sizes = (zeros[None], np.tile(zeros, (widths, 1)), np.zeros(widths), zeros, zeros + 0.02)
    complete = np.eye(len(CLASSES))[[CLASSES.index("complete")]]
    outlines = [np.array(square(10 + 50 * (n % 6), 10 + 50 * (n // 6), 11 + n + growth), float) for n in range(24)]
    return [
        Particle(n, outline, 0.9, complete, Evidence(*sizes, outline, zeros, zeros, zeros + 0.02))
        for n, outline in enumerate(outlines, 1)
    ]


def refusal(response, status, code=None):
    """The message."""
    assert response.status_code == status, response.text
    assert code in (None, response.json()["error"]["code"])
    return response.json()["error"]["message"]


def publish(lab, image_id, particles, unlike=None):
    with lab.session() as db:
        image = images.find(db, image_id)
        passes.publish(db, image, image.run, particles, packs.for_new_analyses(db), unlike)


def other_pack(folder, name="other", error_scale=3.0, **changes):
    """The shipped networks under another name, with other errors that tell their particles apart."""
    shutil.copytree(resource_dir("models"), folder)
    manifest = json.loads((folder / "manifest.json").read_text("utf-8"))
    manifest["name"], manifest["scores"] = name, {"finetune": {"held_out": ["b.tif"]}}
    manifest["settings"]["error_scale"] *= error_scale
    (folder / "manifest.json").write_text(json.dumps(manifest | changes), "utf-8")
    return folder


@contextmanager
def application(**settings):
    lab = Lab.open(Settings(**settings))
    lab.queue.migrate()
    with lab.session() as db:
        accounts.owner(db)
    app = create_app(lab)
    with closing(app.state.exporter), closing(app.state.headlines):
        yield app
    lab.engine.dispose()


class Bench:
    """One user's hold on the API. `get`, `post` and so on expect success, and give the JSON; `http` does neither."""

    def __init__(self, app, role="analyst"):
        self.app, self.lab, self.name = app, app.state.lab, f"{role} {next(_serial)}"
        with self.lab.session() as db:
            user = accounts.add_user(db, self.name, role)
            self.id, self.token = user.id, accounts.issue(db, user, "token")
        self.http = TestClient(app, "http://localhost/api/v1", headers={"Authorization": f"Bearer {self.token}"})

    def restarted(self, **settings):
        """Another application on the same data."""
        return application(**dict(self.lab.settings) | settings)

    def call(self, method, path, body=None, **options):
        response = self.http.request(method, path, json=body, **options)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def get(self, path, **query):
        return self.call("GET", path, params=query)

    def post(self, path, body=None, **options):
        return self.call("POST", path, body, **options)

    def sample(self, name="Sample", **fields):
        return self.post("/samples", {"name": name, **fields})["id"]

    def upload(self, sample_id, *files, **form):
        """Each file is a name and its bytes."""
        return self.post(f"/samples/{sample_id}/images", files=[("files", file) for file in files], data=form)

    def outlined(self, sample_id=None, name="a.tif", seed=0, pixel_nm=PIXEL_NM):
        """The sample and image ids of an image of `squares`."""
        sample_id = sample_id or self.sample()
        (image,) = self.upload(sample_id, (name, tiff(noise(seed), pixel_nm)))
        publish(self.lab, image["id"], squares())
        return sample_id, image["id"]

    def run_pass(self, which, image_id, run=None):
        with self.lab.session() as db:
            run = run or images.find(db, image_id).run
        passes.run(self.lab, "test", which, image_id, run)

    def analyse(self, image_id):
        self.run_pass("outlines", image_id)
        self.run_pass("uncertainty", image_id)

    def edit(self, image_id, kind, **fields):
        return self.post(f"/images/{image_id}/edits", {"kind": kind, **fields})

    def particles(self, image_id):
        return {row["id"]: row for row in self.get(f"/images/{image_id}/particles")}

    def median(self, sample_id):
        return self.get(f"/samples/{sample_id}/summary.json")["statistics"]["feret_min_nm"]["d50"]["value"]
