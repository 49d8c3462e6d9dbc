"""The manual's links resolve, and what it says of wendd's flags is true."""

import re
import subprocess

import pytest

from harness import ROOT, WENDD

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them from the headings, with a number after each repeat."""
    headings = re.findall(r"^#+ +(.*)", prose(page), re.M)
    names = [re.sub(r"[^\w -]", "", text.strip().lower()).replace(" ", "-") for text in headings]
    return set(names) | {f"{name}-{n}" for name in names for n in range(1, names.count(name))}


def broken_links(page):
    broken = []
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        if re.match(r"\w+:", link):
            continue
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    return broken


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_resolves(page):
    assert broken_links(page) == []


def test_broken_links_are_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "# `map.put` and more\n```sh\n# comment\n```\n"
        "[a](#mapput-and-more) [`b`](a.md) [c](https://example.com/#c) `f[0](x)`\n"
        "[d](#comment) ![e](e.png) [f](a.md#more)\n"
    )
    assert broken_links(page) == ["#comment", "e.png", "a.md#more"]


@pytest.fixture(scope="module")
def flags():
    """Each flag's text in --help."""
    text = subprocess.check_output([WENDD, "--help"], text=True)
    rows = re.findall(r"^  (--[\w-]+)(.*(?:\n   .*)*)", text, re.M)
    return {flag: " ".join(words.split()) for flag, words in rows}


def test_the_service_page_names_real_flags(flags):
    named = set(re.findall(r"`(--[\w-]+)", (ROOT / "docs/service.md").read_text()))
    assert named and named <= set(flags)


def test_the_limits_page_has_the_flags_defaults(flags):
    page = (ROOT / "docs/limits.md").read_text()
    rows = re.findall(r"`(--[\w-]+)` \| (\d.*?) \|", page)
    assert rows
    for flag, stated in rows:
        default = flags[flag].split("Default: ")[1].replace(" of --memory", "")
        assert default == re.sub(r",(?=\d)", "", stated) + ".", flag
