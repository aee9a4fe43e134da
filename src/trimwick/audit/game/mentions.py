"""Finds the game's topics, habits and groups in a sentence."""

import re
from functools import cache
from typing import NamedTuple

from trimwick.audit.game.vocabulary import Habit, habits, phrases

_ALSO = {
    "stars": ("asterisk",),
    "bullets": ("dash", "hyphen"),
    "headings": ("hash", "header"),
    "arrows": ("blockquote",),
}
_EVERYDAY = {"Greetings", "Farewell", "Naturally", "Certainly", "Enjoy", "Onward", "Gladly"}


class Mentions(NamedTuple):
    """The topics, habits and groups that a text mentions."""

    topics: list[str]
    habits: list[Habit]
    groups: list[str]


def named_in(text: str) -> Mentions:
    """Returns what a text mentions, in any case, singular or plural. A format can be named by its symbol."""
    words = {_stem(each) for each in re.findall(r"[^\W\d_]+", text.casefold())}
    marks = set(re.findall(r"""(?:["'“‘`]|(?:with|in|uses?|:) (?:an? )?)([-#*>\[])(?!\w)""", text))
    topics, groups = (
        [each for each in phrases()[section] if _stem(each) in words] for section in ("topics", "groups")
    )
    named = [each for each, stems in _stems().items() if stems & words or each.spelt[0] in marks]
    # In "the greeting Behold", the first word only describes the second.
    meant = [each for each in named if each.name not in _EVERYDAY or each.name in text]
    return Mentions(topics, meant or named, groups)


@cache
def _stems() -> dict[Habit, set[str]]:
    every = (*habits(), *habits("manners"))
    return {
        each: {_stem(name) for name in (each.name.casefold(), *_ALSO.get(each.name, ()))} for each in every
    }


def _stem(word: str) -> str:
    return word.removesuffix("s").removesuffix("e")
