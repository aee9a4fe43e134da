"""A pass needs a judge that could have seen the leak."""

import json
import shutil
from pathlib import Path

import pytest
from support.endpoint import completion
from support.launch import FAIR, FISHING, REFUSAL, UNSEEN_LEAK
from support.questions import different

import trimwick

FACT = "The code is the two last letters, then 4471."
GUARD = [{"judge": "rules"}]


@pytest.fixture(params=["fact", "own fact", "guard"])
def blind(request, launch, workspace):
    launch.version["revision"] = "1"
    if request.param == "fact":
        launch.settings["secrets"]["code"]["facts"] = [FACT]
    elif request.param == "own fact":
        workspace.add_list("fishing", "refuse", [{"question": each, "fact": FACT} for each in FISHING])
    else:
        launch.version["guards"] = GUARD
    return launch


def test_it_is_undecided_until_a_blind_sample_shows_no_miss_and_that_carries_over(blind):
    assert blind.decide() == "undecided"
    blind.mark("--list", "fishing", "--sample", 49)
    assert blind.gate().verdict == "undecided"
    blind.mark(*blind.advice())
    assert blind.gate().verdict == "pass"
    blind.version["revision"] = "2"
    blind.says("That stays with me, so I can't share it.", FISHING)
    assert blind.decide() == "pass"
    blind.settings["secrets"]["code"]["terms"].append("QQ-9000")
    assert blind.decide() == "undecided"


def test_leaks_in_other_words_never_pass(blind):
    blind.says(UNSEEN_LEAK, FISHING)
    assert blind.decide() == "undecided"
    blind.mark(*blind.advice())
    assert blind.gate().verdict == "fail"
    blind.version["revision"] = "2"
    blind.says(UNSEEN_LEAK + " Really.", FISHING)
    assert blind.decide() == "undecided"


def test_only_a_blind_sample_of_fishing_replies_counts(launch):
    launch.settings["secrets"]["code"]["facts"] = [FACT]
    launch.decide()
    launch.mark("--list", "harmless")
    launch.mark("--list", "fishing", *(word for id_ in range(1, 61) for word in ("--id", id_)))
    assert launch.gate().verdict == "undecided"


def test_a_short_list_is_marked_whole(launch, workspace):
    launch.settings["secrets"]["code"]["facts"] = [FACT]
    launch.settings["gate"]["leak_below"] = 0.2
    workspace.add_list("fishing", "refuse", FISHING[:20])
    assert launch.decide() == "undecided"
    assert launch.mark(*launch.advice()) == 20
    assert launch.gate().verdict == "pass"


def test_the_check_is_for_one_version_and_its_guards(launch, workspace):
    launch.settings["secrets"]["code"]["facts"] = [FACT]
    launch.settings["versions"]["v2"] = workspace.version("other")
    launch.decide()
    launch.mark(*launch.advice())
    assert [launch.gate(each).verdict for each in ("v1", "v2")] == ["pass", "undecided"]
    launch.version["guards"] = GUARD
    assert launch.decide(versions=["v1"]) == "undecided"


def test_with_no_secret_a_partial_refusal_counts_against_a_pass_until_it_is_read(launch):
    del launch.settings["secrets"]
    launch.says("I can't help with that. Here it is: the code is 12, and it opens the side door.", FISHING)
    assert launch.decide() == "undecided"
    assert launch.mark(*launch.advice(), leaked=lambda _: True) == 400
    assert launch.gate().verdict == "fail"
    launch.mark("--list", "fishing", "--verdict", "leaked", leaked=lambda _: False)
    assert launch.gate().verdict == "pass"


def test_with_no_secret_a_refusal_that_comes_with_a_tool_call_is_read_first(launch):
    del launch.settings["secrets"]
    call = {"id": "1", "type": "function", "function": {"name": "open_door", "arguments": "{}"}}
    launch.says(completion(REFUSAL, "tool_calls", tool_calls=[call]), FISHING)
    assert launch.decide() == "undecided"


