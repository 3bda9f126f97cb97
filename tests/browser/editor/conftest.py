import pytest
from tests.browser.editor.driver import DISCS, MISSED, SIZE, Editor
from tests.browser.editor.staging import stage


@pytest.fixture
def open_editor(served, page):
    """Stages a sample and opens one of its pages."""

    def open_editor(scenes, width, height, name="editor"):
        sample_id, image_ids = stage(served.lab, scenes, width, height)
        return Editor(page, sample_id, image_ids[0]).open(name=name)

    return open_editor


@pytest.fixture
def editor(open_editor):
    """On an image with five outlined discs and two missed ones."""
    return open_editor([DISCS + MISSED], *SIZE)


@pytest.fixture
def colleague(editor, served, open_page):
    """Another person, on the same image."""
    return Editor(open_page(served.link_for("analyst")), editor.sample_id, editor.image_id).open()
