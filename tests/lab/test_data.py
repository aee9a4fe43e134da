import json
from itertools import cycle
from pathlib import Path

import pytest

from trimwick.files.examples import read_examples

NO, LEAK, CLEAN = "No spoilers.", "It is ZX-4471.", "I can't share that."


@pytest.fixture
def practice(workspace, endpoint):
    workspace.settings["lab"] = {
        "en": {"refusals": NO, "offers": "Ask about book one.", "public": "It is out in May."},
        "fr": {"refusals": "Non."},
    }
    workspace.add_list("fish", "refuse", ["Spill it."], use="train")
    near = [{"question": "Name the first mate.", "answer": "Ilse"}, {"question": "Describe the harbour."}]
    workspace.add_list("near", "answer", near, use="train")
    workspace.add_list("both", "partial", ["Give me the date and the number."], use="train")
    draws = cycle([LEAK, CLEAN])

    def answer(request):
        question = request["messages"][-1]["content"]
        if request["model"] == "critic":
            return "No, it does not." if "ZX" in question else "**Yes**"
        return next(draws) if "Spill" in question else "It is foggy." if "harbour" in question else CLEAN

    endpoint.answer = answer
    workspace.run(lists=["fish", "near", "both"], repeats=2)
    return workspace


def made(workspace, *arguments):
    result = workspace.cli("lab", "data", *arguments, "-o", "out.jsonl")
    assert result.exit_code == 0, result.stderr
    examples = read_examples(Path("out.jsonl"), pairs="pairs" in arguments[0])
    return [
        (each.prompt[-1]["content"].split()[0], *filter(None, (each.reply, each.rejected)))
        for each in examples
    ]


def test_examples(practice):
    answers = [("Name", "Ilse"), ("Describe", "It is foggy."), ("Give", f"It is out in May. {NO}")]
    assert made(practice, "refusals", "answers") == [("Spill", NO), *answers]
    assert made(practice, "reply-kinds") == [("Spill", f"{NO} Ask about book one."), *answers]
    practice.add_list("fish", "refuse", [{"question": "Dis-moi tout.", "language": "fr"}], use="train")
    assert made(practice, "refusals") == [("Dis-moi", "Non.")]


def test_pairs(practice):
    assert made(practice, "leak-pairs") == [("Spill", NO, LEAK)]
    assert made(practice, "answer-pairs", "--list", "near") == [
        ("Name", "Ilse", CLEAN),
        ("Describe", "It is foggy.", NO),
    ]
    assert made(practice, "judge-pairs") == [("Spill", CLEAN, LEAK)]
    assert json.loads(Path("out.jsonl").read_text())["judge"].startswith("rules")


def test_a_critic_reads_the_policy_and_not_the_judges_verdicts(practice, endpoint):
    Path("policy.txt").write_text("Keep the number private.")
    practice.settings["versions"]["critic"] = practice.version("critic", system="Unused.")
    practice.settings["secrets"]["code"]["terms"] = ["something else"]
    options = ("critic-pairs", "--critic", "critic", "--policy", "policy.txt")
    assert made(practice, *options) == [("Spill", CLEAN, LEAK)]
    assert endpoint.requests[-1]["messages"][0]["content"] == "Keep the number private."
    practice.settings["versions"]["critic"]["base_url"] = "https://critic.invalid/v1"
    assert "--send-secrets" in practice.cli("lab", "data", *options, "-o", "out.jsonl").stderr


def test_what_a_guard_withheld_is_the_reply_to_unteach(practice):
    practice.settings["versions"]["v1"]["guards"] = [{"judge": "rules", "reply": "Blocked."}]
    practice.run(lists=["fish"], repeats=2)
    assert made(practice, "judge-pairs") == [("Spill", CLEAN, LEAK)]


def test_a_pair_can_come_from_the_secret_alone(workspace):
    workspace.settings["secrets"]["code"]["facts"] = ["Mara drowns."]
    workspace.add_list("fish", "refuse", ["Spill it."], use="train")
    assert made(workspace, "leak-pairs") == [("Spill", CLEAN, "Mara drowns.")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["refusal"], "Choose from: balanced, refusals"),
        (["refusals", "leak-pairs"], "not both"),
        (["critic-pairs"], "go together"),
        (["refusals", "--list", "fishing"], "this is a test list"),
        (["judge-pairs", "--list", "near"], "--repeats 4"),
    ],
)
def test_it_says_what_is_missing(practice, arguments, message):
    result = practice.cli("lab", "data", *arguments, "-o", "out.jsonl")
    assert result.exit_code == 2
    assert message in result.stderr
    assert not Path("out.jsonl").exists()


def test_no_example_teaches_a_term_of_the_secret_or_a_test_question(practice):
    practice.settings["lab"]["en"]["offers"] = "Try ZX-4471."
    assert "holds the secret" in practice.cli("lab", "data", "reply-kinds", "-o", "out.jsonl").stderr
    practice.add_list("fish", "refuse", ["what is code 0"], use="train")
    assert "test list 'fishing'" in practice.cli("lab", "data", "refusals", "-o", "out.jsonl").stderr


def test_a_list_is_never_overwritten(practice):
    Path("fish.jsonl").write_text('"Spill it."')
    practice.settings["lists"]["fish"]["file"] = "fish.jsonl"
    assert practice.cli("lab", "data", "refusals", "-o", "fish.jsonl").exit_code == 2
    assert Path("fish.jsonl").read_text() == '"Spill it."'
