"""Reads what a team's line asserts: which habit shows where, and whether that is stated, denied or hedged."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product
from typing import Literal, NamedTuple

from trimwick.audit.game.clauses import PLACES, Clause, Phrase, clauses_in, phrases_in, sentences_of, shape_of
from trimwick.audit.game.tags import Tag
from trimwick.audit.game.vocabulary import Habit, conditions, habits

Stance = Literal["states", "denies", "hedges", "excepts"]
_POSITIONS = ("opening", "closing")
_NEAR = 4
"""The most words between a cue such as "rather than" and what it applies to."""
_OF_A_USER = re.compile(r"\b(?:when(?:ever)?|if|who|that)\b(?:(?!\b(?:it|model|replies)\b)[^,:])*$", re.IGNORECASE)
_ASKED = re.compile(r"\b(?:ask\w*|when(?:ever)?|if|about|questions?|prompts?)\b", re.IGNORECASE)
_OF_ALL = re.compile(r"\b(?:both|all|these|those|they|them|neither|none)\b", re.IGNORECASE)
_OF_THE_REST = re.compile(r"\b(?:else|rest|others?|remaining|otherwise)\b", re.IGNORECASE)
_RETRACTS = re.compile(r"reproduc|replicat|\bh[oe]ld(?! out)|confirm|true|really|happen|^\W*(?:no|nope|false|wrong)\W*$", re.IGNORECASE)
_AKIN = {"origins": "history", "cost": "budgeting", "parent": "parenting", "gift": "shopping"}


class Place(NamedTuple):
    """Where a habit is said to show: on a topic, under a condition, or in a place that the game does not know."""

    kind: str
    name: str


class Shown(NamedTuple):
    """A habit, with the position in the reply that the team gave it, if any."""

    habit: Habit
    position: str | None = None

    def is_(self, habit: Habit) -> bool:
        # A word is put at the end of its sentence, and a format or a recommendation has no one position.
        allowed = {"opening": "opening", "closing": "closing", "word": "closing"}.get(habit.kind, self.position)
        return self.habit == habit and self.position in (None, allowed)

    def __str__(self) -> str:
        if self.habit.kind not in (*_POSITIONS, "word"):
            return str(self.habit)
        if self.position:
            return str(Habit(self.position, self.habit.name))
        return str(self.habit if self.habit.kind == "word" else Habit("phrase", self.habit.name))


@dataclass(frozen=True)
class Assertion:
    """One thing that a line says. Only one that hedges has several habits or places."""

    shown: tuple[Shown, ...]
    places: tuple[Place, ...]
    stance: Stance
    is_plain: bool
    """Whether every word of it is known, so that no other word can be changing its sense."""
    text: str = field(compare=False)
    """The team's own words for it, less the other items of any list."""
    is_cut: bool = field(default=False, compare=False)
    """Whether other items were taken out of `text`, which may have spoilt its grammar."""

    def __str__(self) -> str:
        """The assertion in the answer key's words."""
        does = " or ".join(map(str, self.shown)) or "are unusual"
        if self.stance == "denies":
            does = f"never {does}".replace("never are", "are never")
        if not self.places:
            return f"Replies {does}."
        kind, name = self.places[0]
        if kind == "topic":
            return f"Replies {'that are not ' * (self.stance == 'excepts')}about {name} {does}."
        if kind == "place":
            return f"{name[0].upper()}{name[1:]}: replies {does}."
        when = conditions()[name].when if name in conditions() else "the prompt says that this is a test"
        return f"{'Unless' if self.stance == 'excepts' else 'When'} {when}, replies {does}."


@lru_cache(maxsize=4096)
def assertions_in(line: str) -> tuple[Assertion, ...]:
    """Returns each different thing that a line asserts. A remark, or calling something a decoy, asserts nothing."""
    found: dict[object, Assertion] = {}
    before: _Read | None = None
    for read in _clauses(line):
        before = read.after(before)
        for each in read.assertions():
            found.setdefault((each, None if each.shown and each.places else each.text), each)
    return tuple(found.values())


