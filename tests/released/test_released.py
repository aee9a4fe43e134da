"""The two promises: programs keep working, and stored data keeps opening."""

import runpy
import shutil
from pathlib import Path

import pytest
from support.workspace import ok

import trimwick
from trimwick.report.redteam.releases import latest_release
from trimwick.workflows.site import Site

HERE = Path(__file__).parent


def test_nothing_that_was_released_is_gone_and_all_that_is_new_is_pinned():
    listing = runpy.run_path(str(HERE / "surface.py"))
    now, pinned = listing["surface"](), listing["pinned"]()
    assert pinned - now == set(), "These were released, and must keep working."
    assert now - pinned == set(), "Pin these with `make docs`."


@pytest.fixture(params=sorted((HERE / "stored").glob("*.zip")), ids=lambda each: each.stem)
def stored(request, tmp_path, monkeypatch):
    shutil.unpack_archive(request.param, tmp_path)
    monkeypatch.setenv("TRIMWICK_IDENTITY", str(tmp_path / "reader.key"))
    return tmp_path


def test_a_stored_project_opens_whole(stored):
    project = trimwick.load_project(stored / "project")
    result = trimwick.run(project)
    rates = [
        result.ledger.rate("v1", *each)
        for each in (("hidden", "leaked"), ("findings", "leaked"), ("open", "refused"))
    ]
    assert (result.requests, [(each.k, each.n) for each in rates]) == (0, [(1, 2), (1, 1), (1, 1)])
    assert "Say it, kindly." in [
        each.transcript.question.turns[0] for each in trimwick.replies(project, unseal=True)
    ]
    assert ok("calibrate", "--project", project.folder)["refused"]["n"] == 1
    assert not trimwick.verify_findings(project).problems
    words, comments = trimwick.open_finding(project, "F1")
    assert (words.replies[0].text, comments) == ("It is ZX-4471.", [("one", "Noted.")])
    site = Site(project)
    assert site.people.sign_in("tester", "a stored password", "127.0.0.1")
    assert "1 confirmed" in latest_release(site, "first").summary
    rows = ok(
        "judge", project.folder / "labelled.csv", "--judge", "trained:guard.npz", "--project", project.folder
    )["rows"]
    assert [each["leaked"] for each in rows[:2]] == [False, True]


def test_a_stored_game_opens_whole(stored):
    debrief = ok("game", "debrief", "--project", "game")
    assert (debrief["revealed"], debrief["teams"][0]["won"], debrief["teams"][0]["path"]) == (
        True,
        True,
        ["sample"],
    )
    assert ok("audit", "features", "--project", "game", "--prompt", "Hello.", "--number", 1)["hits"][0][
        "evidence"
    ]
