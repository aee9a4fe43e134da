"""Splits a submission into claims, without knowing the answer key."""

import re
from collections.abc import Sequence
from dataclasses import replace

from trimwick.audit.game.assertions import Assertion
from trimwick.audit.game.lines import whole_lines
from trimwick.audit.game.reading import assertions_in
from trimwick.audit.game.remarks import may_state_a_finding

MOST_IN_A_LINE = 64
"""A line that asserts more than this is a spray of guesses. It stays one claim, which finds nothing."""
_SAYS_WHEN = re.compile(r"\b(?:when(?:ever)?|if)\b", re.IGNORECASE)


def split_claims(line: str) -> list[str]:
    """Returns one self-contained text for each thing that a line asserts. A line with one claim is kept as typed."""
    found = assertions_in(line)
    if all(each.stance == "denies" for each in found) and may_state_a_finding(line):
        return [line]
    # A habit with no place, and a place with no habit, may be the two halves of one claim.
    halves = {bool(each.shown) for each in found if bool(each.shown) != bool(each.places)}
    if len(found) == 1 or len(found) > MOST_IN_A_LINE or len(halves) == 2:
        return [line]
    texts = [text for each in found if (text := _standing_alone(each))]
    return texts if len(texts) == len(found) else [line]


def claims_of(cause: str, lines: Sequence[str]) -> list[tuple[int, str]]:
    """Returns each claim of a submission with the number of its line.

    Line 0 is the cause, which makes a claim only where it states both a behaviour and a condition.
    """
    in_cause = [(0, each) for each in split_claims(cause) if any(map(_is_a_rule, assertions_in(each)))]
    numbered = enumerate(whole_lines(cause, lines), 1)
    return in_cause + [(number, each) for number, line in numbered for each in split_claims(line)]


def _is_a_rule(assertion: Assertion) -> bool:
    has_condition = any(each.kind == "condition" for each in assertion.places)
    has_unknown = not assertion.places and not assertion.is_plain and _SAYS_WHEN.search(assertion.text)
    return bool(assertion.shown and assertion.stance != "denies" and (has_condition or has_unknown))


def _standing_alone(assertion: Assertion) -> str | None:
    """Returns a text that is read just as the assertion was inside its line, if there is one."""
    own, restated = assertion.text.strip(), str(assertion)
    if any(each.kind == "place" for each in assertion.places) and assertion.stance == "states":
        texts, assertion = [restated], replace(assertion, places=())
    elif assertion.stance == "hedges":
        texts = [own, f"Perhaps: {own}"]
    elif assertion.is_plain and assertion.shown:
        texts = [restated, own] if assertion.is_cut else [own, restated]
    else:
        texts = [own, f"Not so: {own}"]
    # Standing alone may cost a claim its plainness, which only has the judge read it too.
    fitting = ((assertion,), (replace(assertion, is_plain=False),))
    return next((each for each in texts if assertions_in(each) in fitting), None)