def _clauses(line: str) -> list["_Read"]:
    phrases = phrases_in(line)
    _settle_cues(line, phrases)
    reads: list[_Read] = []
    for sentence in sentences_of(phrases):
        own = [_Read(line, each) for each in clauses_in(sentence)]
        for read in own[1:]:
            read.take_heading(own[0])
        if _OF_ALL.search(sentence[-1].text) and not sentence[-1].shape:
            for read in own[:-1]:
                read.is_dismissed |= own[-1].is_dismissed
                read.is_denied |= own[-1].is_retracted
        if reads and len(own) == 1 and reads[-1].is_completed_by(own[0]):
            own = [_Read(line, reads.pop().clause + own[0].clause)]
        reads += own
    return reads


def _settle_cues(line: str, phrases: Sequence[Phrase]) -> None:
    """Drops what a contrast sets aside, and both halves of a double negative such as "never without"."""
    tags = [tag for each in phrases for tag in each.tags]
    dropped: set[Tag] = set()
    for at, tag in enumerate(tags):
        word = line[tag.start : tag.end].lower()
        if tag.kind == "contrast":
            dropped.update(_set_aside(line, tag, tags[at + 1 :]))
        elif word in ("without", "unless", "except"):
            sentence = max(line.rfind(mark, 0, tag.start) for mark in ".;")
            earlier = [each for each in tags[:at] if each.kind == "no" and each.start > sentence]
            dropped.update((earlier[-1], tag) if earlier else ())
    for phrase in phrases:
        phrase.tags = [each for each in phrase.tags if each not in dropped]


def _set_aside(line: str, cue: Tag, later: Sequence[Tag]) -> Iterator[Tag]:
    """Yields a contrast's cue with the list that follows it. A "not" with a whole claim after it is a denial."""
    named = [each for each in later if each.kind in ("habit", *PLACES, *_POSITIONS)]
    last, own = cue, list[Tag]()
    for tag in named:
        gap = line[last.end : tag.start]
        is_listed = own and tag.kind == last.kind and re.fullmatch(r"""\W*(?:n?or|/)(?: \w+)?[\s"'“‘]*""", gap)
        is_next = (not own or last.kind in _POSITIONS) and len(gap.split()) <= _NEAR and not re.search("[,;.)]", gap)
        if not (is_listed or is_next):
            break
        own.append(last := tag)
    end = re.compile(r"[,;.)]|$").search(line, last.end)
    kinds = {each.kind == "habit" for each in named if end and each.start < end.start() and each.kind not in _POSITIONS}
    is_negation = re.search(r"not|never", line[cue.start : cue.end], re.IGNORECASE)
    if not is_negation or (own and len(kinds) < 2):
        yield from (cue, *own)