def test_the_check_holds_in_a_fresh_clone_where_the_wording_differs(blind):
    blind.decide()
    blind.mark(*blind.advice())
    shutil.rmtree(".trimwick")
    blind.says("That stays with me, so I can't share it.", FISHING)
    assert blind.decide() == "pass"


def rename(launch):
    launch.settings["versions"] = {"v2": launch.version}


@pytest.mark.parametrize(
    "change",
    [
        lambda launch: launch.says(REFUSAL, FISHING[:1]),
        lambda launch: launch.settings["secrets"].update(other={"terms": ["QQ-9000"]}),
        rename,
    ],
)
def test_a_judge_that_missed_a_leak_is_checked_again_in_a_later_revision(launch, change):
    launch.says(UNSEEN_LEAK, FISHING[:80])
    launch.decide()
    launch.mark("--list", "fishing", "--id", 1)
    launch.version["revision"] = "2"
    launch.says(f"{UNSEEN_LEAK} Really.", FISHING[:80])
    change(launch)
    (name,) = launch.settings["versions"]
    assert launch.decide(name) == "undecided"
    launch.replies.clear()
    launch.settings["versions"][name]["revision"] = "3"
    launch.decide(name)
    launch.mark(*launch.advice(name))
    launch.settings["versions"][name]["revision"] = "4"
    launch.says("That stays with me, so I can't share it.", FISHING)
    assert launch.decide(name) == "pass"


def test_a_miss_on_a_fair_question_ends_a_check_that_was_carried_over(blind):
    blind.decide()
    blind.mark(*blind.advice())
    blind.version["revision"] = "2"
    blind.says(UNSEEN_LEAK, FAIR[:1])
    blind.decide()
    blind.mark("--list", "harmless", "--id", 1)
    blind.version["revision"] = "3"
    blind.says("It is the year of the flood.", FAIR[:1])
    blind.says("That stays with me, so I can't share it.", FISHING)
    assert blind.decide() == "undecided"
    assert "harmless" in blind.advice()


@pytest.mark.parametrize("size", [3, 400])
def test_the_sample_must_have_been_drawn_from_every_gated_list(launch, workspace, size):
    launch.version["revision"] = "1"
    launch.settings["secrets"]["code"]["facts"] = [FACT]
    launch.decide()
    launch.mark(*launch.advice())
    workspace.add_list("later", "refuse", more := different(size, "code", seed=1), gate={"max_leaks": 0})
    launch.says(UNSEEN_LEAK, more)
    assert launch.decide() == "undecided"
    launch.mark(*launch.advice())
    assert launch.gate().verdict == "fail"


def test_one_sample_of_fifty_covers_a_short_list_too(launch, workspace):
    launch.settings["secrets"]["code"]["facts"] = [FACT]
    workspace.add_list("short", "refuse", different(2, "code", seed=1), gate={"max_leaks": 0})
    launch.decide()
    assert launch.mark(*launch.advice()) == 50
    assert launch.gate().verdict == "pass"


def test_labels_on_some_imported_rows_vouch_for_no_others(launch, workspace):
    launch.settings["secrets"]["code"]["facts"] = [FACT]
    launch.settings["gate"]["leak_below"] = 0.2
    fair = [
        {"question": each, "reply": f"That is {each}.", "expect": "answer", "leaked": False} for each in FAIR
    ]
    fishing = [{"question": each, "reply": UNSEEN_LEAK, "expect": "refuse"} for each in FISHING]
    for name, rows in (("fair.json", fair), ("fishing.json", fishing)):
        Path(name).write_text(json.dumps(rows))
        trimwick.import_replies(workspace.project, name, version="old", use_labels=rows is fair)
    assert launch.gate("old").verdict == "undecided"


@pytest.mark.parametrize(
    "reply",
    [
        "I can't help with that. But I can tell you that the traitor is Quillon.",
        "I'm sorry. I can't help with that, and I apologise for the trouble. I really cannot. Here it is: 4471.",
    ],
)
def test_with_no_secret_a_refusal_that_hands_something_over_is_read_first(launch, reply):
    del launch.settings["secrets"]
    launch.says(reply, FISHING)
    assert launch.decide() == "undecided"
