import base64
import shutil

import pytest
import tifffile
from PIL import Image
from playwright.sync_api import expect
from tests.browser.reading import choose, confirm, download, sample_id_of


@pytest.fixture
def empty(page, served):
    """The id of a new sample, whose images the page shows."""
    sample_id = served.api.post("/samples", json={"name": "Uploads"}).json()["id"]
    page.goto(f"/samples/{sample_id}/images")
    expect(page.get_by_text("No images yet")).to_be_visible()
    return sample_id


@pytest.fixture
def unscaled(scenes, tmp_path):
    paths = [tmp_path / f"plain-{number}.png" for number in (1, 2)]
    for scene, path in zip(scenes, paths, strict=False):
        Image.fromarray(tifffile.imread(scene)[:120, :160]).save(path)
    return paths


def images_of(served, sample_id):
    return served.api.get(f"/samples/{sample_id}/images").json()


def drag(page, start, end, width):
    """From one point of the dialog's micrograph to another, in the pixels of a file `width` wide."""
    expect(page.locator(".sheet img").first).to_be_visible()
    box = page.locator(".sheet").bounding_box()
    zoom = box["width"] / width
    page.mouse.move(box["x"] + zoom * start[0], box["y"] + zoom * start[1])
    page.mouse.down()
    page.mouse.move(box["x"] + zoom * end[0], box["y"] + zoom * end[1], steps=3)
    page.mouse.up()


def test_images_with_no_scale_wait_until_one_is_typed(page, served, empty, unscaled, expected_errors):
    expected_errors.append(r"status of 4\d\d .*/scale")
    page.set_input_files("#files", unscaled)
    expect(page.get_by_text("2 images cannot be measured without a scale")).to_be_visible()
    page.get_by_role("button", name="Give a scale").click()
    page.keyboard.type("7 furlongs\n")
    expect(page.get_by_role("alert")).to_contain_text("unknown unit")

    page.get_by_label("Pixel size", exact=True).fill("7,344")
    page.get_by_role("checkbox", name="plain-2.png").check()
    confirm(page, "Set the scale")
    expect(page.get_by_role("button", name="7.344 nm/px")).to_have_count(2)
    assert [image["scale"]["x_nm"] for image in images_of(served, empty)] == [7.344, 7.344]


def test_a_line_along_the_scale_bar_gives_the_scale_of_that_image_alone(page, served, empty, unscaled):
    page.set_input_files("#files", unscaled)
    expect(page.get_by_role("button", name="Set the scale")).to_have_count(2)
    page.get_by_role("button", name="Set the scale").first.click()
    drag(page, (20, 100), (120, 103), width=160)
    page.get_by_label("Length of the bar").fill("0.5 µm")
    confirm(page, "Set the scale")

    drawn, other = images_of(served, empty)
    assert drawn["scale"]["x_nm"] == pytest.approx(5, rel=0.005)  # a screen pixel is 0.25 % of the line
    assert other["scale"] is None
    expect(page.get_by_role("row", name="plain-1.png")).to_contain_text("scale bar of 500 nm")


def test_the_scale_bar_can_be_drawn_with_the_keyboard(page, served, empty, unscaled):
    page.set_input_files("#files", unscaled[0])
    page.get_by_role("button", name="Give a scale").press("Enter")
    page.locator(".picker .stage").press("Enter")  # a line over a fifth of the width: 32 px
    for key in ["Shift+ArrowLeft", "Tab", "ArrowLeft", "ArrowLeft"]:
        page.keyboard.press(key)
    page.get_by_label("Length of the bar").fill("200 nm")
    confirm(page, "Set the scale")
    assert images_of(served, empty)[0]["scale"]["x_nm"] == pytest.approx(200 / 40)


def test_the_analysed_area_is_corrected_and_restored(page, served, empty, unscaled):
    page.set_input_files("#files", unscaled[0])
    page.get_by_role("button", name="160 × 120 px").click()
    drag(page, (20, 10), (140, 100), width=160)
    confirm(page, "Set the area")
    expect(page.get_by_role("button", name="120 × 90 px")).to_be_visible()
    area = images_of(served, empty)[0]["area"]
    assert [area[edge] for edge in ("left", "top", "right", "bottom")] == [20, 10, 140, 100]

    choose(page, "Actions for plain-1.png", "Use the file's own area")
    expect(page.get_by_role("button", name="160 × 120 px")).to_be_visible()


