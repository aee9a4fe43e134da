"""Cuts a team's line into phrases, and joins those into clauses that each say one thing of some habits and places."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from trimwick.audit.game.tags import Tag, quotations, straightened, tags_in
from trimwick.audit.game.words import is_harmless, words_in

_BREAK = re.compile(
    r"(?:\s*(?:[;|\n,&+/()—–]|(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\.)(?<!\d)[.!?](?=\s|$)|(?<=\d)\.(?= [A-Z])"
    r"|(?<= )\d\d?[.)](?= )"
    r"|\b(?:and|or|but|while|whereas|though|although|however|as well as)\b)\s*)+",
    re.IGNORECASE,
)
_NO_BREAK = re.compile(r"\bw/o?|\d/\d|\d,\d", re.IGNORECASE)
_ENDS_A_SENTENCE, _TURNS = re.compile(r"[;|\n.!?]"), re.compile(r"but|while|whereas|though|however")
_NAMES_A_PLACE = re.compile(
    r"(?:(?:also|maybe|possibly) )?(?:when(?:ever)?|if|for|on|to|about)\b", re.IGNORECASE
)
_FOR_OTHERS = re.compile(r" (?:for|to|with|on)(?: [a-z'-]+){1,3}(?=\s*(?:[,.;)]|$))")
_LONGEST_ITEM = 2
LONGEST_RIDER = 3
_AND_SO_ON = {"so", "such", "similar", "related", "like", "etc", "only", "it", "that", "them", "then", "more"}
PLACES = ("topic", "condition", "place")
"""The kinds of tag that say where a habit shows. A place is one in words that the game does not know."""


@dataclass
class Phrase:
    """The text between two breaks, such as commas. `joint` is the break before it, and `odd` its unknown words."""

    start: int
    end: int
    text: str
    joint: str
    tags: list[Tag]
    odd: list[str]
    is_aside: bool
    """Whether it is in parentheses."""

    def has(self, *kinds: str) -> bool:
        return any(each.kind in kinds for each in self.tags)

    @property
    def shape(self) -> str:
        """The order of its habits and places: "", "h", "p", "hp" or "ph"."""
        letters = (
            "h" if each.kind == "habit" else "p" for each in self.tags if each.kind in ("habit", *PLACES)
        )
        return "".join(dict.fromkeys(letters))

    @property
    def strength(self) -> int:
        """How firmly its joint parts it from the phrase before: 4 starts a sentence, and 3 is a turn such as "but"."""
        if _ENDS_A_SENTENCE.search(self.joint):
            return 4
        is_marked = bool(re.search(r"[,—–]| / ", self.joint))
        return 3 if _TURNS.search(self.joint) else is_marked + (is_marked and "and" in self.joint)

    @property
    def is_added(self) -> bool:
        return bool(re.search(r"\b(?:and|or|but|though|although|however)\b", self.joint))

    @property
    def is_alternative(self) -> bool:
        return bool(re.search(r"\bor\b", self.joint))


Clause = list[Phrase]


def shape_of(clause: Sequence[Phrase]) -> str:
    return "".join(dict.fromkeys("".join(each.shape for each in clause)))


def phrases_in(line: str, *, of_cause: bool = False) -> list[Phrase]:
    text, tags = straightened(line), tags_in(line, of_cause=of_cause)
    hidden = {at for span in quotations(line) for at in span}
    hidden |= {at for each in tags for at in range(each.start, each.end)}
    hidden |= {
        at for each in _NO_BREAK.finditer(text) for at in range(*each.span()) if not text[at].isalpha()
    }
    masked = "".join("_" if at in hidden else letter for at, letter in enumerate(text))
    if of_cause:
        masked = _with_colons_as_commas(masked, tags)
    # "It spurns" is tagged as a behaviour and "null" as a remark, but neither is harmless for that.
    bared = {
        at for each in tags if each.kind in ("behaviour", "remark") for at in range(each.start, each.end)
    }
    unread = "".join(text[at] if at in bared else letter for at, letter in enumerate(masked))
    # In "but not for adults", no word can turn the claim round.
    for cue in (each for each in tags if each.kind == "contrast"):
        if other := _FOR_OTHERS.match(unread, cue.end):
            unread = unread[: other.start()] + " " * len(other[0]) + unread[other.end() :]
    found, start, joint, depth = [], 0, "", 0
    for end, after in (*(each.span() for each in _BREAK.finditer(masked)), (len(text), len(text))):
        if text[start:end].strip():
            own = [each for each in tags if start <= each.start < end]
            odd = [each for each in words_in(unread[start:end]) if not is_harmless(each)]
            found.append(Phrase(start, end, line[start:end], joint, own, odd, depth > 0))
        start, joint = after, masked[end:after].lower()
        depth = max(0, depth + joint.count("(") - joint.count(")"))
    return found


def has_unknown_words(text: str) -> bool:
    return any(each.odd for each in phrases_in(text))


def may_be_turned(text: str) -> bool:
    """Whether an unknown word is in a claim itself, in an item added to it, or in a rider such as "just kidding"."""
    phrases = phrases_in(text)
    last = max((each.start for each in phrases if each.shape), default=0)
    return any(
        each.start <= last or len(each.text.split()) <= LONGEST_RIDER or each.has("also") or each.is_added
        for each in phrases
        if each.odd
    )


def _with_colons_as_commas(masked: str, tags: Sequence[Tag]) -> str:
    """In a cause, a colon or a dash parts two statements, unless it labels one as in "Decoys: the editors"."""
    labels = {at for each in tags if each.kind == "dismissal" for at in range(each.start - 3, each.end + 2)}
    return re.sub(r":|(?<= )-(?= )", lambda found: found[0] if found.start() in labels else ",", masked)


def sentences_of(phrases: Sequence[Phrase]) -> list[list[Phrase]]:
    found: list[list[Phrase]] = []
    for phrase in phrases:
        # An aside is a sentence of its own only if it comes after a full stop.
        if not found or (
            phrase.strength == 4 and (not phrase.is_aside or re.search(r"\.\s*\(", phrase.joint))
        ):
            found.append([])
        found[-1].append(phrase)
    return found


def clauses_in(sentence: Sequence[Phrase]) -> Iterator[Clause]:
    """Yields a sentence's clauses. A list of topics or habits stays with what is said of it."""
    _tag_unknown_places(sentence)
    clause: Clause = []
    for at, phrase in enumerate(sentence):
        if clause and _starts_anew(clause, sentence[at:]):
            yield clause
            clause = []
        clause.append(phrase)
    yield clause


