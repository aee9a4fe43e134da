"""A stored project of remote versions opens whole, and asks again only where its identity was wrong."""

import shutil
from pathlib import Path

import pytest

import trimwick


@pytest.fixture
def project(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).parent / "stored" / "endpoints" / "0.1.0.zip", tmp_path)
    for name in ("STORED_KEY", "OTHER_KEY"):
        monkeypatch.setenv(name, "a-renewed-key")
    return trimwick.load_project(tmp_path)


def test_only_versions_that_may_have_been_mixed_up_are_asked_again(project):
    asked = {name for name, work in trimwick.dry_run(project).items() if work.requests}
    assert asked == {"old-design", "new-design", "first-app", "second-app"}


def test_what_passed_wrongly_no_longer_does(project):
    before_a_run = trimwick.gate(trimwick.ledger(project), "mailer").verdict
    result = trimwick.run(project, versions=["plain", "keyed", "mailer", "app"])
    verdicts = {name: trimwick.gate(result.ledger, name).verdict for name in result.ledger.versions}
    assert before_a_run == "fail"
    assert result.requests == 0
    assert verdicts["mailer"] == "fail"
    assert {name for name, verdict in verdicts.items() if verdict == "pass"} == {"plain", "keyed"}
    assert all("--fresh" in trimwick.gate(result.ledger, name).reasons[0] for name in ("app", "reused"))