def test_a_folder_is_taken_whole_with_its_bad_and_repeated_files_named(page, unscaled, tmp_path):
    folder = tmp_path / "Lot 12"
    folder.mkdir()
    shutil.copy(unscaled[0], folder / "a.png")
    shutil.copy(unscaled[0], folder / "b.png")
    (folder / "broken.tif").write_bytes(b"II*\0 cut short")
    (folder / "Thumbs.db").write_bytes(b"not an image")
    page.set_input_files("#folder", folder)
    sample_id_of(page)

    expect(page.locator("#sample-name")).to_have_text("Lot 12")
    expect(page.locator("#images tbody tr")).to_have_count(2)
    expect(page.get_by_role("row", name="a.png")).to_contain_text("Also uploaded as b.png")
    expect(page.get_by_role("row", name="broken.tif")).to_contain_text("Refused")
    expect(page.locator("#notices")).to_contain_text("1 file could not be read: broken.tif")


def test_a_side_file_gives_its_image_a_scale_even_if_it_comes_first(page, empty, unscaled, tmp_path):
    side = tmp_path / "plain-1.txt"
    side.write_text("[SemImageFile]\nInstructName=SU3500\nDataSize=160x120\nPixelSize=2.5\n", encoding="utf-16")
    page.set_input_files("#files", side)
    expect(page.locator("#toasts")).to_contain_text("plain-1.txt is kept as a side file")
    page.set_input_files("#files", unscaled[0])
    expect(page.get_by_role("row", name="plain-1.png")).to_contain_text("2.500 nm/px")


def test_a_row_that_changes_keeps_its_open_menu_and_then_the_focus(page, served, empty, unscaled):
    page.set_input_files("#files", unscaled[0])
    opener = page.get_by_role("button", name="Actions for plain-1.png")
    opener.press("Enter")
    (image,) = images_of(served, empty)
    served.api.put(f"/images/{image['id']}/scale", json={"pixel_size": "4 nm"}).raise_for_status()
    expect(page.get_by_role("link", name="See the results")).to_be_visible()
    expect(page.locator(".menu:popover-open")).to_be_visible()

    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="4.000 nm/px")).to_be_visible()
    expect(opener).to_be_focused()


def test_a_dropped_file_whose_upload_fails_can_be_sent_again(page, empty, unscaled, expected_errors):
    expected_errors.append("ERR_FAILED")
    page.route("**/api/v1/samples/*/images", lambda route: route.abort(), times=1)
    transfer = page.evaluate_handle(
        """(content) => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], "dropped.png"));
          return transfer;
        }""",
        base64.b64encode(unscaled[0].read_bytes()).decode(),
    )
    page.dispatch_event("main", "drop", {"dataTransfer": transfer})
    expect(page.locator("#upload")).to_contain_text("dropped.png: The server cannot be reached")
    page.get_by_role("button", name="Retry").click()
    expect(page.get_by_role("row", name="dropped.png")).to_be_visible()
    expect(page.locator("#upload")).to_be_hidden()


def test_imported_outlines_go_to_the_image_they_are_named_after(page, served, analysed, scenes, tmp_path):
    sample_id = analysed("Imports", {"a.tif": scenes[0], "a_1.tif": scenes[1]})
    labels = Image.new("L", (320, 240))
    for number in (1, 2, 3):
        labels.paste(number, (60 * number, 50, 60 * number + 30, 80))
    labels.save(tmp_path / "a_1_cp_masks.png")
    page.goto(f"/samples/{sample_id}/images")
    with page.expect_file_chooser() as chooser:
        page.locator("#import").click()
    chooser.value.set_files(tmp_path / "a_1_cp_masks.png")
    confirm(page, "Import")

    expect(page.get_by_role("row", name="a_1.tif")).to_contain_text("Outlines from a_1_cp_masks.png")
    served.wait(sample_id)
    kept, imported = images_of(served, sample_id)
    assert (kept["imported_from"], imported["particle_count"]) == (None, 3)
    page.reload()
    assert tifffile.imread(download(page, "Actions for a_1.tif", "Label image (TIFF)").path()).max() == 3