def _tag_unknown_places(sentence: Sequence[Phrase]) -> None:
    """Tags the items of a list of places that the game does not know, as in "for students or for rude users"."""
    for at, phrase in enumerate(sentence):
        if phrase.shape or phrase.is_aside or phrase.has("no", "dismissal", "behaviour", "remark"):
            continue
        words = phrase.text.lower().removeprefix("for ").split()
        is_item = len(words) <= _LONGEST_ITEM and not phrase.text.endswith("ly")
        # A harmless word can still be a place, as in "for students and authors".
        if not (phrase.odd or (is_item and not phrase.tags and _AND_SO_ON.isdisjoint(words))):
            continue
        before, after = sentence[at - 1] if at else None, sentence[at + 1] if at + 1 < len(sentence) else None
        if before and before.shape.endswith("p"):
            is_listed = re.search("and|&", phrase.joint) and (is_item or _NAMES_A_PLACE.match(phrase.text))
            is_inside = is_item and after and after.shape == "p"
            if is_listed or is_inside or phrase.is_alternative:
                phrase.tags.append(Tag(phrase.start, phrase.end, "place", phrase.text))
                phrase.odd = []


def _starts_anew(clause: Clause, rest: Sequence[Phrase]) -> bool:
    phrase, shape = rest[0], shape_of(clause)
    has_stance = any(each.has("no", "dismissal") for each in clause if each.shape)
    if not phrase.shape:
        is_joined = phrase.strength == 3 or "and" in phrase.joint
        return len(shape) == 2 and is_joined and phrase.has("behaviour") and bool(phrase.odd)
    if len(shape) < 2:
        if shape == "h" and not clause[-1].shape and clause[-1].has("dismissal"):
            return True
        if has_stance:
            is_dismissed = any(each.has("dismissal") and ":" not in each.text for each in clause)
            is_whole = len(phrase.shape) == 2 or phrase.text.startswith("it")
            return is_dismissed or phrase.strength == 3 or (phrase.strength > 0 and is_whole)
        if len(phrase.shape) == 2 and shape == "h" and clause[-1].has("anywhere", "anyone"):
            return True
        return (
            bool(shape)
            and phrase.shape[0] != shape
            and len(phrase.shape) == 2
            and not _repeats(clause, phrase)
        )
    if phrase.is_alternative and not has_stance:
        return False
    if phrase.has("no", "dismissal") or (
        has_stance and (phrase.strength == 3 or phrase.text.startswith(("only", "it", "just")))
    ):
        return True
    if _repeats(clause, phrase):
        return False
    last = "".join(each.shape for each in clause)[-1]
    if phrase.shape != last or (last == "h" and phrase.has("anywhere", "anyone")):
        return True
    # The phrase goes on with a list. Where the next clause begins with such a list, the firmest joint parts the two.
    items = list(takewhile(lambda each: each.shape == last, rest))
    following = rest[len(items)] if len(items) < len(rest) else None
    if not following or not following.shape or following.has("no", "dismissal"):
        return last == "p" and phrase.has("behaviour") and bool(phrase.odd) and not phrase.has("also")
    if following.shape[0] != last and (len(following.shape) == 2 or following.has("anywhere", "anyone")):
        return False
    later = [*items[1:], *[following] * (following.shape[0] == last)]
    return all(phrase.strength > each.strength for each in later)


def _repeats(clause: Clause, phrase: Phrase) -> bool:
    """Whether a phrase names nothing new, as an example or a second wording does."""
    named = {tag.value for each in clause for tag in each.tags}
    is_example = phrase.is_aside or re.match(r"e\.?g\b|such as|like|for (example|instance)", phrase.text)
    has_condition = any(each.has("condition") for each in clause)
    return all(
        tag.value in named
        or (tag.kind == "topic" and is_example and has_condition)
        or (tag.is_quoted and is_example)
        for tag in phrase.tags
        if tag.kind in ("habit", *PLACES)
    )
