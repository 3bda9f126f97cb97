"""Works the editor with real mouse and key events, at points given in the image's pixels."""

from contextlib import contextmanager

import shapely
from playwright.sync_api import expect
from tests.browser.editor.staging import Disc

SIZE = (400, 300)
DISCS = [Disc(60, 60, 20), Disc(140, 60, 25), Disc(220, 60, 16), Disc(252, 60, 16), Disc(330, 60, 12, 0.3)]
MISSED = [Disc(250, 230, 18, outlined=False), Disc(330, 230, 16, outlined=False)]

_TO_SCREEN = """async (points) => {
  const { flip, map } = await import(new URL("viewer.js", document.querySelector("script[src*=editor]").src));
  map.renderSync();
  const { left, top } = map.getTargetElement().getBoundingClientRect();
  return points.map((point) => map.getPixelFromCoordinate(flip(point))).map(([x, y]) => [left + x, top + y]);
}"""


def shape_of(disc):
    return shapely.Polygon(disc.outline())


def overlap(first, second):
    """Intersection over union."""
    return first.intersection(second).area / first.union(second).area


class Editor:
    def __init__(self, page, sample_id, image_id):
        self.page, self.sample_id, self.image_id = page, sample_id, image_id

    def open(self, query="", name="editor"):
        self.page.goto(f"/samples/{self.sample_id}/{name}{query}")
        return self.ready()

    def reload(self):
        self.page.reload()
        return self.ready()

    def ready(self):
        expect(self.page.locator("#count")).to_contain_text("particle")
        expect(self.page.locator("#cover")).to_be_hidden()
        return self

    def on_screen(self, *points):
        return self.page.evaluate(_TO_SCREEN, [list(point) for point in points])

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    @contextmanager
    def holding(self, key):
        self.page.keyboard.down(key)
        yield
        self.page.keyboard.up(key)

    def click(self, *points):
        for x, y in self.on_screen(*points):
            self.page.mouse.click(x, y)

    def drag(self, *points, button="left"):
        first, *others = self.on_screen(*points)
        self.page.mouse.move(*first)
        self.page.mouse.down(button=button)
        for x, y in others:
            self.page.mouse.move(x, y, steps=2)
        self.page.mouse.up(button=button)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        return self.page.get_by_role("tabpanel")

    def shows(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text)

    def get(self, path):
        answer = self.page.request.get(f"/api/v1{path}")
        assert answer.ok, answer.text()
        return answer.json()

    def stored(self, image_id=None):
        """The server's particles by id, once every edit is saved, each with its outline as a `shape`."""
        expect(self.page.locator("#save-status")).to_have_text("Saved")
        particles = self.get(f"/images/{image_id or self.image_id}/particles")
        return {particle["id"]: particle | {"shape": shapely.Polygon(particle["outline"])} for particle in particles}
