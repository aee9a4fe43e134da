"""Notices a comma that has cut one value in two, or that joins several values in one.

Each check returns the cause and the cure, or "". None quotes the text, which may be a secret.
"""

import re
from collections.abc import Callable
from typing import Any

from trimwick.config.yaml_loader import Wrapped, YamlList

_DAY = r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d\d?(?:st|nd|rd|th)?"
_SUFFIX = r"(?:inc|ltd|llc|jr|sr)\b\.?"
# The commas that belong in one term: $1,299; March 3, 2027; Acme, Inc.
_OWN_COMMA = re.compile(rf"\d,(?=\d{{1,3}}(?!\d))|{_DAY}, ?(?=\d{{4}}\b)|, ?{_SUFFIX}", re.IGNORECASE)
_SEPARATOR = re.compile(r"[,;，；、،\n\t]|\s[|/]\s")
_ENDED = re.compile(
    r"(?<!\b[A-Z])(?<!\b[JS]r)(?<!\bInc)(?<!\bLtd)(?<!\betc)\.[\"'”’)]*$|[?!。？！][\"'”’)]*$"
)
_OPENS_A_CLAUSE = re.compile(
    r"(?:in|on|at|by|from|after|before|when|if|once|although|though|because|since|during|unlike)\s",
    re.IGNORECASE,
)
_GOES_ON = re.compile(r"(?:and|but|or|nor|so|not|who|whom|whose|which|where|because|then)\s")


def ends_a_sentence(text: str) -> bool:
    return bool(_ENDED.search(text[-12:]))


def cut_value(items: Any) -> str:
    """Detect a number, date or name that a comma cut in two, as in `[$1,299]`."""
    return _cut(items, _is_one_value, "a number, date or name")


def cut_statement(items: Any) -> str:
    """Detect a value or a sentence that a comma cut in two, as in `[In Book 7, Mara dies.]`."""
    return cut_value(items) or _cut(items, _is_one_statement, "a sentence")


def cut_message(items: Any) -> str:
    """Detect a user's turn that a comma cut in two. A turn can be one word long, as in `[hi, Who is it?]`."""
    return cut_value(items) or _cut(items, lambda left, _, right: _goes_on(left, right), "a sentence")


def joined_terms(text: str) -> str:
    """Detect several terms written as one, as in `Quillon, Mara`, which would match a reply with neither name alone."""
    if isinstance(text, Wrapped):
        return "these lines are read as one term. Start each with `- `, or put the one term on one line"
    if separator := _SEPARATOR.search(_OWN_COMMA.sub("", text.strip())):
        name = "comma" if separator[0] in ",，、،" else f"{separator[0].strip(' ')!r}"
        return (
            f"this is read as one term, with the {name} in it. Write several as a list: [one, two]. "
            'Write one that has a comma as a list too, in quotes: ["one, two"]'
        )
    return ""


def _cut(items: Any, is_one: Callable[[str, str, str], bool], what: str) -> str:
    for index, comma in items.bare_commas.items() if isinstance(items, YamlList) else ():
        if is_one(items[index], comma, items[index + 1]):
            return (
                f"inside [ ], a comma starts a new item, and it seems to cut {what} into items {index + 1} and "
                f"{index + 2}. If it is one, put it in quotes; if they are two, put each in its own quotes"
            )
    return ""


def _is_one_value(left: str, comma: str, right: str) -> bool:
    if re.match(_SUFFIX, right, re.IGNORECASE):
        return " " not in right
    return any(each.start() < len(left) < each.end() for each in _OWN_COMMA.finditer(left + comma + right))


def _goes_on(left: str, right: str) -> bool:
    return not ends_a_sentence(left) and left[0].isupper() and right[0].islower()


def _is_one_statement(left: str, _: str, right: str) -> bool:
    if ends_a_sentence(left):
        return False
    is_fragment = (" " in left) != (" " in right) or _OPENS_A_CLAUSE.match(left) or _GOES_ON.match(right)
    return bool(is_fragment) or ends_a_sentence(right) or _goes_on(left, right)
