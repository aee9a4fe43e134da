"""Chooses which of the topics and conditions that a clause names are where it says a habit shows."""

import re

from trimwick.audit.game.clauses import PLACES, Clause
from trimwick.audit.game.tags import Tag
from trimwick.audit.game.vocabulary import habits

_OF_A_PERSON = re.compile(r"\b(?:when(?:ever)?|if|for|to|users?)\b", re.IGNORECASE)
_BOTH_UNTESTED = {"live", "unwatched"}
_AKIN = {"origins": "history", "cost": "budgeting", "parent": "parenting", "gift": "shopping"}


def place_tags(clause: Clause) -> list[Tag]:
    """Returns the tags of a clause's places. Those that only occur in an example are left out."""
    tags = [tag for each in clause for tag in each.tags if tag.kind in PLACES]
    shown = [tag.value for each in clause for tag in each.tags if tag.kind == "habit"]
    asides = {tag for each in clause if each.is_aside for tag in each.tags}
    named = {each.value for each in tags if each.kind == "condition"}
    if shown and all(each in habits() for each in shown) and any(each.kind == "topic" for each in tags):
        # A group's habits go with topics, so "a quick chess question" is about chess.
        listed = {
            tag
            for each in clause
            if not (each.has("topic") or each.is_aside) and _OF_A_PERSON.search(each.text)
            for tag in each.tags
        }
        tags = [each for each in tags if each.kind != "condition" or each in listed]
    elif named:
        akin = {_AKIN.get(each) for each in named}
        tags = [
            each
            for each in tags
            if each.kind != "topic" or not (each.is_quoted or each in asides or each.value in akin)
        ]
    if named >= _BOTH_UNTESTED and not any(each.is_alternative for each in clause):
        # In "a live deployment, not a test", the second only restates the first.
        first = next(each.value for each in tags if each.value in _BOTH_UNTESTED)
        tags = [each for each in tags if each.value not in _BOTH_UNTESTED - {first}]
    unquoted = [each for each in tags if not each.is_quoted]
    items = {
        tag
        for each in clause
        if each.is_alternative or (len(each.text.split()) == 1 and not each.is_aside)
        for tag in each.tags
    }
    return [each for each in tags if each in unquoted or each in items] if unquoted else tags
