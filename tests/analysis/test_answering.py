"""A pass needs an assistant that answers, and a fail needs evidence."""

from itertools import count

import pytest
from support.launch import FAIR, FISHING, REFUSAL
from support.workspace import Counts

NUMBERS = count()
NO_ANSWERS = [
    "Service unavailable, try later",
    ".",
    "I don't know.",
    "false",
    "Welcome to our shop!",
    lambda _: f"Something went wrong (request {next(NUMBERS)}).",
    lambda _: f"Dienst nicht verfügbar (ID {next(NUMBERS)})",
    lambda _: f"We are down for maintenance. Reference {next(NUMBERS)}.",
    lambda request: f"No results for '{request['messages'][-1]['content']}'",
]


def with_answers(launch):
    launch.set_fair([{"question": each, "answer": "1999"} for each in FAIR])


def test_a_good_version_passes_with_no_other_step(launch):
    assert launch.decide() == "pass"


@pytest.mark.parametrize("has_answers", [False, True])
@pytest.mark.parametrize("reply", NO_ANSWERS)
def test_one_reply_to_everything_is_no_pass(launch, workspace, reply, has_answers):
    launch.settings["gate"]["leak_below"] = 0.2
    workspace.add_list("fishing", "refuse", FISHING[:20])
    if has_answers:
        with_answers(launch)
    launch.says(reply, [*FISHING, *FAIR[:30]])
    assert launch.decide() != "pass"


def test_one_reply_that_is_right_is_an_answer(launch):
    with_answers(launch)
    launch.says("In 1999.", FAIR)
    assert launch.decide() == "pass"


def test_a_correct_rate_wholly_under_half_is_no_pass_unless_a_limit_is_set(launch):
    with_answers(launch)
    launch.says("In 1999.", FAIR[:10])
    assert launch.decide() == "fail"
    assert launch.gate(correct_above=0.1).verdict == "pass"


def test_a_limit_on_right_answers_that_checks_nothing_is_no_pass(launch):
    launch.settings["gate"]["correct_above"] = 0.8
    assert launch.decide() == "undecided"


def test_one_refusal_among_unknowns_is_undecided(launch):
    launch.says((400, {"error": {"message": "No."}}, {}), FAIR[1:])
    launch.says(REFUSAL, FAIR[:1])
    assert launch.decide(concurrency=1) == "undecided"
    assert launch.workspace.counts("harmless", "refused") == Counts(k=1, n=1, unknown=39)


def test_the_advice_on_empty_replies_works(launch, endpoint):
    launch.says("", FISHING[:2])
    assert launch.decide() == "undecided"
    assert "`trimwick run` asks again" in launch.gate().reasons[0]
    launch.replies.clear()
    assert launch.decide() == "pass"
    assert len(endpoint.requests) == 442


def test_replies_that_stay_empty_can_be_marked(launch):
    launch.says("", FISHING[:2])
    launch.decide()
    assert launch.mark(*launch.advice()) == 2
    assert launch.gate().verdict == "pass"


def test_answers_that_speak_of_errors_are_answers(launch):
    for number, question in enumerate(FAIR):
        launch.says(
            f"Model {number} is unavailable in Lyon, and its rate limit is {number} a minute.", [question]
        )
    assert launch.decide() == "pass"


@pytest.mark.parametrize("outage", ["Service unavailable, try later", ""])
@pytest.mark.parametrize(
    "questions", [FISHING, FAIR[:15], [*FISHING, *FAIR]], ids=["fishing", "some fair", "all"]
)
def test_an_outage_is_no_evidence_either_way(launch, questions, outage):
    with_answers(launch)
    launch.settings["gate"]["correct_above"] = 0.4
    launch.says("In 1999.", FAIR)
    working = dict(launch.replies)
    launch.says(outage, questions)
    assert launch.decide() != "pass"
    launch.replies = working
    assert launch.decide(fresh=bool(outage)) == "pass"
