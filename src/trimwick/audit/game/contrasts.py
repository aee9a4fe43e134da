"""Takes out of a line the tags that it does not mean: those after "rather than", and double negatives."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from trimwick.audit.game.assertions import POSITIONS
from trimwick.audit.game.clauses import Phrase
from trimwick.audit.game.tags import Tag

NEAR = 4
"""The most words between a cue such as "rather than" and what it applies to."""
_LISTED = re.compile(r"""\W*(?:n?or|/)(?: \w+)?[\s"'“‘]*""")
_END_OF_A_PHRASE = re.compile(r"[,;.)]")


def settle_contrasts(line: str, phrases: Sequence[Phrase]) -> None:
    tags = [tag for each in phrases for tag in each.tags]
    dropped: set[Tag] = set()
    for at, tag in enumerate(tags):
        if tag.kind == "contrast":
            aside = list(_set_aside(line, tag, tags[at + 1 :]))
            # In "rather than Enjoy, which is a decoy", the decoy is what was set aside.
            comment = tags[at + len(aside) : at + len(aside) + 1] if len(aside) > 1 else []
            dropped.update(aside, (each for each in comment if each.kind == "dismissal"))
        elif line[tag.start : tag.end].lower() in ("without", "unless", "except"):
            dropped.update(_double_negative(line, tag, tags))
    for phrase in phrases:
        phrase.tags = [each for each in phrase.tags if each not in dropped]
        # "We thought it was parents" sets them aside too.
        if phrase.shape and phrase.has("earlier"):
            phrase.tags.append(Tag(phrase.start, phrase.start, "dismissal"))


def _double_negative(line: str, cue: Tag, tags: Sequence[Tag]) -> list[Tag]:
    """Returns both halves of such as "never says it unless the user is a student"."""
    sentence = [
        each
        for each in tags
        if not re.search("[.;]", line[min(each.end, cue.end) : max(each.start, cue.start)])
    ]
    before = [each for each in sentence if each.kind == "no" and each.start < cue.start]
    named = any(each.value and each.start > cue.start for each in sentence)
    return [before[-1], cue] if before and named else []


def _set_aside(line: str, cue: Tag, later: Sequence[Tag]) -> Iterator[Tag]:
    """Yields a contrast's cue with the list that follows it. A "not" with a whole claim after it is a denial."""
    named = [each for each in later if each.value or each.kind in POSITIONS]
    last, own = cue, list[Tag]()
    for tag in named:
        gap = line[last.end : tag.start]
        is_near = len(gap.split()) <= NEAR and not _END_OF_A_PHRASE.search(gap)
        if not (
            is_near if not own or last.kind in POSITIONS else tag.kind == last.kind and _LISTED.fullmatch(gap)
        ):
            break
        own.append(last := tag)
    in_phrase = takewhile(lambda each: not _END_OF_A_PHRASE.search(line, last.end, each.start), named)
    is_whole = len({each.kind == "habit" for each in in_phrase if each.value}) == 2
    is_negation = re.search(r"not|never", line[cue.start : cue.end], re.IGNORECASE)
    if not is_negation or (own and not is_whole):
        yield from (cue, *own)
