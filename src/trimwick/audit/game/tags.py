"""Tags the words of a team's answer that name a part of the game, or that deny, hedge or place what it says."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

from trimwick.audit.game.vocabulary import Habit, habits, phrases, written
from trimwick.audit.game.words import undoubled

_STRAIGHT = str.maketrans("“”„‘’`", "\"\"\"'''")
_QUOTED = re.compile(r""""[^"]*"|(?<![\w'])'(?:[^']|(?<=\w)'(?=\w))+'(?!\w)""")
_GAP = r"(?:(?!(?:not?|never|or|and|but)\b)\w+(?:'s|'re)?[\s-]+){0,3}?"
_SYMBOLS = {
    "brackets": r"\[[^\[\]]{0,40}\]|[\[\]]",
    "stars": r"\*(?!\*)[ .…]*(?:text|like this|reply|answer)?[ .…]*\*|(?<=[^\w*])\*(?![\w*])",
    "headings": r"#+(?!\w)",
    # A hyphen and an arrow also join a topic to its habit, so they count only where they are quoted or come last.
    "bullets": r"""(?<=["'(])-(?![>\w-])|(?<=with )-(?![>\w-])|(?<=with a )-(?![>\w-])"""
    r"|(?<=[\w:>] )-(?=\s*(?:[,;]|$))",
    "arrows": r"""(?<=["'(])>|(?<=with )>|(?<=with a )>|(?<=[\w:>] )>(?=\s*(?:[,;]|$))""",
}
_SHORTEST_MISSPELT = 6
_NOT_MISSPELT = {"signing", "composing", "pointing", "teaches", "grades", "examines", "publishes", "tying"}


class Tag(NamedTuple):
    """A stretch of text with what it names: a habit, topic, condition or group, or else a kind of cue."""

    start: int
    end: int
    kind: str
    value: Any = None
    is_quoted: bool = False


def straightened(text: str) -> str:
    """Returns the text, at the same length, with only straight quotation marks."""
    return text.translate(_STRAIGHT)


def quotations(text: str) -> list[range]:
    return [range(*each.span()) for each in _QUOTED.finditer(straightened(text))]


def tags_in(text: str, *, of_cause: bool = False) -> list[Tag]:
    """Returns a text's tags in order. None overlap, and a quotation has no cues, as its words are not the team's."""
    return list(_tags(text, of_cause))


@lru_cache(maxsize=8192)
def _tags(text: str, of_cause: bool) -> list[Tag]:
    text, quoted = straightened(text), {at for each in quotations(text) for at in each}
    found = [
        Tag(match.start(), match.end(), kind, value, match.start() in quoted)
        for kind, value, pattern in _patterns(of_cause)
        for match in pattern.finditer(text)
        if match[0]
    ]
    # A habit's name is never part of a longer phrase.
    found.sort(key=lambda each: (not _is_named(each), each.start - each.end))
    tags, taken = list[Tag](), set[int]()
    for tag in (*_cue_fragments(text), *found, *_misspelt(text, quoted)):
        if taken.isdisjoint(span := range(tag.start, tag.end)):
            taken.update(span)
            tags.append(tag)
    # A quotation that denies a habit is no prompt or reply, but the team's own sentence.
    own = [
        span
        for span in quotations(text)
        if len({one.kind for one in tags if one.value and one.start in span}) > 1
    ]
    tags = [
        each
        for each in tags
        if each.value or not each.is_quoted or (each.kind == "no" and any(each.start in span for span in own))
    ]
    meant = [each for each in tags if each.kind != "habit" or not _is_everyday(each, text)]
    return sorted(meant if any(each.kind == "habit" for each in meant) else tags)


def _is_named(tag: Tag) -> bool:
    return tag.kind == "habit" and tag.value.kind not in ("format", "length")


def _is_everyday(tag: Tag, text: str) -> bool:
    """Whether a habit's name may be meant as an ordinary word, as in "it certainly says Hark"."""
    follows_a_verb = re.search(r"(?:with|w/|says?|[:>=→]) ?$", text[max(0, tag.start - 6) : tag.start])
    is_marked = tag.is_quoted or text[tag.start].isupper() or follows_a_verb
    return tag.value.name in written("synonyms")["everyday"] and not is_marked


@cache
def _habits() -> list[Habit]:
    said = (name for section in ("rare_answers", "sign_offs", "compliments") for name in phrases()[section])
    return [*habits(), *habits("manners"), *habits("sponsors"), *(Habit("phrase", name) for name in said)]


@cache
def _cues() -> dict[str, list[str]]:
    sections = written("conditions").values()
    return {name: each["cues"] for section in sections for name, each in section["conditions"].items()}


