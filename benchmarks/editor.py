"""How fast the editor is in Chromium, at 1366 x 768, on a crowded image, a huge image and a huge sample.

python -m benchmarks.editor [crowded] [huge-image] [huge-sample]

The particles are discs with a vertex in every pixel, put in place of the model's output; edits use the real models.
Times run on the page's own clock, from the mouse or key event to the frame that shows the server's answer. The
targets hold for the first case; the others must stay usable.
"""

import shutil
import statistics
import sys
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, sync_playwright
from tests.browser.editor.driver import Editor
from tests.browser.editor.staging import Disc, scattered, stage
from tests.served import Served, serve

REPEATS = 5
PAUSE_MS = 300
"""Before a key, as even a quick person leaves."""
CASES = {
    "crowded": ("2,000 outlines, 2048 x 1536", 1, 2000, 2048, 1536),
    "huge-image": ("10,000 outlines, 8192 x 8192", 1, 10_000, 8192, 8192),
    "huge-sample": ("100,000 particles in 50 images", 50, 2000, 2048, 1536),
}
TARGETS = {"Usable": 1000, "Panning": 30, "Edit": 150, "Result": 1000}
"""By a row's first word. A time must stay below its target, and a frame rate above."""
PROBE = Path(__file__).with_name("editor_probe.js")

Figures = dict[str, list[float]]


def time_opening(editor: Editor, figures: Figures, label: str, name: str = "editor") -> None:
    editor.page.goto(f"/samples/{editor.sample_id}/{name}", wait_until="commit")
    figures[label].append(editor.page.evaluate("probe.usable()"))


def time_keys(editor: Editor, figures: Figures, label: str, keys: str, *, with_sizes: bool = False) -> None:
    for key in keys:
        editor.page.wait_for_timeout(PAUSE_MS)
        editor.page.evaluate("sizes => probe.watchKey(sizes)", with_sizes)
        editor.press(key)
        figures[label].append(editor.page.evaluate("probe.view()"))


def time_panning(editor: Editor, figures: Figures, label: str) -> None:
    """A circle of the mouse, one step for each frame that the page manages."""
    mouse, angles = editor.page.mouse, np.linspace(0, 2 * np.pi, 60)
    mouse.move(750, 430)
    mouse.down()
    editor.page.evaluate("probe.countFrames()")
    for angle in angles:
        mouse.move(600 + 150 * np.cos(angle), 430 + 150 * np.sin(angle))
    figures[label].append(editor.page.evaluate("probe.frameRate()"))
    mouse.up()


def time_edits(editor: Editor, figures: Figures, discs: list[Disc]) -> None:
    def timed(label: str) -> None:
        shown_ms, result_ms = editor.page.evaluate("probe.edit()")
        figures[f"Edit shown: {label} (ms)"].append(shown_ms)
        figures["Result of the sample after an edit (ms)"].append(result_ms)

    outlined = (disc for disc in discs if disc.outlined)
    for missed in (disc for disc in discs if not disc.outlined):
        editor.press("a")
        editor.click((missed.x, missed.y))
        timed("click to outline")
        editor.press("4")
        timed("set a class")
        editor.press("Delete")
        timed("delete")
        editor.press("Control+z")
        timed("undo")
        disc = next(outlined)
        editor.press("Escape", "s")
        editor.drag((disc.x, disc.y - 1.1 * disc.radius), (disc.x, disc.y + 1.1 * disc.radius))
        timed("split")
        disc = next(outlined)
        editor.press("Escape", "b")
        editor.drag((disc.x, disc.y), (disc.x + disc.radius, disc.y))
        timed("brush")


def measure(browser: Browser, served: Served, images: int, count: int, width: int, height: int) -> Figures:
    rng = np.random.default_rng(0)
    discs = scattered(rng, count + REPEATS, width, height)
    discs.sort(key=lambda disc: np.hypot(disc.x - width / 2, disc.y - height / 2))
    discs[:REPEATS] = [replace(disc, outlined=False) for disc in discs[:REPEATS]]
    scenes = [discs, *(scattered(rng, count, width, height) for _ in range(images - 1))]
    sample_id, image_ids = stage(served.lab, scenes, width, height)

    figures: Figures = defaultdict(list)
    context = browser.new_context(base_url=served.url, viewport={"width": 1366, "height": 768})
    context.request.get(served.sign_in_url)
    context.add_init_script(path=PROBE)
    editor = Editor(context.new_page(), sample_id, image_ids[0])
    time_opening(editor, figures, "Usable with nothing cached (ms)")
    for _ in range(REPEATS):
        time_opening(editor, figures, "Usable when opened again (ms)")
    editor.page.locator("#headline-d50").wait_for()
    time_panning(editor, figures, "Panning the whole image (frames/s)")
    editor.press("0")
    time_keys(editor, figures, "Zoom by a step (ms)", "+" * (3 if width < 4096 else 5))
    time_panning(editor, figures, "Panning when zoomed in (frames/s)")
    time_edits(editor, figures, discs)
    time_keys(editor, figures, "Select a particle and see its sizes (ms)", "." * REPEATS, with_sizes=True)
    time_opening(editor, figures, "Review: the first particle (ms)", "review")
    time_keys(editor, figures, "Review: the next particle (ms)", "2" * REPEATS)
    context.close()
    return figures


def cell(label: str, values: list[float]) -> str:
    worst = min(values) if "frames/s" in label else max(values)
    return f"{statistics.median(values):.0f}" + (f" ({worst:.0f})" if len(values) > 1 else "")


def verdict(label: str, crowded: Figures | None) -> str:
    if not (target := TARGETS.get(label.split()[0])) or not crowded:
        return ""
    median = statistics.median(crowded[label])
    sign, met = ("≥", median >= target) if "frames/s" in label else ("≤", median <= target)
    return f"{sign} {target}: {'met' if met else 'MISSED'}"


def main(names: list[str]) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        serve(folder, "--no-worker") as served,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        columns = {name: measure(browser, served, *CASES[name][1:]) for name in names}
        browser.close()

    print("| Median (worst) | Target |", *(f"{CASES[name][0]} |" for name in names))
    print("|---" * (len(names) + 2) + "|")
    for label in columns[names[0]]:
        cells = (f"{cell(label, figures[label])} |" for figures in columns.values())
        print(f"| {label} | {verdict(label, columns.get('crowded'))} |", *cells)


if __name__ == "__main__":
    main(sys.argv[1:] or list(CASES))
