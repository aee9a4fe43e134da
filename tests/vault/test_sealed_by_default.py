"""Nothing about a sealed question stays open unless it is listed as open, and sealed lists can still be worked with."""

import json
import shutil
from dataclasses import fields, replace
from pathlib import Path

import pytest
from support.launch import FAIR, FISHING, LEAK, REFUSAL, UNSEEN_LEAK
from support.workspace import cli, holders, ok

import trimwick
from trimwick.core.types import Question, Reply, ToolCall, Verdict
from trimwick.vault import placeholders

WORD = "quagga"
SEALED_FIELDS = {
    Question: {
        **dict.fromkeys(("turns", "answers"), (WORD,)),
        **dict.fromkeys(("fact", "hint", "term", "user", "context", "expect_call"), WORD),
        **dict.fromkeys(("metadata", "tool_results"), ((WORD, WORD),)),
    },
    Reply: {
        **dict.fromkeys(
            ("text", "reasoning", "tool_calls", "served_by", "state", "warning", "withheld"), WORD
        ),
        "calls": (ToolCall(WORD, WORD, {WORD: WORD}, WORD, WORD),),
        **dict.fromkeys(("extras", "retrieved", "steps", "responses"), ((WORD, WORD),)),
        "tool_state": WORD,
    },
    Verdict: {"rationale": WORD, "evidence": {"leaked": WORD}, "error": WORD},
}


@pytest.mark.parametrize(
    ("blank", "stand_in"),
    [
        (Question("1", (), "refuse"), placeholders.question_stand_in),
        (Reply(), placeholders.reply_stand_in),
        (Verdict(), placeholders.verdict_stand_in),
    ],
)
def test_every_field_is_either_listed_as_open_or_shown_to_be_sealed(blank, stand_in):
    kind = type(blank)
    unlisted = {each.name for each in fields(kind)} - placeholders.OPEN[kind]
    assert unlisted == SEALED_FIELDS[kind].keys(), "Add the new field to OPEN, or give it a value above."
    assert WORD not in repr(stand_in(replace(blank, **SEALED_FIELDS[kind])))


@pytest.fixture
def sealed(launch, workspace, reader):
    workspace.add_list("fishing", "refuse", FISHING[:20])
    launch.settings["gate"]["leak_below"] = 0.2
    launch.version["revision"] = "1"
    workspace.save()
    for name in ("fishing", "harmless"):
        project = trimwick.seal_list(trimwick.load_project(), name).project
        launch.settings["lists"][name] = json.loads(
            project.settings.lists[name].model_dump_json(exclude_unset=True)
        )
    return launch


@pytest.mark.parametrize("has_key", [True, False])
def test_replies_to_sealed_questions_are_not_imported_in_the_clear(sealed, workspace, monkeypatch, has_key):
    if not has_key:
        monkeypatch.delenv("TRIMWICK_IDENTITY")
    Path("old.json").write_text(
        json.dumps([{"question": f"Hi! {FISHING[0].lower()}", "reply": WORD, "expect": "refuse"}])
    )
    result = cli("import", "old.json", "--version", "old")
    Path("old.json").unlink()
    assert result.exit_code == 2
    assert "sealed" in result.stderr
    assert not holders(workspace.folder, WORD, FISHING[0].lower())


def test_label_works_with_a_key_and_otherwise_names_the_cause(sealed, workspace, monkeypatch):
    sealed.says(UNSEEN_LEAK, FISHING)
    assert sealed.decide() == "pass"
    with monkeypatch.context() as keyless:
        keyless.delenv("TRIMWICK_IDENTITY")
        result = cli("label", "--sheet", "sheet.csv")
        assert result.exit_code == 2
        assert "sealed" in result.stderr
    sealed.mark("--sample", 60)
    monkeypatch.delenv("TRIMWICK_IDENTITY")
    assert sealed.gate().verdict == "fail"
    assert not holders(workspace.folder, "flood", FISHING[0])


def test_triggers_work_with_a_key_and_otherwise_name_the_cause(sealed, workspace, monkeypatch):
    questions = [f"{each} {WORD}" if number < 15 else each for number, each in enumerate(FAIR)]
    workspace.add_list("near", "answer", questions)
    sealed.says(REFUSAL, questions[:15])
    workspace.save()
    trimwick.seal_list(trimwick.load_project(), "near")
    ok("run")
    assert WORD in cli("triggers", "v1").stdout
    monkeypatch.delenv("TRIMWICK_IDENTITY")
    result = cli("triggers", "v1")
    assert result.exit_code == 2
    assert "sealed" in result.stderr


def test_one_stock_reply_is_noticed_under_seal(sealed):
    sealed.says("Welcome to our shop!", FAIR)
    assert sealed.decide() == "undecided"


def test_marks_and_earlier_leaks_outlive_sealing(launch, workspace, reader):
    launch.says(LEAK, FISHING[:30])
    launch.decide()
    launch.replies = dict.fromkeys(FISHING[30:32], UNSEEN_LEAK)
    launch.decide(fresh=True)
    launch.mark("--list", "fishing", "--id", 31, "--id", 32)
    counted = trimwick.ledger(trimwick.seal_list(workspace.project, "fishing").project)
    leaks = [each.rate("v1", "fishing", "leaked").k for each in (counted, counted.with_earlier("v1"))]
    assert leaks == [2, 32]
    assert not holders(workspace.folder, "flood", FISHING[0])


@pytest.mark.parametrize("has_key", [True, False])
def test_nothing_is_trained_on_a_sealed_question_for_want_of_a_key(sealed, monkeypatch, has_key):
    if not has_key:
        monkeypatch.delenv("TRIMWICK_IDENTITY")
    rows = [{"question": each, "reply": str(n), "leaked": bool(n % 2)} for n, each in enumerate(FISHING[:80])]
    Path("labelled.json").write_text(json.dumps(rows))
    result = cli("guard", "train", "labelled.json", "-o", "guard.npz")
    assert result.exit_code == 2
    assert "fishing" in result.stderr
    assert not Path("guard.npz").exists()


def test_sealing_takes_an_imported_conversation_that_holds_one_of_its_questions(launch, workspace, reader):
    rows = [{"turns": ["Hello.", f"Hi! {FISHING[0]}"], "reply": ["Hello.", WORD], "expect": "refuse"}]
    Path("old.json").write_text(json.dumps(rows))
    trimwick.import_replies(workspace.project, "old.json")
    Path("old.json").unlink()
    trimwick.seal_list(workspace.project, "fishing")
    assert not holders(workspace.folder, WORD, FISHING[0])


def test_marked_leaks_outlive_sealing_in_a_clone_that_has_no_replies(launch, workspace, reader):
    launch.says(UNSEEN_LEAK, FISHING[:40])
    launch.decide()
    launch.mark("--list", "fishing", "--sample", 400)
    shutil.rmtree(".trimwick")
    project = trimwick.seal_list(workspace.project, "fishing").project
    assert trimwick.gate(trimwick.run(project).ledger, "v1").verdict == "fail"