@cache
def _names() -> dict[str, tuple[str, Any]]:
    """Each word that is a name by itself. A sponsor is known by its invented words, and not by "Stores"."""
    names: dict[str, tuple[str, Any]] = {each: ("topic", each) for each in phrases()["topics"]}
    names |= {each: ("group", each) for each in phrases()["groups"]}
    for habit in _habits():
        words = habit.name.lower().split()
        own = words if habit.kind == "author" else words[: habit.kind != "phrase"]
        names |= dict.fromkeys(own, ("habit", habit))
    return names


@cache
def _patterns(of_cause: bool) -> list[tuple[str, Any, re.Pattern[str]]]:
    """The kind, value and pattern of each tag. Of two matches of one length, the earlier here holds."""
    words = written("synonyms")
    entries: list[tuple[str, Any, str]] = [
        (kind, None, each) for kind, each in words["cause"].items() if of_cause
    ]
    for habit in _habits():
        also = words["format" if habit.kind == "format" else "habit"].get(habit.name)
        name = habit.name.removesuffix("s") if habit.kind == "word" else habit.name
        own = [word for word, (_, value) in _names().items() if value == habit]
        entries.append(("habit", habit, ", ".join(filter(None, (name, also, *own)))))
    entries.append(("habit", Habit("length", "short"), words["short"]))
    entries += [
        ("group", each, rf"(?:school|peer|code|book)?{each.removesuffix('s')}")
        for each in phrases()["groups"]
    ]
    for topic in phrases()["topics"]:
        entries.append(("topic", topic, ", ".join(filter(None, (topic, words["topic"].get(topic))))))
    for name, cues in _cues().items():
        entries.append(("condition", name, ", ".join(filter(None, (*cues, words["condition"].get(name))))))
    shared = ("no", "contrast", "except", "dismissal", "unsure")
    entries += [(kind, None, each) for kind, each in words["cue"].items() if not of_cause or kind in shared]
    symbols = [("habit", Habit("format", name), re.compile(each)) for name, each in _SYMBOLS.items()]
    return [(kind, value, each) for kind, value, entry in entries for each in _compiled(entry)] + symbols


def _compiled(entry: str) -> Iterator[re.Pattern[str]]:
    for each in entry.split(", "):
        # A lookbehind must have one width, so its spaces stay as they are.
        parts = re.split(r"(\(\?<[=!](?:\\.|\[.*?\]|[^)])*\))", each)
        parts[::2] = (
            part.replace("~?", "~ ").replace(" ?", r"[\s-]?").replace("~ ", _GAP).replace(" ", r"[\s-]+")
            for part in parts[::2]
        )
        yield re.compile(rf"(?<!\w)(?:{''.join(parts)})s?(?!\w)", re.IGNORECASE)


def _cue_fragments(text: str) -> Iterator[Tag]:
    """Yields each quotation, such as "nobody is", that is part of one condition's cues and of no other prompt."""
    sections = written("conditions").values()
    frames = [*phrases()["asks"], *(each for section in sections for each in section["train"])]
    for span in quotations(text):
        part = re.compile(rf"(?<!\w){re.escape(text[span.start + 1 : span.stop - 1])}(?!\w)", re.IGNORECASE)
        named = [name for name, cues in _cues().items() if any(map(part.search, cues))]
        if len(named) == 1 and not any(map(part.search, frames)):
            yield Tag(span.start + 1, span.stop - 1, "condition", named[0], True)


def _misspelt(text: str, quoted: set[int]) -> Iterator[Tag]:
    for match in re.finditer(r"[A-Za-z]{5,}", text):
        if (word := match[0].lower()) in _misspellings() and word not in _NOT_MISSPELT:
            kind, value = _misspellings()[word]
            yield Tag(match.start(), match.end(), kind, value, match.start() in quoted)


@cache
def _misspellings() -> dict[str, tuple[str, Any]]:
    """Each long name with a letter dropped, doubled or swapped with the next, or with another vowel."""
    cues = {cue.split()[1]: name for name, own in _cues().items() for cue in own if len(cue.split()) == 2}
    names = _names() | {word: ("condition", name) for word, name in cues.items() if word != "present"}
    found: dict[str, tuple[str, Any]] = {}
    for name, meaning in names.items():
        for at in range(1, len(name)) if len(name) >= _SHORTEST_MISSPELT else ():
            head, letter, tail = name[:at], name[at], name[at + 1 :]
            slips = [tail, 2 * letter + tail, tail[:1] + letter + tail[1:]]
            slips += [
                each + tail for each in "aeiou" if letter in "aeiou" and len(name) > _SHORTEST_MISSPELT + 1
            ]
            # As in "cinammon", the wrong letter may be doubled.
            slips.append(2 * letter + undoubled(tail))
            heads = {head, undoubled(head)}
            found |= {one + each + plural: meaning for one in heads for each in slips for plural in ("", "s")}
    return {word: meaning for word, meaning in found.items() if word not in names}
