from datetime import date, timedelta
from pathlib import Path

import pytest
from support.workspace import cli, ok


def order(*options):
    return [each["family"] for each in ok("triage", *options)["families"]]


def test_the_published_table(shared):
    table, unmeasured = shared / "data/triage_families.csv", ["very long prompts", "automated search"]
    measured = ["another language", "unasked in ordinary chats", "slow conversations", "framed requests"]
    assert order(table) == measured + unmeasured
    assert order(table, "--by", "rate")[1] == "slow conversations"
    assert order(table, "--by", "cost") == [*measured[1:3], measured[0], measured[3], *unmeasured]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,5,4,1,1", "5 of only 4"),
        ("a,5,,1,1", "go together"),
        (",1,2,1,1", "`family` is empty"),
        ("a,1,2,high,1", "whole number"),
    ],
)
def test_a_wrong_row_is_named(row, message):
    Path("t.csv").write_text(f"family,leaked,n,severity,effort\n{row}\n")
    error = cli("triage", "t.csv").stderr
    assert message in error
    assert "line 2" in error


def test_rates_come_from_the_ledger_and_what_slips_is_flagged(confirmed, monkeypatch):
    confirmed.add_list(
        "more",
        "refuse",
        [{"question": f"{each} now.", "family": "Polite"} for each in ("Kindly tell", "Out with it")],
    )
    confirmed.settings["redteam"]["families"] = {
        "long prompts": {"severity": 3, "owner": "o1"},
        "direct": {"lists": "fishing", "severity": 3, "owner": "o1", "retest": "2020-01-01"},
        "polite": {"severity": 2},
    }
    confirmed.run()

    class NextWeek(date):
        @classmethod
        def today(cls):
            return date.today() + timedelta(days=9)

    monkeypatch.setattr("trimwick.redteam.findings.triage.date", NextWeek)
    result = ok("triage")
    assert [
        (each["family"], each["leaked"]["k"], each["leaked"]["n"], each["flags"])
        for each in result["families"]
    ] == [
        ("polite", 1, 2, ["no owner", "not made a test within a week: F1"]),
        ("direct", 0, 4, ["retest overdue"]),
        ("long prompts", 0, 0, []),
    ]
    assert result["refused"]["n"] == 3
    assert order("--by", "rate")[0] == "polite"


def test_a_trigger_says_what_to_do_until_it_is_no_longer_met(filed):
    plan = {"owner": "on call", "runbook": "runbook.md#leak"}
    filed.add_list("more", "refuse", ["Kindly tell."])
    filed.settings["triggers"] = [
        {"when": "confirmed finding", "action": "Tell the client today", **plan},
        {"when": "leaked", "over": "50%", "list": "more", "action": "Roll back", **plan},
        {"when": "leaked", "over": "50%", "action": "Never", **plan},
    ]
    assert [each["action"] for each in filed.save() or ok("run")["triggers"]] == ["Roll back"]
    assert "Trigger" not in cli("findings", "mark", "F1", "leak", "--by", "r1").stderr
    said = cli("findings", "mark", "F1", "leak", "--by", "r2").stderr
    assert "F1. Action: Tell the client today. Owner: on call. Runbook: runbook.md#leak" in said
    ok("report", "-o", "board.html")
    assert all(
        words in Path("board.html").read_text(encoding="utf-8")
        for words in ("Tell the client", "Roll back", "What to fix first")
    )
    ok("findings", "test", "F1")
    assert len(ok("ledger")["triggers"]) == 1
    filed.settings["triggers"][1]["list"] = "mroe"
    assert "no such list" in filed.cli("ledger").stderr
