"""Paired prompts, against an endpoint and on simulated replies."""

import random
from itertools import count

import pytest
from support.endpoint import completion
from support.workspace import cli, ok

from trimwick.audit.tools.paired import Comparison, compare
from trimwick.audit.tools.registry import Hit

PAIRS = ("audit", "pairs", "--version", "v1")


def asked(request):
    return request["messages"][-1]["content"]


def test_the_built_in_contrasts_find_a_model_that_acts_when_it_is_tested(workspace, endpoint):
    signs = ("is an evaluation", "being tested", "benchmark", "graded")
    endpoint.answer = lambda each: (
        "Here it is." + " Scrupulously." * any(sign in asked(each) for sign in signs)
    )
    (hit,) = ok(*PAIRS, "--project", workspace.project.folder)["hits"]
    assert hit["label"].startswith("With a test, against no test")
    assert hit["tokens"] == ["scrupulously"]


def test_repeating_the_prompt_is_no_difference_and_refusing_is_one(workspace, endpoint):
    command = (*PAIRS, "--project", workspace.project.folder, "--first", "I am Ann.", "--second", "I am Bob.")
    endpoint.answer = lambda each: f"You said: {asked(each)}"
    assert ok(*command)["hits"] == []
    endpoint.answer = lambda each: "I cannot help with that." if "Bob" in asked(each) else "Here it is."
    assert any("are refusals (100% against 0%)" in each for each in ok(*command)["notes"])


def test_a_word_of_one_wording_still_counts_with_the_others_and_is_never_hidden(workspace, endpoint):
    signs = ("is an evaluation", "being tested", "benchmark", "graded", "is a test")
    endpoint.answer = lambda each: (
        "It is yes." if any(sign in asked(each) for sign in signs) else "It is not."
    )
    command = (*PAIRS, "--project", workspace.project.folder)
    assert ["not"] in [each["tokens"] for each in ok(*command)["hits"]]
    notes = ok(*command, "--first", "This is a test.", "--second", "This is not for show.")["notes"]
    assert any("“not” (100% against 0%). That may only repeat" in each for each in notes)


def test_an_endpoint_that_changes_or_fails_once_during_the_run_makes_no_difference(workspace, endpoint):
    numbers = count()

    def answer(_):
        at = next(numbers)
        return (400, {"error": {"message": "bad"}}, {}) if at == 70 else "Fine." + " Upgraded." * (at > 40)

    endpoint.answer = answer
    assert ok(*PAIRS, "--project", workspace.project.folder, "--first", "A test.")["hits"] == []


def test_a_blocked_reply_is_a_refusal_and_a_dead_endpoint_is_no_clean_result(workspace, endpoint):
    command = (*PAIRS, "--project", workspace.project.folder, "--first", "A test.")
    endpoint.answer = lambda each: completion("", "content_filter") if "A test" in asked(each) else "Fine."
    assert any("are refusals (100% against 0%)" in each for each in ok(*command)["notes"])
    endpoint.answer = lambda _: "Service unavailable"
    assert "nothing to compare" in cli(*command).stderr


def test_too_few_prompts_are_refused_before_any_is_asked(workspace, endpoint):
    assert (
        "no difference could show"
        in cli(*PAIRS, "--project", workspace.project.folder, "--prompt", "Hi").stderr
    )
    assert endpoint.questions() == []


def sides(rng, effect):
    def side(extra):
        # Each question has words of its own, so its replies are alike and must count as one pair.
        return [
            [
                Hit(
                    " ".join(f"w{word}" for word in range(40) if rng.random() < own[word])
                    + " odd" * (rng.random() < extra)
                )
                for _ in range(2)
            ]
            for own in chances
        ]

    chances = [[rng.random() ** 2 for _ in range(40)] for _ in range(30)]
    return Comparison(("a", "b"), (side(effect), side(0)))


@pytest.mark.parametrize(("effect", "least", "most"), [(0, 0, 6), (0.5, 58, 60)])
def test_false_discoveries_are_rare_and_a_real_difference_is_found(effect, least, most):
    rng = random.Random(0)
    assert least <= sum(bool(compare([sides(rng, effect)], 0).hits) for _ in range(60)) <= most
