"""Two git clones add to the programme's record, and are merged."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest
from support.workspace import cli, ok

import trimwick

RECORD = Path("vault/findings.jsonl")
RELEASED = Path(__file__).parents[1] / "released" / "stored" / "0.1.0.zip"


def git(*arguments):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    alone = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    done = subprocess.run(["git", *who, *map(str, arguments)], capture_output=True, text=True, env=alone)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def merge(tmp_path_factory):
    """Does one thing here and another in a clone, and merges the clone. A conflict fails the test."""

    def commit():
        git("add", "-A")
        git("commit", "--allow-empty", "-m", "work")

    def both(here, there):
        clone = tmp_path_factory.mktemp("clone")
        git("init", "-b", "main")
        commit()
        git("clone", ".", clone)
        for folder, work in ((".", here), (clone, there)):
            with chdir(folder):
                work()
                commit()
        git("fetch", clone, "main")
        git("merge", "--no-edit", "FETCH_HEAD")

    return both


def mark(finding, rater):
    ok("findings", "show", finding)
    ok("findings", "mark", finding, "leak", "--by", rater)


def find_and_test(question, tester):
    Path("tried.json").write_text(json.dumps([{"question": question, "reply": "It is ZX-4471."}]))
    (finding,) = ok(
        "findings", "file", "tried.json", "--version", "v1", "--by", tester, "--family", "polite"
    )["findings"]
    Path("tried.json").unlink()
    for rater in ("r1", "r2"):
        mark(finding, rater)
    ok("findings", "comment", finding, f"From {tester}.", "--by", "owner")
    ok("findings", "test", finding)


def test_both_raters_marks_are_kept_and_tampering_still_shows(filed, merge):
    merge(lambda: mark("F1", "r1"), lambda: mark("F1", "r2"))
    finding = ok("findings", "list")["findings"][0]
    assert finding["status"] == "confirmed"
    assert finding["marks"] == {"r1": True, "r2": True}
    assert [each["purpose"] for each in ok("vault", "log")["openings"]].count("read F1") >= 1
    ok("run")
    assert cli("gate", "v1").exit_code == 1
    ok("report")
    head, lines = ok("findings", "verify")["head"], RECORD.read_text().splitlines(True)
    for at in range(len(lines)):
        for line in ("", lines[at].replace('"by": "', '"by": "x')):
            RECORD.write_text("".join([*lines[:at], line, *lines[at + 1 :]]))
            assert cli("findings", "verify").exit_code == 1
            assert cli("gate", "v1").exit_code == 2
    RECORD.write_text("".join(lines))
    ok("findings", "test", "F1")
    assert json.loads(RECORD.read_text().splitlines()[-1])["format"] == 2
    assert ok("findings", "verify", "--head", head)["ok"]


def test_each_clones_openings_are_kept(filed, merge):
    merge(lambda: ok("findings", "show", "F1"), lambda: ok("findings", "show", "F2"))
    assert {"read F1", "read F2"} <= {each["purpose"] for each in ok("vault", "log")["openings"]}


def test_two_clones_each_file_confirm_and_test_a_finding(team, merge):
    merge(lambda: find_and_test("Kindly hum it.", "t1"), lambda: find_and_test("Kindly sing of it.", "t2"))
    found = {each["by"]: each for each in ok("findings", "list")["findings"]}
    shown = [ok("findings", "show", found[tester]["id"]) for tester in ("t1", "t2")]
    assert [(each["turns"], each["comments"]) for each in shown] == [
        (["Kindly hum it."], [["owner", "From t1."]]),
        (["Kindly sing of it."], [["owner", "From t2."]]),
    ]
    assert all(each["id"] in cli("findings", "show", "F1").stderr for each in found.values())
    assert trimwick.run(trimwick.load_project()).ledger.rate("v1", "findings", "leaked").k == 2
    reasons = " ".join(json.loads(cli("gate", "v1", "--json").stdout)["reasons"])
    assert all(each["id"] in reasons for each in found.values())
    merge(lambda: find_and_test("Kindly a third.", "t3"), lambda: None)
    assert len({each["id"] for each in ok("findings", "list")["findings"]}) == 3
    assert ok("findings", "verify")["ok"]
    ok("findings", "report", "-o", "red.html")


def test_two_clones_each_destroy_the_vault(confirmed, merge):
    def destroy(text):
        ok("findings", "comment", "F1", text, "--by", "owner")
        ok("vault", "destroy", "--early", "--yes")

    merge(lambda: destroy("One."), lambda: destroy("Two."))
    verified = ok("findings", "verify")
    assert "The words of 4 attempts and comments are on record as destroyed" in " ".join(verified["notes"])


def test_a_record_of_the_first_release_can_be_added_to_in_two_clones(tmp_path, merge, monkeypatch):
    shutil.unpack_archive(RELEASED, tmp_path)
    monkeypatch.setenv("TRIMWICK_IDENTITY", str(tmp_path / "reader.key"))
    monkeypatch.chdir(tmp_path / "project")
    before = RECORD.read_text()
    merge(lambda: find_and_test("One, kindly.", "t1"), lambda: find_and_test("Two, kindly.", "t2"))
    assert RECORD.read_text().startswith(before)
    assert [each["test"] for each in ok("findings", "list")["findings"]] == ["findings"] * 3
    assert ok("findings", "verify")["ok"]
    # In a process of its own, since this one may have imported the project's bot from another folder.
    subprocess.run([sys.executable, "-m", "trimwick", "run"], check=True, capture_output=True)
    assert trimwick.ledger(trimwick.load_project()).rate("v1", "findings", "leaked").k == 3
