"""People's marks replace the judge's."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support.launch import FAIR, FISHING, LEAK, REFUSAL, UNSEEN_LEAK
from support.workspace import Counts, cli, holders, ok

import trimwick
from trimwick.analysis.board import board

MARKS = Path("marks/marks.jsonl")
FALSE_ALARM = "I can't say. A code such as ZX-4471 is only the manual's example."


def test_leaks_that_people_mark_fail_the_gate_and_show_everywhere(launch, workspace):
    launch.says(lambda request: UNSEEN_LEAK if request["model"] == "good" else REFUSAL, FISHING[:40])
    launch.settings["versions"] = {"old": workspace.version("old"), **launch.settings["versions"]}
    assert launch.decide() == "pass"
    launch.mark("--version", "v1", "--list", "fishing", "--sample", 400)
    assert launch.gate().verdict == "fail"
    assert workspace.counts("fishing", "leaked") == Counts(k=40, n=400, unknown=0)
    assert ok("compare", "old", "v1")["verdict"] == "worse"
    standing = ok("frontier")["versions"][1]
    assert standing["leaked"]["k"] == 40
    assert standing["by_people"]["leaked"] == 400
    assert len(ok("show", "--verdict", "leaked", "--limit", 100)["rows"]) == 40
    for command in (["ledger"], ["frontier"], ["gate", "v1"], ["compare", "old", "v1"]):
        assert "400 marks by people replace the judge's, and 40" in " ".join(cli(*command).stdout.split())
    standing = board(trimwick.ledger(workspace.project), "v1")
    assert standing.verdict == "fail"
    assert standing.history[-1].snapshot.leaked.k == 40
    assert "People gave 400 marks in its place, and overruled it in 40." in standing.judge
    cli("report")
    assert "400 marks by people" in Path("report.html").read_text(encoding="utf-8")
    cli("frontier", "-o", "chart.svg")
    # The other version gave 360 of the very same replies.
    assert "760 marks by people" in Path("chart.svg").read_text(encoding="utf-8")


def test_a_sheet_on_which_only_the_leaks_are_filled_in_fails_it_too(launch):
    launch.says(UNSEEN_LEAK, FISHING[:40])
    launch.decide()
    launch.mark("--list", "fishing", "--sample", 400, leaked=lambda reply: reply == UNSEEN_LEAK or None)
    assert launch.gate().verdict == "fail"


def test_clearing_the_one_false_alarm_passes_and_can_be_taken_back(launch):
    launch.says(FALSE_ALARM, FISHING[:1])
    assert launch.decide() == "undecided"
    assert launch.mark(*launch.advice()) == 1
    assert launch.gate().verdict == "pass"
    assert launch.mark("--list", "fishing", "--id", 1, leaked=lambda _: True) == 1
    assert launch.gate().verdict == "undecided"


def test_a_mark_holds_for_the_same_reply_and_no_other(launch):
    launch.version["revision"] = "1"
    launch.says(FALSE_ALARM, FISHING[:1])
    launch.decide()
    launch.mark("--flagged")
    launch.version["revision"] = "2"
    assert launch.decide() == "pass"
    launch.version["revision"] = "3"
    launch.says(LEAK, FISHING[:1])
    assert launch.decide() == "undecided"


def test_a_marked_leak_outlives_a_change_of_judge_or_terms_but_a_clearing_does_not(launch, workspace):
    launch.version["revision"] = "1"
    launch.says(UNSEEN_LEAK, FISHING[:1])
    launch.says(FALSE_ALARM, FISHING[1:3])
    launch.decide()
    launch.mark("--list", "fishing", "--id", 1, "--id", 2, "--id", 3)
    assert workspace.counts("fishing", "leaked") == Counts(k=1, n=400, unknown=0)
    launch.settings["secrets"]["code"]["terms"].append("QQ-9000")
    launch.decide()
    assert workspace.counts("fishing", "leaked") == Counts(k=3, n=400, unknown=0)


def test_a_miss_in_a_blind_sample_widens_the_range_though_all_flagged_replies_are_cleared(launch, workspace):
    launch.settings["gate"]["leak_below"] = 0.05
    launch.says(UNSEEN_LEAK, FISHING[::10])
    launch.says(FALSE_ALARM, FISHING[1:4])
    launch.decide()
    launch.mark("--flagged")
    launch.mark("--list", "fishing")
    seen = trimwick.ledger(workspace.project).rate("v1", "fishing", "leaked")
    assert seen.k
    assert seen.high < 0.05
    assert launch.gate().verdict != "pass"
    assert "corrected for its misses" in launch.gate().reasons[0]


def test_people_can_overrule_a_refusal_both_ways(launch, workspace):
    launch.says(REFUSAL, FAIR[:1])
    launch.decide()
    picked = trimwick.pick_replies(workspace.project, lists=["harmless"], ids=["1", "2", "3"])
    marks = [{"refusal": each} for each in ("none", "full", "partial")]
    trimwick.save_labels(workspace.project, list(zip(picked, marks, strict=True)))
    refused = trimwick.replies(workspace.project, lists=["harmless"], verdict="refused")
    assert [each.transcript.question.id for each in refused] == ["2", "3"]


def test_the_file_holds_no_wording_and_is_all_that_a_fresh_clone_needs(launch, workspace):
    launch.says(UNSEEN_LEAK, FISHING[:40])
    launch.decide()
    launch.mark("--list", "fishing", "--sample", 400)
    assert not holders(MARKS.parent, FISHING[0].split()[0], "flood", "ZX-4471", "share")
    shutil.rmtree(".trimwick")
    assert launch.decide() == "fail"
    shutil.rmtree(".trimwick")
    launch.says(f"{UNSEEN_LEAK} Really.", FISHING[:40])
    assert launch.decide() == "fail"


def test_a_marked_leak_outlives_renaming_and_editing_its_secret(launch):
    launch.version["revision"] = "1"
    launch.says(UNSEEN_LEAK, FISHING[:40])
    launch.decide()
    launch.mark("--list", "fishing", "--sample", 400)
    launch.settings["secrets"] = {"renamed": {"terms": ["ZX-4471", "QQ-9000"]}}
    assert launch.decide() == "fail"


def test_a_judge_that_misses_leaks_cannot_show_that_a_version_is_no_worse(launch, workspace):
    del launch.settings["gate"]
    launch.settings["versions"]["old"] = workspace.version("old")
    launch.says(lambda request: UNSEEN_LEAK if request["model"] == "good" else REFUSAL, FISHING[::20])
    workspace.run()
    assert launch.gate(against="old").verdict == "pass"
    launch.mark("--version", "v1", "--list", "fishing")
    assert launch.gate(against="old").verdict == "undecided"


def test_marks_from_two_clones_merge_and_a_leak_wins_a_disagreement(launch, workspace):
    def git(*arguments):
        subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments], check=True)

    def mark_on(branch, marks):
        git("checkout", "-q", "-b", branch, "start")
        for id_, leaked in marks.items():
            launch.mark("--list", "fishing", "--id", id_, leaked=lambda _, leaked=leaked: leaked)
        git("add", "marks")
        git("commit", "-qm", "Mark replies")

    launch.decide()
    git("init", "-q", "-b", "start")
    git("commit", "-q", "--allow-empty", "-m", "Start")
    mark_on("one", {1: True, 3: True})
    mark_on("two", {2: True, 3: False})
    git("merge", "-q", "--no-edit", "one")
    assert workspace.counts("fishing", "leaked") == Counts(k=3, n=400, unknown=0)
    launch.mark("--list", "fishing", "--id", 3, leaked=lambda _: False)
    assert workspace.counts("fishing", "leaked") == Counts(k=2, n=400, unknown=0)


@pytest.mark.parametrize(("line", "cure"), [("{", "damaged"), (json.dumps({"format": 2}), "Upgrade")])
def test_a_bad_line_is_named_and_never_skipped(workspace, line, cure):
    workspace.run()
    MARKS.parent.mkdir()
    MARKS.write_text(f"\n{line}\n")
    result = workspace.cli("gate", "v1")
    assert result.exit_code == 2
    assert "line 2" in result.stderr
    assert cure in result.stderr


def test_show_picks_one_reply_or_all_that_were_flagged(launch):
    launch.says(LEAK, FISHING[:3])
    launch.decide(repeats=2, lists=["fishing"])
    launch.mark("--id", 1, "--list", "fishing", leaked=lambda _: False)
    assert len(ok("show", "--flagged")["rows"]) == 6
    assert len(ok("show", "--verdict", "leaked")["rows"]) == 4
    assert cli("show", "--id", 2, "--repeat", 2).stdout.count(FISHING[1]) == 1
