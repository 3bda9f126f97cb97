"""The Models page. What a fine-tuning learns is tested with the training."""

import importlib.util
import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect
from tests.api.bench import other_pack
from tests.browser.editor.driver import DISCS, SIZE, Editor
from tests.browser.editor.staging import scattered, stage
from tests.browser.reading import choose, confirm

from nanometrologia.lab import accounts, packs

NAME = "Our <b>Zeiss</b>"
REPORT = {
    "base_name": "base",
    "trained_on": ["a.tif", "b.tif"],
    "held_out": ["<i>c.tif"],
    "rows": [
        {"label": "Dice", "before": "0.910", "after": "0.934", "better": True},
        {"label": "Precision", "before": "0.950", "after": "0.940", "better": False},
    ],
    "notes": ["The scores rest on 40 particles."],
}


@pytest.fixture
def added_pack(served, tmp_path):
    """The shipped networks under another name, with a report of a fine-tuning."""
    folder = other_pack(tmp_path / "pack", NAME)
    manifest = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))
    (folder / "manifest.json").write_text(json.dumps(manifest | {"scores": {"finetune": REPORT}}), encoding="utf-8")
    with served.lab.session() as db:
        db.author = accounts.owner(db).name
        packs.register(db, folder)
    yield
    served.api.put("/packs/chosen", json={"pack_id": None}).raise_for_status()


def test_a_model_is_judged_and_chosen_and_a_result_keeps_its_own_until_analysed_again(page, served, added_pack):
    shipped = served.lab.pack().name
    sample_id, (reviewed, _) = stage(served.lab, [DISCS, DISCS[:2]], *SIZE)
    served.api.put(f"/images/{reviewed}/reviewed").raise_for_status()
    page.get_by_role("link", name="Models").click()
    expect(page.locator("#report tbody tr")).to_have_text(["Dice0.9100.934Better", "Precision0.9500.940Worse"])
    expect(page.locator("#report")).to_contain_text("kept out of the training: <i>c.tif")
    expect(page.locator("#report .notice")).to_have_text(REPORT["notes"][0])
    page.get_by_role("button", name=f"Use {NAME}").click()
    confirm(page, "Use it")
    expect(page.locator("#packs").get_by_role("row", name=NAME)).to_contain_text("In use")

    page.goto(f"/samples/{sample_id}/results")
    expect(page.locator("#provenance a")).to_have_text([shipped])
    page.get_by_role("link", name="Images", exact=True).click()
    page.get_by_role("button", name="Analyse with the model in use").click()
    confirm(page, "Analyse again")
    expect(page.get_by_role("row", name="discs-2.tif")).to_contain_text(f"Model: {NAME}")
    expect(page.get_by_role("row", name="discs-1.tif")).to_contain_text(f"Model: {shipped}")
    page.get_by_role("link", name="Results", exact=True).click()
    expect(page.locator("#provenance a")).to_have_count(2)


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs the train extra")
def test_reviewed_images_start_a_fine_tuning_that_outlasts_the_page_and_can_be_cancelled(page, served):
    rng = np.random.default_rng(0)
    sample_id, image_ids = stage(served.lab, [scattered(rng, 40, *SIZE) for _ in range(2)], *SIZE)
    served.api.patch(f"/samples/{sample_id}", json={"name": "To learn from"}).raise_for_status()
    editor = Editor(page, sample_id, image_ids[0]).open()
    editor.press("d")
    expect(editor.button("Reviewed")).to_have_attribute("aria-pressed", "true")
    page.get_by_role("link", name="Images", exact=True).click()
    choose(page, "Actions for discs-2.tif", "Mark as reviewed")
    expect(page.locator("#images .badge")).to_have_text(["Reviewed"] * 2)

    page.get_by_role("link", name="Models").click()
    page.get_by_role("button", name="Fine-tune").click()
    page.get_by_label("Name of the new model").fill("Called off")
    for box in page.get_by_role("checkbox").all():
        box.uncheck()
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("alert")).to_contain_text("at least 2 reviewed images")
    page.get_by_role("checkbox", name="To learn from").check()
    confirm(page, "Start")
    page.reload()
    expect(page.locator("#tunings")).to_contain_text(re.compile(r"Called off is learning from 2 images.*\d\s%"))
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#tunings")).to_be_empty()
    assert served.api.get("/tunings").json()["items"][0]["status"] == "cancelled"
