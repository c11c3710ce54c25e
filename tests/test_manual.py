"""Every link within the manual leads somewhere, and so does every mention of a page in the source."""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    """The relative targets of the page's links and pictures."""
    inline = [child for token in tokens(page) for child in token.children or ()]
    targets = [token.attrs.get("href") or token.attrs.get("src") for token in inline]
    targets += re.findall(r'<img src="([^"]+)"', page.read_text(encoding="utf-8"))
    return [target for target in targets if target and "://" not in target]


def anchors(page):
    """As GitHub makes them from the headings."""
    found = tokens(page)
    titles = [found[i + 1].content for i, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_resolves(page):
    assert [link for link in set(links(page)) if not resolves(page, link)] == []


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# The `x_y` rule\n\n[a](#the-x_y-rule) [b](a.md#rule) ![c](c.png) `[d](d.md)`")
    assert [link for link in links(page) if not resolves(page, link)] == ["a.md#rule", "c.png"]


def test_the_readme_links_every_page():
    linked = {ROOT / link.partition("#")[0] for link in links(ROOT / "README.md")}
    assert [page for page in PAGES[1:] if page not in linked] == []


def test_the_source_names_only_pages_that_exist():
    source = "".join(
        file.read_text("utf-8") for top in ("action", "app") for file in (ROOT / top).rglob("*.py")
    )
    named = set(re.findall(r"docs/[\w-]+\.md", source))
    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []
