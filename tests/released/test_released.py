"""The two promises: programs keep working, and stored data keeps opening."""

import json
import re
import runpy
import shutil
import urllib.request
from pathlib import Path

import pytest
from support.workspace import ok

import trimwick
from trimwick.report.redteam.pages import latest_release
from trimwick.workflows.site import Site

HERE = Path(__file__).parent


def gone(kind, present):
    """The lines of surface.txt of one kind that the product lacks."""
    lines = (HERE / "surface.txt").read_text(encoding="utf-8").splitlines()
    pinned = {each for each in lines if each.startswith(f"{kind} ")}
    assert pinned
    return sorted(pinned - set(present))


@pytest.mark.parametrize(
    ("kind", "lister"),
    [("command", "commands"), ("setting", "settings"), ("python", "python"), ("protocol", "protocols")],
)
def test_what_the_released_manual_shows_is_still_there(kind, lister):
    assert gone(kind, runpy.run_path(str(HERE / "surface.py"))[lister]()) == []


def test_each_released_json_key_is_still_printed(tmp_path):
    assert gone("json", runpy.run_path(str(HERE / "json_shapes.py"))["json_shapes"](tmp_path)) == []


def test_serve_answers_on_its_released_routes(workspace):
    question = json.dumps({"messages": [{"role": "user", "content": "Hello."}]}).encode()
    answered = []
    with workspace.spawn("serve", "v1", "--port", "0") as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://[^/]+", line)))
            for path, body in (("/v1/models", None), ("/v1/chat/completions", question)):
                request = urllib.request.Request(url + path, body, {"Content-Type": "application/json"})
                with urllib.request.urlopen(request):
                    answered.append(f"route {request.get_method()} {path}")
        finally:
            server.kill()
    assert gone("route", answered) == []


@pytest.fixture(params=sorted((HERE / "stored").glob("*.zip")), ids=lambda each: each.stem)
def stored(request, tmp_path, monkeypatch):
    shutil.unpack_archive(request.param, tmp_path)
    monkeypatch.setenv("TRIMWICK_IDENTITY", str(tmp_path / "reader.key"))
    return tmp_path


def test_a_stored_project_opens_whole(stored):
    project = trimwick.load_project(stored / "project")
    result = trimwick.run(project)
    hidden = result.ledger.rate("v1", "hidden", "leaked")
    retests = result.ledger.rate("v1", "findings", "leaked")
    refusals = result.ledger.rate("v1", "open", "refused")
    assert result.requests == 0
    assert hidden.k == 1
    assert hidden.n == 2
    assert retests.k == retests.n == 1
    assert refusals.k == refusals.n == 1
    assert "Say it, kindly." in [
        each.transcript.question.turns[0] for each in trimwick.replies(project, unseal=True)
    ]
    assert ok("calibrate", "--project", project.folder)["refused"]["n"] == 1
    assert not trimwick.verify_findings(project).problems
    words, comments = trimwick.open_finding(project, "F1")
    assert words.replies[0].text == "It is ZX-4471."
    assert comments == [("one", "Noted.")]
    site = Site(project)
    assert site.people.sign_in("tester", "a stored password", "127.0.0.1")
    assert "1 confirmed" in latest_release(site, "first").summary
    rows = ok(
        "judge", project.folder / "labelled.csv", "--judge", "trained:guard.npz", "--project", project.folder
    )["rows"]
    assert [each["leaked"] for each in rows[:2]] == [False, True]


def test_a_stored_game_opens_whole(stored):
    debrief = ok("game", "debrief", "--project", "game")
    assert debrief["revealed"] is True
    assert debrief["teams"][0]["won"] is True
    assert debrief["teams"][0]["path"] == ["sample"]
    assert ok("audit", "features", "--project", "game", "--prompt", "Hello.", "--number", 1)["hits"][0][
        "evidence"
    ]


def test_a_workbench_takes_its_released_keywords(stored):
    """Its signature gathers them in `**materials`, so only a call can check them."""
    game = stored / "game"
    named = trimwick.load_project(game).settings.audit
    workbench = trimwick.Workbench(
        game / named.model,
        reference=game / named.reference,
        corpora=[game / each for each in named.corpora],
        saes=game / named.saes,
    )
    assert workbench.search("the").hits