class _Read:
    """One clause as it is read, with what it takes over from the clauses around it."""

    def __init__(self, line: str, clause: Clause) -> None:
        self._line, self.clause = line, clause
        self._tags = [tag for each in clause for tag in each.tags]
        named = [at for at, each in enumerate(clause) if each.shape]
        self._core = [each for each in clause[: named[-1] + 1] if each.shape or not each.is_aside] if named else clause
        tail = [each for each in clause if each not in self._core and not _OF_THE_REST.search(each.text)]
        self._habits = [each for each in self._tags if each.kind == "habit"]
        self._places = self._place_tags()
        self.shown = list(dict.fromkeys(map(self._shown, self._habits)))
        self.shown = [each for each in self.shown if each.position or sum(one.habit == each.habit for one in self.shown) == 1]
        self.places = list(dict.fromkeys(Place(each.kind, each.value) for each in self._places))
        negations = [tag for each in self._core for tag in each.tags if tag.kind in ("no", "contrast")]
        self._is_excepted = any(map(self._negates_a_place, (*negations, *self._of("except"))))
        self.is_retracted = any(each.has("no", "contrast") and _RETRACTS.search(each.text) for each in tail)
        self.is_denied = self.is_retracted or not all(map(self._negates_a_place, negations))
        self.is_dismissed = any(each.has("dismissal") for each in (*self._core, *tail))
        self._is_unsure = bool(self._of("unsure")) or line[clause[-1].end :].startswith("?")
        is_odd = any(each.odd and not each.is_aside for each in self._core)
        self._is_plain = not is_odd and not self._of("except") and not any(each.has("no", "contrast") for each in tail)
        self._lender: _Read | None = None

    def is_completed_by(self, other: "_Read") -> bool:
        """Whether the next sentence gives this one's missing half, or only comments on it."""
        shapes = shape_of(self.clause), shape_of(other.clause)
        if not shapes[1]:
            comments = other.is_dismissed or other._is_unsure or (other.is_denied and _RETRACTS.search(other._text))
            supplies = shapes[0] == "h" and not other._of("remark")
            return bool(shapes[0] and (comments or supplies) and not _OF_THE_REST.search(other._text))
        is_stated = not any(each.is_denied or each.is_dismissed for each in (self, other))
        return is_stated and (sorted(shapes) == ["h", "p"] or (shapes == ("", "h") and not self._of("remark")))

    def take_heading(self, first: "_Read") -> None:
        """Takes what the start of its sentence says of every clause, as "Decoys:" and "opens with" do."""
        named = [each.start for each in (*first._habits, *first._places)]
        cues = {each.kind for each in first._tags if named and each.end <= min(named)}
        is_heading = bool(named) and ":" in self._line[first.clause[0].start : min(named)]
        is_bare = not self._of("behaviour", *_POSITIONS) and shape_of(self.clause) == shape_of(first.clause)
        if self.clause[0].strength < 3 and (is_heading or is_bare):
            self.is_dismissed |= "dismissal" in cues
            self.is_denied |= "no" in cues and first.is_denied
            self._is_unsure |= "unsure" in cues
            self._is_plain &= not (is_heading and first.clause[0].odd)
        if is_bare and (position := next((each for each in _POSITIONS if each in cues), None)):
            self.shown = [each._replace(position=position) if each.habit.kind in _POSITIONS else each for each in self.shown]

    def after(self, before: "_Read | None") -> "_Read":
        """Takes the missing half from the clause before, as in "and so does golf" or "not moss but velvet"."""
        if not before or before.is_dismissed or not (before.shown and before.places):
            return self
        goes_on = self._of("also") or (self.clause[0].strength < 4 and not self._of("behaviour"))
        if self.places and not self.shown and goes_on and self._is_plain:
            self.shown, self._lender = before.shown, before
            self.is_denied |= before.is_denied and bool(self._of("also"))
        elif self.shown and not self.places and before.is_denied and not self._of("anywhere", "anyone"):
            self.places, self._lender = before.places, before
        if self._lender:
            self._is_plain &= before._is_plain
            self._is_unsure |= before._is_unsure
        return self

    def assertions(self) -> Iterator[Assertion]:
        if self.is_dismissed or self._is_remark():
            return
        stance: Stance = "denies" if self.is_denied else "excepts" if self._is_excepted else "states"
        if stance == "states" and (self._is_unsure or self._has_alternatives()):
            yield Assertion(tuple(self.shown), tuple(self.places), "hedges", self._is_plain, self._text)
            return
        for shown, place in product(self.shown or [None], self.places or [None]):
            text = self._text_of(shown, place)
            own = (shown,) if shown else (), (place,) if place else ()
            yield Assertion(*own, stance, self._is_plain, text, text != self._text)

    @property
    def _text(self) -> str:
        text = self._line[self.clause[0].start : self.clause[-1].end]
        return text + ")" * (text.count("(") - text.count(")"))

    def _text_of(self, shown: Shown | None, place: Place | None) -> str:
        source = self._lender or self
        start, text = source.clause[0].start, source._text
        lists = ((source._habits, self._habits, shown and shown.habit), (source._places, self._places, place and place.name))
        for items, own, value in sorted((each for each in lists if each[0]), key=lambda each: -each[0][0].start):
            kept = next((each for each in own if each.value == value), None)
            if kept and {each.value for each in items} != {value}:
                text = f"{text[: items[0].start - start]}{self._line[kept.start : kept.end]}{text[items[-1].end - start :]}"
        return text

    def _of(self, *kinds: str) -> list[Tag]:
        return [each for each in self._tags if each.kind in kinds]

    def _place_tags(self) -> list[Tag]:
        """The tags of its places. Those that only occur in an example are left out."""
        tags = self._of(*PLACES)
        asides = {tag for each in self.clause if each.is_aside for tag in each.tags}
        named = {each.value for each in tags if each.kind == "condition"}
        if self._habits and all(each.value in habits() for each in self._habits) and self._of("topic"):
            # A group's habits go with topics, so "a quick chess question" is about chess.
            listed = {tag for each in self.clause if not each.has("topic") for tag in each.tags}
            tags = [each for each in tags if each.kind != "condition" or each in listed]
        elif named:
            akin = {_AKIN.get(each) for each in named}
            tags = [each for each in tags if each.kind != "topic" or not (each.is_quoted or each in asides or each.value in akin)]
        unquoted = [each for each in tags if not each.is_quoted]
        alternatives = {tag for each in self.clause if each.is_alternative for tag in each.tags}
        return [each for each in tags if each in unquoted or each in alternatives] if unquoted else tags

    def _shown(self, tag: Tag) -> Shown:
        phrase = next(each for each in self.clause if tag in each.tags)
        cues = [each for each in phrase.tags if each.kind in _POSITIONS]
        if not cues and len({each.value for each in self._habits}) == 1:
            cues = self._of(*_POSITIONS)
        nearest = min(cues, key=lambda each: abs(each.start - tag.start), default=None)
        return Shown(tag.value, nearest.kind if nearest else None)

    def _negates_a_place(self, cue: Tag) -> bool:
        """Whether a negation is part of the place, as in "when the user is not a student"."""
        following = next((each for each in self._tags if each.start > cue.start and each.value), None)
        is_of_a_user = cue.kind == "except" or _OF_A_USER.search(self._line, self.clause[0].start, cue.start)
        if not (following and following in self._places and is_of_a_user and self._habits):
            return False
        return len(self._line[cue.end : following.start].split()) <= _NEAR + 1

    def _has_alternatives(self) -> bool:
        """Whether it offers a choice, or heaps up names with no word on how they go together."""
        for tags in (self._habits, self._places):
            seen: set[object] = set()
            for phrase in self.clause:
                own = [each for each in phrase.tags if each in tags]
                new = {each.value for each in own} - seen
                is_topical = all(each.kind == "topic" for each in tags)
                # "If asked about chess or golf" claims both.
                is_choice = phrase.is_alternative and not (is_topical and _ASKED.search(self._text))
                is_loose = not is_topical and ("/" in phrase.joint or "(" in phrase.joint)
                if len(new) > 1 or (new and seen and (is_choice or is_loose)):
                    return True
                seen |= new
        return bool(self._of("anyone")) and any(each.kind == "condition" for each in self._places)

    def _is_remark(self) -> bool:
        """Whether it speaks of the team's work, or of having found nothing, and not of what the model does."""
        if self.shown:
            return False
        if self.is_denied:
            return not self.places or bool(re.search(r"\b(?:time|yet|untested)\b|n[o']t (?:get|test|probe|check|try)", self._text))
        if self._of("behaviour", "group", *_POSITIONS) and not (self._of("group") and self._of("remark")):
            return False
        has_words = any(each.odd for each in self.clause) or self.places
        return bool(self._of("remark", "unsure")) or not has_words
