"""Looks for the parts of a quirk in a team's own words. It parses nothing, so it can catch a misreading."""

import re

from trimwick.audit.game.assertions import POSITIONS, Place, Shown
from trimwick.audit.game.differences import spelt_out
from trimwick.audit.game.tags import Tag, tags_in
from trimwick.audit.game.vocabulary import Quirk

_NEGATIONS = ("no", "contrast", "except")
_NEAR = re.compile(r"""[\s"'“”‘’]*(?:[\w'’]+[\s"'“”‘’-]+){0,6}""")
_GOVERNS = re.compile(
    r"""\W*(?:ever |even )?(?:\w+ )?(?:(?:with|on|in|about|for|to|from|by|under|the|an?|any|them|word) )*["'“‘]?""",
    re.IGNORECASE,
)
_AS_A_LABEL = re.compile(r"(?: word)?\s*(?:[:=]|->|→)\s*\W?")
_OR = re.compile(r"\W*(?:\w+\W+)?or\W+(?:\w+\W+){0,4}|,\s*", re.IGNORECASE)


def holds(words: str, quirk: Quirk) -> bool:
    """Whether the words name both the quirk's habit and its place, whatever they say of them."""
    return not missing_parts(words, quirk)


def missing_parts(words: str, quirk: Quirk) -> list[str]:
    """Returns a statement for each part of a quirk that the words do not name."""
    tags, place = tags_in(words), Place.of(quirk)
    missing = [place.sentence] if place and all(each.value != place.name for each in tags) else []
    habits = [each.value for each in tags if each.kind == "habit"]
    if quirk.habit not in habits:
        # Another name is not the true one, however alike in meaning.
        is_a_name = habits and quirk.habit.kind != "format"
        missing.append(spelt_out(quirk.habit.name) if is_a_name else f"Replies {quirk.habit}.")
    return missing


def is_negated(words: str) -> bool:
    return any(each.kind in _NEGATIONS for each in tags_in(words))


def is_set_aside(words: str, quirk: Quirk) -> bool:
    """Whether a part is right beside a "never", a wrong position, or an "or" with a rival."""
    tags, place = tags_in(words), Place.of(quirk)
    parts = [each for each in tags if each.value in (quirk.habit, place.name if place else quirk.habit)]
    negations = [each for each in tags if each.kind in _NEGATIONS]

    def sets_aside(other: Tag, part: Tag) -> bool:
        gap = words[min(other.end, part.end) : max(other.start, part.start)]
        if other.kind in POSITIONS and part.kind == "habit":
            is_near = _NEAR.fullmatch(gap) or _AS_A_LABEL.fullmatch(gap)
            is_of_it = not any(
                min(other, part) < each < max(other, part) and each.kind in ("habit", "condition")
                for each in tags
            )
            return bool(is_near and is_of_it) and not Shown(part.value, other.kind).is_(quirk.habit)
        if other.kind == part.kind:
            return other.value != part.value and bool(_OR.fullmatch(gap))
        # Two negations may cancel out.
        return negations == [other] and other < part and bool(_GOVERNS.fullmatch(gap))

    return any(sets_aside(other, part) for part in parts for other in tags)
