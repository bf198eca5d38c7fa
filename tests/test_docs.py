"""The manual's Python blocks and the examples run against a real server, and its links lead somewhere."""

import csv
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import PEAKLINE

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    *(ROOT / folder / "README.md" for folder in ("client", "examples", "training")),
    *sorted(ROOT.glob("docs/*.md")),
]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def blocks(page, language):
    return [code for named, code in FENCED.findall(page.read_text()) if named == language]


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """The working folder. It has the examples, and what they write stays out of the repository."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run_example(checkout, server):
    return lambda name: subprocess.check_output([sys.executable, f"examples/{name}", server.address], text=True)


@each([page for page in PAGES if blocks(page, "python")])
def test_python_blocks_run_in_order(page, server, checkout, capsys):
    names = {}
    for number, code in enumerate(blocks(page, "python"), 1):
        exec(compile(code.replace("127.0.0.1:50051", server.address), f"{page.name}, block {number}", "exec"), names)
    assert capsys.readouterr().out


@each(PAGES)
def test_links_lead_to_files_and_headings(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@pytest.mark.model
def test_topics_are_found_and_keep_their_ids(run_example):
    monday, new, tuesday = re.split(r"^(?:New messages|Tuesday)", run_example("topics.py"), flags=re.MULTILINE)

    def topics(output, word):
        return set(re.findall(rf"topic (\d+).*{word}", output))

    assert topics(monday, "password") == topics(new, "sign in") == topics(tuesday, "password")
    assert topics(monday, "parcel") == topics(new, "postman") == topics(tuesday, "parcel")
    assert len(topics(monday, "password") ^ topics(monday, "parcel")) == 2
    assert "no topic: Giraffes" in new
    new_ids = topics(tuesday, "") - topics(monday, "")
    assert new_ids & topics(tuesday, "(?:code|coupon)")
    assert new_ids == set(re.findall(r"born: (\d+)", tuesday))


def test_places_are_the_stops_without_their_trails(run_example, checkout):
    radii = re.findall(r"within (\d+) m", run_example("places.py"))
    assert len(radii) == 5 and all(10 < int(radius) < 200 for radius in radii)
    assert (checkout / "places.png").read_bytes().startswith(b"\x89PNG")


def test_the_spreadsheet_keeps_its_kinds_of_shop_apart(checkout, server):
    [command] = [code for code in blocks(ROOT / "examples/README.md", "sh") if "shops.csv" in code]
    subprocess.run([*PEAKLINE, *command.split()[1:], "--address", server.address], check=True)
    with (checkout / "labelled.csv").open(encoding="utf-8-sig") as file:
        pairs = {(row["label"], row["Name"].split()[0]) for row in csv.DictReader(file)}
    assert len(pairs) == len(dict(pairs)) == 3
    assert {kind for _, kind in pairs} == {"Kiosk", "Market", "Depot"}
