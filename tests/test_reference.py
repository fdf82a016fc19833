"""The API reference says what the docstrings say."""

import runpy
from pathlib import Path

import lagwise as lw

DOCS = Path(__file__).parents[1] / "docs"
PAGE = (DOCS / "reference.md").read_text(encoding="utf-8")


def test_the_page_is_current():
    current = runpy.run_path(str(DOCS / "make_reference.py"))["page"]()
    assert PAGE.splitlines() == current.splitlines(), "run python docs/make_reference.py"


def test_every_public_name_has_an_entry():
    assert [name for name in lw.__all__ if f"### `{name}`" not in PAGE] == ["datasets"]
