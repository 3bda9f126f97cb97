"""Reading a page as a person would."""

import re

import pytest


def sample_id_of(page):
    page.wait_for_url(re.compile(r"/samples/\d+/"))
    return int(re.search(r"/samples/(\d+)/", page.url)[1])


def numbers(text):
    """The numbers of a text, each equal to any value that rounds to it."""
    found = re.findall(r"-?\d+(?:\.\d+)?", text.replace("\u202f", "").replace("−", "-"))
    return [pytest.approx(float(number), abs=_half_step(number)) for number in found]


def _half_step(number):
    if "." in number:
        return 0.5001 * 10 ** -len(number.partition(".")[2])
    return 0.5001 * (10 if number.endswith("0") else 1)  # a value whose uncertainty is 100 or more is rounded to tens


def choose(page, opener, item):
    page.get_by_role("button", name=opener).first.click()
    page.locator(".menu:popover-open").get_by_text(item, exact=True).click()


def download(page, opener, item):
    with page.expect_download() as started:
        choose(page, opener, item)
    return started.value


def confirm(page, label):
    page.get_by_role("dialog").get_by_role("button", name=label, exact=True).click()
    page.get_by_role("dialog").wait_for(state="detached")
