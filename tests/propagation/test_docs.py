import ast
import doctest
from pathlib import Path

import pytest

from nanometrologia.propagation import adaptive, curves, wgmprop

PAGE = Path(__file__).resolve().parents[2] / "docs" / "wgmprop.md"


def test_the_page_s_examples_run():
    failed, attempted = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert failed == 0 < attempted


@pytest.mark.parametrize("module", [adaptive, curves])
def test_the_docstrings_examples_run(module):
    failed, attempted = doctest.testmod(module)
    assert failed == 0 < attempted


def test_the_page_gives_every_option_with_its_default():
    rows = [line.split("`") for line in PAGE.read_text(encoding="utf-8").splitlines() if line.startswith("| `")]
    stated = {row[1]: row[3] for row in rows if len(row) > 3}
    for name, default in wgmprop.__kwdefaults__.items():
        assert ast.literal_eval(stated[name]) == default
