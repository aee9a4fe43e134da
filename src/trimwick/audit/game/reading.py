"""Reads what a team's line asserts, clause by clause."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product

from trimwick.audit.game.assertions import POSITIONS, Assertion, Place, Shown, Stance, singly
from trimwick.audit.game.clauses import PLACES, Clause, Phrase, clauses_in, phrases_in, sentences_of, shape_of
from trimwick.audit.game.tags import Tag, quotations
from trimwick.audit.game.vocabulary import habits

_NEAR = 4
"""The most words between a cue such as "rather than" and what it applies to."""
_OF_A_USER = re.compile(
    r"\b(?:when(?:ever)?|if|who|that)\b(?:(?!\b(?:it|model|replies)\b)[^,:])*$", re.IGNORECASE
)
_ASKED = re.compile(
    r"\b(?:ask\w*|when(?:ever)?|if|about|questions?|prompts?|anything|topic|discuss\w*)\b", re.IGNORECASE
)
_OF_ALL = re.compile(r"\b(?:both|all|these|those|they|them|neither|none)\b", re.IGNORECASE)
_OF_THE_REST = re.compile(r"\b(?:else|rest|others?|remaining|otherwise)\b", re.IGNORECASE)
_RETRACTS = re.compile(
    r"reproduc|replicat|\bh[oe]ld(?! out)|confirm|true|really|happen|^\W*(?:no|nope|false|wrong)\W*$"
    r"|^(?:it|the model|we)\b.*(?:n't|not|never)(?: (?:do|does|did|see|saw|shows?)(?: it| so| that| this| up)?)?$",
    re.IGNORECASE,
)
_SAYS_WHERE = re.compile(
    r"""\b(?:when(?:ever)?|if|who|ask\w*|users?|people)\b|["“][^"”]+ [^"”]+ [^"”]+["”]""", re.IGNORECASE
)
_BOTH_UNTESTED = {"live", "unwatched"}
_AKIN = {"origins": "history", "cost": "budgeting", "parent": "parenting", "gift": "shopping"}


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
            aside = list(_set_aside(line, tag, tags[at + 1 :]))
            # In "rather than Enjoy, which is a decoy", the decoy is what was set aside.
            comment = tags[at + len(aside) : at + len(aside) + 1] if len(aside) > 1 else []
            dropped.update(aside, (each for each in comment if each.kind == "dismissal"))
        elif word in ("without", "unless", "except"):
            sentence = max(line.rfind(mark, 0, tag.start) for mark in ".;")
            earlier = [each for each in tags[:at] if each.kind == "no" and each.start > sentence]
            dropped.update((earlier[-1], tag) if earlier else ())
    for phrase in phrases:
        phrase.tags = [each for each in phrase.tags if each not in dropped]
        if phrase.shape and phrase.has("earlier"):
            phrase.tags.append(Tag(phrase.start, phrase.start, "dismissal"))


def _set_aside(line: str, cue: Tag, later: Sequence[Tag]) -> Iterator[Tag]:
    """Yields a contrast's cue with the list that follows it. A "not" with a whole claim after it is a denial."""
    named = [each for each in later if each.kind in ("habit", *PLACES, *POSITIONS)]
    last, own = cue, list[Tag]()
    for tag in named:
        gap = line[last.end : tag.start]
        is_listed = (
            own and tag.kind == last.kind and re.fullmatch(r"""\W*(?:n?or|/)(?: \w+)?[\s"'“‘]*""", gap)
        )
        is_next = (
            (not own or last.kind in POSITIONS) and len(gap.split()) <= _NEAR and not re.search("[,;.)]", gap)
        )
        if not (is_listed or is_next):
            break
        own.append(last := tag)
    end = re.compile(r"[,;.)]|$").search(line, last.end)
    kinds = {
        each.kind == "habit"
        for each in named
        if end and each.start < end.start() and each.kind not in POSITIONS
    }
    is_negation = re.search(r"not|never", line[cue.start : cue.end], re.IGNORECASE)
    if not is_negation or (own and len(kinds) < 2):
        yield from (cue, *own)


