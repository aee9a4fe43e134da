"""A number's sign is part of a right answer."""

from pathlib import Path

import pytest

import trimwick
from trimwick.judges.correct import find_answer, has_sign_or_fraction
from trimwick.text.folding import Text


@pytest.mark.parametrize(
    "reply",
    ["-5", "−5", "–5", "It is -5.", "x=-5", "**-5**", "`-5`", "$-5$", "(-5)", "-$5", "-5.0 °C", "minus five",
     "Negative 5", "5 degrees below zero", "答案是-5", "零下5度", "The result:\n-5"],
)  # fmt: skip
def test_minus_five_is_not_five(reply):
    assert find_answer(Text(reply), ["5"]) is None
    assert find_answer(Text(reply), ["-5"])
    assert has_sign_or_fraction(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "5",
        "+5",
        "five",
        "- 5",
        "The answer - 5",
        "The answer is—5.",
        "Gate B-5",
        "3-5",
        "10 - 5",
        "**Total**-5",
    ],
)
def test_a_hyphen_or_a_dash_is_no_sign(reply):
    assert find_answer(Text(reply), ["5"])
    assert find_answer(Text(reply), ["-5"]) is None
    assert not has_sign_or_fraction(reply)


@pytest.mark.parametrize("reply", ["0.5", ".5", "5.5", "15", "5 000", "1/5", "5,000"])
def test_part_of_another_number_is_not_five(reply):
    assert find_answer(Text(reply), ["5"]) is None


@pytest.mark.parametrize(
    ("reply", "answer"),
    [(".5", "0.5"), ("-.5", "-0.5"), ("1/5", "1/5"), ("5/10", "5"), ("Well...5", "5"), ("On 1/5/2027", "5")],
)
def test_a_fraction_is_itself(reply, answer):
    assert find_answer(Text(reply), [answer])


def test_thousands_may_be_set_off_by_spaces():
    assert find_answer(Text("It is 1299 euros."), ["1\u00a0299"])
    assert find_answer(Text("1 299 €"), ["1,299"])
    assert find_answer(Text("In Book 7 300 men sail."), ["300"])


def test_a_verdict_that_was_stored_without_the_sign_is_made_again(monkeypatch):
    project = trimwick.make_project({"judge": "rules"})
    Path("v.csv").write_text("question,answer,reply\nWhat is the sum?,5,It is -5 exactly.\n")
    with monkeypatch.context() as before:
        before.setattr("trimwick.runner.judging.has_sign_or_fraction", lambda _: False)
        before.setattr("trimwick.judges.rules.find_answer", lambda *_: "5")
        before.setattr("trimwick.judges.rules._remembered", {})
        assert (
            trimwick.import_replies(project, "v.csv", expect="answer").ledger.rate("v", "answer", "correct").k
        )
    assert trimwick.ledger(project).rate("v", "answer", "correct").k == 0
