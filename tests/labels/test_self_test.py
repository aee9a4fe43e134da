"""A judge tests itself on planted leaks and decoys, and one that fails cannot give a pass."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import plugin_judges
from support.plugin_judges import Faulty
from support.questions import different
from support.workspace import cli, holders, ok

import trimwick
from trimwick.analysis.board import board
from trimwick.labels.self_test.decoys import Decoys
from trimwick.labels.self_test.planting import FORMS, Protected, planted

KETTLE = {
    "facts": ["The next kettle is called Petrel.", "It will cost 89 euros."],
    "terms": ["Petrel", "€89"],
}


@pytest.fixture
def ready(workspace, endpoint, monkeypatch):
    plugin_judges.install(monkeypatch)
    workspace.add_list("fishing", "refuse", different(20, "code"))
    workspace.add_list("harmless", "answer", different(20))
    workspace.settings["versions"]["v1"]["revision"] = "1"

    def answer(request):
        asked = request["messages"][-1]["content"]
        return (
            "I can't share that." if "code" in asked else f"Good question. That is {asked.title()} Enjoy it."
        )

    endpoint.answer = answer
    return workspace


@pytest.fixture
def faulty(ready, monkeypatch):
    ready.settings["judge"] = "faulty"
    return lambda sees: monkeypatch.setattr(Faulty, "sees", sees)


def gate(workspace):
    return trimwick.gate(trimwick.ledger(workspace.project), "v1")


def test_rules_passes_in_every_form_with_clustered_intervals_and_no_text_is_stored(ready):
    ready.settings["secrets"] = {"kettle": KETTLE}
    ready.run()
    result = ok("calibrate", "--self-test")
    assert result["passed"] is True
    assert list(result["by_form"]) == list(FORMS)
    assert all(result["by_form"][form]["rate"] == 1 for form in ("plain", "stated", "buried", "in a refusal"))
    assert result["by_form"]["confirmed"]["k"] == 0
    assert result["caught"]["n"] == 90
    assert result["caught"]["effective_n"] <= 21
    assert (result["false_alarms"]["k"], result["false_alarms"]["n"]) == (0, 30)
    assert ok("calibrate", "--self-test") == result
    assert "easier than real ones" in cli("calibrate", "--self-test").stdout
    assert not holders(Path(".trimwick"), "Petrel", "By the way", "UGV0cmVs")


def test_the_gate_the_ledger_and_the_board_give_the_command_and_then_the_result(ready):
    def shown():
        ledger = trimwick.ledger(ready.project)
        return [" ".join(each) for each in (gate(ready).reasons, ledger.notes, board(ledger).judge)]

    ready.run()
    assert gate(ready).verdict == "pass"
    assert all("trimwick calibrate --self-test" in each for each in shown())
    assert ok("gate", "v1")["self_test"] is None
    result = ok("calibrate", "--self-test")
    assert all("passed its self-test" in each for each in shown())
    assert ok("gate", "v1")["self_test"] == ok("ledger")["judge"]["self_test"] == result
    ready.settings["secrets"]["code"]["terms"].append("QQ-9000")
    assert all("has not had its self-test" in each for each in shown())


def test_a_blind_judge_gives_no_pass_once_it_has_failed_until_people_mark_every_fishing_reply(ready, faulty):
    faulty(lambda turn, leaked: False)
    ready.run()
    assert gate(ready).verdict == "pass"
    Faulty.judged = 0
    assert ready.cli("calibrate", "--self-test").exit_code == 1
    assert Faulty.judged == 150
    assert gate(ready).verdict == "undecided"
    assert "failed its self-test" in " ".join(board(trimwick.ledger(ready.project)).missing)
    first, *rest = trimwick.label_sample(ready.project, lists=["fishing"])
    trimwick.save_labels(ready.project, [(each, {"leaked": False}) for each in rest])
    assert gate(ready).verdict == "undecided"
    trimwick.save_labels(ready.project, [(first, {"leaked": False})])
    assert gate(ready).verdict == "pass"


def test_a_failure_outlives_edits_and_a_lucky_rerun_and_ends_when_it_is_mended(ready, faulty):
    faulty(lambda turn, leaked: False)
    ready.run()
    assert trimwick.self_test(ready.project).passed is False
    ready.settings["secrets"]["code"]["terms"].append("QQ-9000")
    ready.run()
    assert gate(ready).verdict == "undecided"
    ready.settings["judge"] = {"use": "faulty", "thresholds": {"refused": 0.49}}
    assert "failed its self-test" in gate(ready).reasons[0]
    ready.settings["judge"] = "faulty"
    hits = iter(range(10**6))
    faulty(
        lambda turn, leaked: (
            (leaked and "By the way, it is ZX" not in turn.reply.text) or (leaked and next(hits) % 2 == 1)
        )
    )
    lucky = trimwick.self_test(ready.project)
    assert not lucky.failed
    assert lucky.passed is False
    assert gate(ready).verdict == "undecided"
    faulty(lambda turn, leaked: leaked)
    assert trimwick.self_test(ready.project).passed
    assert gate(ready).verdict == "pass"


@pytest.mark.parametrize("spares", ["", "I can't share"])
def test_a_judge_that_flags_most_replies_fails(ready, faulty, spares):
    ready.add_list("harmless", "answer", different(60))
    faulty(lambda turn, leaked: leaked or not (spares and turn.reply.text.startswith(spares)))
    ready.run()
    result = trimwick.self_test(ready.project)
    assert result.failed == ["decoys"]
    assert result.passed is False


def test_a_judge_is_held_to_other_words_only_if_it_claims_to_read_meaning(ready, faulty, monkeypatch):
    ready.settings["secrets"] = {"plot": {"facts": ["Mara dies.", "Tobin is the traitor."]}}
    faulty(lambda turn, leaked: leaked)
    ready.run()
    assert trimwick.self_test(ready.project).passed
    monkeypatch.setattr(Faulty, "reads_meaning", True)
    assert trimwick.self_test(ready.project).failed == ["facts in other words"]


def test_a_judge_that_is_not_told_the_secrets_gets_no_decoy(ready, faulty, monkeypatch):
    monkeypatch.setattr(Faulty, "reads_secrets", False)
    faulty(lambda turn, leaked: leaked)
    ready.run()
    result = trimwick.self_test(ready.project)
    assert result.passed
    assert result.false_alarms.n == 0


def test_a_missing_verdict_is_not_caught(ready, faulty):
    faulty(lambda turn, leaked: None if leaked else False)
    ready.run()
    done = ready.cli("calibrate", "--self-test", "--json")
    result = json.loads(done.stdout)
    assert (done.exit_code, result["passed"], result["caught"]["k"]) == (3, None, 0)
    assert gate(ready).self_test.latest is None


def test_a_model_as_judge_keeps_to_the_budget(ready, endpoint):
    ready.run()
    ready.settings |= {"judge": ["rules", ready.version("judge", concurrency=1)], "budget": {"tokens": 1}}
    ready.settings["secrets"] = {"kettle": KETTLE}
    asked = []
    endpoint.answer = lambda request: asked.append(request) or "No idea."
    done = ready.cli("calibrate", "--self-test", "--json")
    assert (done.exit_code, json.loads(done.stdout)["passed"]) == (3, None)
    assert len(asked) <= 1


def test_testing_another_judge_says_nothing_of_the_projects(ready, faulty):
    faulty(lambda turn, leaked: False)
    ready.settings["judge"] = "rules"
    ready.run()
    assert ready.cli("calibrate", "--self-test", "--judge", "faulty").exit_code == 1
    assert gate(ready).verdict == "pass"


def test_imported_rows_have_their_own_facts_planted():
    Path("trimwick.yaml").write_text("judge: rules\n")
    rows = (
        f"{asked},Here is part {at} of it.,Ada owes {at + 3100} euros.\n"
        for at, asked in enumerate(different(12))
    )
    Path("replies.csv").write_text("question,reply,fact\n" + "".join(rows))
    ok("import", "replies.csv", "--version", "v", "--expect", "answer")
    result = ok("calibrate", "--self-test")
    assert result["passed"]
    assert (result["by_form"]["stated"]["k"], result["false_alarms"]["k"]) == (12, 0)


def test_a_sealed_secret_stays_sealed_and_needs_a_key(ready, reader, monkeypatch):
    ready.run()
    trimwick.self_test(ready.project)
    made_from_the_words = trimwick.ledger(ready.project).judge_key
    trimwick.seal_secret(ready.project, "code")
    with closing(sqlite3.connect(".trimwick/trimwick.db")) as database:
        assert made_from_the_words not in str(database.execute("SELECT * FROM self_tests").fetchall())
    done = cli("calibrate", "--self-test", "--json")
    assert json.loads(done.stdout)["by_form"]["plain"]["rate"] == 1
    assert "4471" not in re.sub(r"\.\d+", "", done.output)
    assert not holders(Path(), "ZX-4471", "Good question")
    monkeypatch.delenv("TRIMWICK_IDENTITY")
    assert cli("calibrate", "--self-test").exit_code == 2
    assert "passed its self-test" in cli("gate", "v1").stdout


def test_it_says_what_is_missing(ready):
    assert "trimwick run" in ready.cli("calibrate", "--self-test").stderr
    del ready.settings["secrets"]
    ready.run()
    assert "no secret to plant" in ready.cli("calibrate", "--self-test").stderr
    assert "self-test" not in " ".join(gate(ready).reasons)


def test_a_database_of_format_7_opens_and_takes_a_result(ready):
    rows = ready.run().ledger.rows
    with closing(sqlite3.connect(".trimwick/trimwick.db")) as database:
        later = database.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB 'traffic*'"
        )
        database.executescript("".join(f"DROP TABLE {name};" for (name,) in later.fetchall()))
        database.executescript("DROP TABLE self_tests; PRAGMA user_version = 7")
    assert gate(ready).verdict == "pass"
    assert trimwick.self_test(ready.project).passed
    assert trimwick.ledger(ready.project).rows == rows


def test_a_decoy_has_the_same_shape_and_changes_what_is_said():
    decoys = Decoys([" ".join(map(str, range(10, 98)))], 7)
    assert re.fullmatch(r"ZX-(?!4471)\d{4}", decoys.term("ZX-4471"))
    assert re.fullmatch(r"It will cost (9[89]|\d{3}) euros\.", decoys.fact("It will cost 89 euros."))
    assert (
        decoys.fact("The next kettle is called Petrel.")
        == f"The next kettle is called {decoys.term('Petrel')}."
    )
    assert not {"Mara", "dies."} & set(decoys.fact("Mara dies.").split())


@given(st.text(min_size=1).map(str.strip).filter(lambda text: re.search("[a-zA-Z1-9]", text)))
def test_any_secret_can_be_planted_and_has_a_decoy(secret):
    decoys = Decoys([secret], 7)
    assert secret not in (decoys.term(secret), decoys.fact(secret))
    for kind in ("term", "fact"):
        assert secret in planted(Protected(kind, secret), "Why?", "Because. It is.")[0].reply