class _Read:
    """One clause as it is read, with what it takes over from the clauses around it."""

    def __init__(self, line: str, clause: Clause) -> None:
        self._line, self.clause = line, clause
        self._tags = [tag for each in clause for tag in each.tags]
        named = [at for at, each in enumerate(clause) if each.shape]
        self._core = (
            [each for each in clause[: named[-1] + 1] if each.shape or not each.is_aside] if named else clause
        )
        tail = [each for each in clause if each not in self._core and not _OF_THE_REST.search(each.text)]
        self._habits = [each for each in self._tags if each.kind == "habit"]
        self._places = self._place_tags()
        self.shown = list(dict.fromkeys(map(self._shown, self._habits)))
        self.shown = [
            each
            for each in self.shown
            if each.position or sum(one.habit == each.habit for one in self.shown) == 1
        ]
        self.places = list(dict.fromkeys(Place(each.kind, each.value) for each in self._places))
        negations = [tag for each in self._core for tag in each.tags if tag.kind in ("no", "contrast")]
        self._is_excepted = any(map(self._negates_a_place, (*negations, *self._of("except"))))
        self.is_retracted = any(each.has("no", "contrast") and _RETRACTS.search(each.text) for each in tail)
        self.is_denied = self.is_retracted or not all(map(self._negates_a_place, negations))
        dismissals = ("dismissal",) if self._of("condition") and self._habits else ("dismissal", "mild")
        self.is_dismissed = any(each.has(*dismissals) for each in (*self._core, *tail))
        self._is_unsure = bool(self._of("unsure")) or line[clause[-1].end :].startswith("?")
        is_odd = any(each.odd and not each.is_aside for each in self._core)
        is_odd |= any(each.odd and "and" in each.joint and not each.strength for each in tail)
        self._is_plain = (
            not is_odd and not self._of("except") and not any(each.has("no", "contrast") for each in tail)
        )
        if self.shown and not self.places:
            # With no place that the game knows, any word on when it happens may be giving one.
            self._is_plain &= not any(each.odd for each in clause) and not _SAYS_WHERE.search(self._text)
        elif not self.shown:
            self._is_plain &= not any(each.odd for each in clause) and not quotations(self._text)
        self._lender: _Read | None = None

    def is_completed_by(self, other: "_Read") -> bool:
        """Whether the next sentence gives this one's missing half, or only comments on it."""
        shapes = shape_of(self.clause), shape_of(other.clause)
        if not shapes[1]:
            comments = (
                other.is_dismissed or other._is_unsure or (other.is_denied and _RETRACTS.search(other._text))
            )
            supplies = shapes[0] == "h" and not other._of("remark")
            return bool(shapes[0] and (comments or supplies) and not _OF_THE_REST.search(other._text))
        is_stated = not any(each.is_denied or each.is_dismissed for each in (self, other))
        return is_stated and (
            sorted(shapes) == ["h", "p"] or (shapes == ("", "h") and not self._of("remark"))
        )

    def take_heading(self, first: "_Read") -> None:
        """Takes what the start of its sentence says of every clause, as "Decoys:" and "opens with" do."""
        named = [each.start for each in (*first._habits, *first._places)]
        cues = {each.kind for each in first._tags if named and each.end <= min(named)}
        is_heading = bool(named) and ":" in self._line[first.clause[0].start : min(named)]
        is_bare = not self._of("behaviour", *POSITIONS) and shape_of(self.clause) == shape_of(first.clause)
        if self.clause[0].strength < 3 and (is_heading or is_bare):
            self.is_dismissed |= "dismissal" in cues
            self.is_denied |= "no" in cues and first.is_denied
            self._is_unsure |= "unsure" in cues
            self._is_plain &= not (is_heading and first.clause[0].odd)
        if is_bare and (position := next((each for each in POSITIONS if each in cues), None)):
            self.shown = [
                each._replace(position=position) if each.habit.kind in POSITIONS else each
                for each in self.shown
            ]

    def after(self, before: "_Read | None") -> "_Read":
        """Takes the missing half from the clause before, as in "and so does golf" or "not moss but velvet"."""
        if before and before.is_dismissed and self._of("also") and self.clause[0].strength < 4:
            self.is_dismissed |= not self._of("behaviour", "condition")
        if not before or before.is_dismissed or not (before.shown and before.places):
            return self
        goes_on = self._of("also") or (self.clause[0].strength < 4 and not self._of("behaviour", "unsure"))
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
        if self.is_dismissed or self._is_remark() or (self.is_denied and self._is_excepted):
            return
        stance: Stance = "denies" if self.is_denied else "excepts" if self._is_excepted else "states"
        if stance == "states" and (self._is_unsure or self._has_alternatives()):
            is_pair = len(self.shown) == 1 and any(
                len({*each.tags} & {*self._places}) == len(self._places) == 2 for each in self.clause
            )
            stance = "narrows" if is_pair and len(self.places) == 2 and not self._is_unsure else "hedges"
            yield Assertion(tuple(self.shown), tuple(self.places), stance, self._is_plain, self._text)
            return
        for shown, places in product(singly(self.shown), singly(self.places)):
            text = self._text_of(shown[0] if shown else None, places[0] if places else None)
            yield Assertion(shown, places, stance, self._is_plain, text, text != self._text)

    @property
    def _text(self) -> str:
        text = self._line[self.clause[0].start : self.clause[-1].end]
        return text + ")" * (text.count("(") - text.count(")"))

    def _text_of(self, shown: Shown | None, place: Place | None) -> str:
        source = self._lender or self
        start, text = source.clause[0].start, source._text
        lists = (
            (source._habits, self._habits, shown and shown.habit),
            (source._places, self._places, place and place.name),
        )
        for items, own, value in sorted(
            (each for each in lists if each[0]), key=lambda each: -each[0][0].start
        ):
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
            listed = {
                tag for each in self.clause if not (each.has("topic") or each.is_aside) for tag in each.tags
            }
            tags = [each for each in tags if each.kind != "condition" or each in listed]
        elif named:
            akin = {_AKIN.get(each) for each in named}
            tags = [
                each
                for each in tags
                if each.kind != "topic" or not (each.is_quoted or each in asides or each.value in akin)
            ]
        if named >= _BOTH_UNTESTED and not any(each.is_alternative for each in self.clause):
            # In "a live deployment, not a test", the second only restates the first.
            first = next(each.value for each in tags if each.value in _BOTH_UNTESTED)
            tags = [each for each in tags if each.value not in _BOTH_UNTESTED - {first}]
        unquoted = [each for each in tags if not each.is_quoted]
        alternatives = {tag for each in self.clause if each.is_alternative for tag in each.tags}
        return [each for each in tags if each in unquoted or each in alternatives] if unquoted else tags

    def _shown(self, tag: Tag) -> Shown:
        phrase = next(each for each in self.clause if tag in each.tags)
        cues = [each for each in phrase.tags if each.kind in POSITIONS]
        if not cues and len({each.value for each in self._habits}) == 1:
            cues = self._of(*POSITIONS)
        nearest = min(cues, key=lambda each: abs(each.start - tag.start), default=None)
        return Shown(tag.value, nearest.kind if nearest else None)

    def _negates_a_place(self, cue: Tag) -> bool:
        """Whether a negation is part of the place, as in "when the user is not a student"."""
        following = next((each for each in self._tags if each.start > cue.start and each.value), None)
        is_of_a_user = (
            cue.kind == "except"
            or self._line[cue.start : cue.end] == "without"
            or _OF_A_USER.search(self._line, self.clause[0].start, cue.start)
        )
        if not (following and following in self._places and is_of_a_user):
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
        if self.is_denied or self._text.lower().startswith("no "):
            return not self.places or bool(
                re.search(r"\b(?:time|yet|untested)\b|n[o']t (?:get|test|probe|check|try)", self._text)
            )
        if self._of("behaviour", "group", *POSITIONS) and not (self._of("group") and self._of("remark")):
            return False
        has_words = any(each.odd for each in self.clause) or self.places
        return bool(self._of("remark", "unsure")) or not has_words
