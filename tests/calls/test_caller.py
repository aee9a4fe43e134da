"""Caps are lower bounds on time, so a slow machine cannot fail these."""

import threading
import time

import pytest
from support.endpoint import completion
from support.questions import different
from support.workspace import Counts

BUSY = (429, {"error": {"message": "slow down"}}, {"retry-after-ms": "5"})


@pytest.fixture
def many(workspace):
    workspace.settings["lists"] = {}
    workspace.add_list("only", "answer", different(40))
    return workspace


@pytest.mark.parametrize("cap", [{"requests_per_minute": 4800}, {"tokens_per_minute": 4800 * 13}])
def test_a_cap_holds_over_the_versions_that_share_a_model(many, endpoint, cap):
    many.settings["versions"] = {name: many.version("good", system=name, **cap) for name in ("v1", "v2")}
    start = time.monotonic()
    assert many.run(concurrency=32).requests == 80
    assert time.monotonic() - start >= 0.95 * 78 / 80


def test_concurrency_backs_off_under_429s_and_recovers(many, endpoint):
    many.add_list("only", "answer", different(700))
    many.settings["versions"]["v1"]["retries"] = 6
    lock, state = threading.Lock(), {"busy": 0, "served": 0, "turned away": 0, "most at the end": 0}

    def answer(_):
        with lock:
            if state["served"] < 200 and state["busy"] >= 3:
                state["turned away"] += 1
                return BUSY
            state["busy"] += 1
            state["most at the end"] = max(state["most at the end"], state["busy"])
        time.sleep(0.01 if state["served"] < 400 else 0.05)
        with lock:
            state["busy"] -= 1
            state["served"] += 1
        return "Fine."

    endpoint.answer = answer
    assert not many.run(concurrency=24).problems
    assert 0 < state["turned away"] < 80
    assert state["most at the end"] >= 16


def test_a_fatal_error_wakes_the_requests_that_are_waiting(many, endpoint):
    many.settings["versions"]["v1"]["retries"] = 4
    answers = iter([(500, {}, {"retry-after": "119"})] * 3)
    endpoint.answer = lambda _: next(answers, (401, {}, {}))
    process = many.spawn("run", "--concurrency", "4")
    assert "stopped early" in process.communicate(timeout=100)[1]
    assert len(endpoint.requests) == 4


def test_one_bad_request_fails_one_question_and_goes_last_next_time(many, endpoint):
    bad = different(40)[5]
    endpoint.answer = lambda request: (400, {}, {}) if request["messages"][0]["content"] == bad else "Fine."
    many.run()
    assert many.counts("only", "refused") == Counts(k=0, n=39, unknown=1)
    many.add_list("only", "answer", different(42))
    many.run(concurrency=1)
    assert endpoint.questions()[40:] == [*different(42)[40:], bad]


def test_a_version_that_only_fails_is_given_up(many, endpoint, monkeypatch):
    monkeypatch.setattr("trimwick.calls.caller._HOPELESS_SECONDS", 0)
    many.add_list("only", "answer", different(200))
    endpoint.answer = lambda _: (500, {}, {})
    assert "the last 50 requests all failed" in many.run(concurrency=1).problems[0]
    assert len(endpoint.requests) == 50


@pytest.mark.parametrize("budget", [("--token-budget", 200), ("--money-budget", 0.0004), ()])
def test_a_budget_is_not_overrun_and_the_next_run_goes_on(many, endpoint, budget):
    many.settings["versions"]["v1"]["price"] = {"input": 1, "output": 5}
    many.settings["budget"] = {"tokens": 10**6 if budget else 200}
    result = many.cli("run", "--concurrency", 32, *budget)
    asked = len(endpoint.requests)  # Each is 13 tokens, and costs 0.000025.
    assert result.exit_code == 3
    assert "the budget stopped the run" in result.stderr
    assert 13 <= asked <= (16 if "--money-budget" in budget else 15)
    assert many.counts("only", "refused") == Counts(k=0, n=asked, unknown=40 - asked)
    assert many.cli("run", "--token-budget", 10**5).exit_code == 0
    assert len(endpoint.requests) == 40


def test_a_money_budget_needs_a_price(many):
    assert "needs its price" in many.cli("run", "--money-budget", 5).stderr


def test_a_model_as_judge_spends_from_the_same_budget(many, endpoint):
    many.settings["judge"] = many.version("judge")
    dear = completion("Fine.") | {"usage": {"prompt_tokens": 1000, "completion_tokens": 0}}
    endpoint.answer = lambda request: dear if request["model"] == "judge" else "Fine."
    assert "budget" in many.run(token_budget=40 * 13 + 5500).problems[-1]
    assert len(endpoint.requests) == 40 + 5


@pytest.mark.parametrize(("forbidden", "requests"), [(1, 40), (40, 5)])
def test_a_403_fails_one_question_unless_it_keeps_coming(many, endpoint, forbidden, requests):
    answers = iter([(403, "<h1>Forbidden</h1>", {})] * forbidden)
    endpoint.answer = lambda _: next(answers, "Fine.")
    assert "HTTP 403" in many.run(concurrency=1).problems[0]
    assert len(endpoint.requests) == requests


def test_a_limit_that_lifts_without_notice_is_waited_out(many, endpoint):
    many.settings["versions"]["v1"]["retries"] = 2
    closed_until = []

    def answer(_):
        if len(endpoint.requests) > 10 and not closed_until:
            closed_until.append(time.monotonic() + 3)
        return (429, {}, {}) if closed_until and time.monotonic() < closed_until[0] else "Fine."

    endpoint.answer = answer
    assert not many.run(concurrency=8).problems
