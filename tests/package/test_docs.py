"""The manual's samples run, its links lead somewhere, and what it quotes is in the source."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]

FENCE = re.compile(r"^```(?P<language>\w*)\n(?P<text>.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:)(?P<path>[^)#\s]*)(?:#(?P<anchor>[^)]+))?\)")


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def read(page):
    return page.read_text(encoding="utf-8")


def blocks(page, language):
    return [match for match in FENCE.finditer(read(page)) if match["language"] == language]


def prose(page):
    return FENCE.sub("", read(page))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_of([page for page in PAGES if blocks(page, "python")])
def test_the_samples_of_a_page_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PLAIT_FALLBACK", raising=False)  # A reader has the default.
    namespace = {"__name__": "__main__"}
    for block in blocks(page, "python"):
        # Blank lines in front make a traceback point into the page.
        padding = "\n" * block.string.count("\n", 0, block.start("text"))
        exec(compile(padding + block["text"], page, "exec"), namespace)


@each_of(PAGES)
def test_relative_links_resolve(page):
    for link in LINK.finditer(re.sub(r"`[^`]*`", "", prose(page))):
        target = page.parent / link["path"] if link["path"] else page
        assert target.exists(), link[0]
        if link["anchor"]:
            assert link["anchor"] in anchors(target), link[0]


def test_the_readme_links_to_every_other_page():
    linked = {ROOT / link["path"] for link in LINK.finditer(prose(ROOT / "README.md"))}
    assert set(PAGES) - linked == {ROOT / "README.md"}


def test_the_example_operation_is_quoted_from_the_source():
    source = read(ROOT / "src/ops/elementwise/hyperbolic.h")
    quotes = [block["text"] for block in blocks(ROOT / "CONTRIBUTING.md", "cpp")]
    assert quotes
    for quote in quotes:
        assert quote in source


def test_each_threshold_is_in_the_file_that_the_manual_names():
    table = prose(ROOT / "docs/architecture.md").partition("## Thresholds")[2]
    rows = re.findall(r"^\| (`.*?`) \|.* `(\S+)` \|$", table, re.MULTILINE)
    assert rows
    for names, file in rows:
        for name in re.findall(r"\w+", names):
            assert name in read(ROOT / "src" / file), file
