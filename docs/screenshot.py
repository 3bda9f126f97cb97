"""Make the README's picture: the editor on simulated images, analysed by the shipped models.

python -m docs.screenshot
"""

import io
import shutil
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright
from tests.browser.editor.driver import Editor
from tests.served import Served, serve

from nanometrologia.simulation import Imaging, Powder, SceneSettings, Substrate, simulate
from nanometrologia.simulation.files import write_tiff

PICTURE = Path(__file__).with_suffix(".webp")
SEEDS = range(2, 7)
SCENE = SceneSettings(
    width=960,
    height=684,
    pixel_size_nm=1.6,
    powder=Powder(median_diameter_px=52, log_sd=0.26, coverage=0.42, agglomerate_size=12, settling=8, crumbs=0),
    substrate=Substrate(brightness=0.16, marks=0.03),
    imaging=Imaging(side_light=0.2, noise=0.025, charging=0.1),
)


def analysed_sample(served: Served, folder: Path) -> int:
    sample_id = served.api.post("/samples", json={"name": "Simulated TiO₂"}).raise_for_status().json()["id"]
    for seed in SEEDS:
        path = folder / f"field-{seed}.tif"
        write_tiff(simulate(np.random.default_rng(seed), SCENE), path)
        served.api.post(f"/samples/{sample_id}/images", files={"files": (path.name, path.read_bytes())})
    served.wait(sample_id)
    return sample_id


def editor_picture(served: Served, sample_id: int) -> bytes:
    """With the whole particle that is nearest to the middle selected."""
    image_id = served.api.get(f"/samples/{sample_id}/images").json()[0]["id"]
    particles = served.api.get(f"/images/{image_id}/particles").json()
    centres = np.array([np.mean(one["outline"], axis=0) for one in particles if one["p_fully_imaged"] > 0.8])
    centre = centres[np.hypot(*(centres - (SCENE.width / 2, SCENE.height / 2)).T).argmin()]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=served.url, viewport={"width": 1366, "height": 810}, device_scale_factor=1.5)
        page.goto(served.sign_in_url)
        Editor(page, sample_id, image_id).open().click(centre)
        page.mouse.move(0, 0)
        for shown in (".density", "#headline-d50", "#map[aria-busy=false]"):
            page.locator(shown).wait_for()
        return page.screenshot()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, serve(Path(folder, "data")) as served:
        picture = editor_picture(served, analysed_sample(served, Path(folder)))
    Image.open(io.BytesIO(picture)).save(PICTURE, quality=88, method=6)


if __name__ == "__main__":
    main()
