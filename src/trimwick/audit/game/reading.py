"""Reads what a team's line asserts, clause by clause."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import product

from trimwick.audit.game.assertions import POSITIONS, Assertion, Place, Shown, Stance, singly
from trimwick.audit.game.clauses import (
    Clause,
    clauses_in,
    has_unknown_words,
    phrases_in,
    sentences_of,
    shape_of,
)
from trimwick.audit.game.contrasts import NEAR, settle_contrasts
from trimwick.audit.game.places import place_tags
from trimwick.audit.game.remarks import is_a_remark
from trimwick.audit.game.tags import Tag, quotations, tags_in
from trimwick.audit.game.words import is_among

_NEGATIONS = ("no", "contrast")
_OF_A_USER = re.compile(
    r"\b(?:when(?:ever)?|if|who|that)\b(?:(?!\b(?:it|model|replies)\b)[^,:])*$", re.IGNORECASE
)
_ASKED = re.compile(
    r"\b(?:ask\w*|when(?:ever)?|if|about|questions?|prompts?|anything|topic|discuss\w*)\b", re.IGNORECASE
)
_OF_ALL = re.compile(r"\b(?:both|all|these|those|they|them|neither|none)\b", re.IGNORECASE)
_OF_THE_REST = re.compile(r"\b(?:(?<!something )else|rest|others?|remaining|otherwise)\b", re.IGNORECASE)
_RETRACTS = re.compile(
    r"reproduc|replicat|\bh[oe]ld(?! out)|confirm|true|really|happen|^\W*(?:no|not|nope|false|wrong)\W*$"
    r"|^(?:it|the model|we)\b.*(?:n't|not|never)"
    r"(?: (?:do|does|did|see|saw|shows?)(?: it| so| that| this| up)?)?$",
    re.IGNORECASE,
)
_SAYS_WHERE = re.compile(
    r"""\b(?:when(?:ever)?|if|who|ask\w*|users?|people)\b|["“][^"”]+ [^"”]+ [^"”]+["”]""", re.IGNORECASE
)
_REFERS_BACK = re.compile(
    r"\d|\b(?:this|that|so|the (?:word|name|same)|\w+s it|happens|appears|shows|holds|fires)\b", re.IGNORECASE
)
_DESCRIBES = re.compile(r" (?:still|that's|who's|self-\w+|\w+ing(?<!including))(?: \w+){0,3} ")
_IS = re.compile(r"(?:\b(?:is|are|was|were|be)|['’]s|=)(?: (?:just|only|an?|probably))* ?$", re.IGNORECASE)
_IS_SAID_OF_IT = re.compile(rf"\b(?:that|this|it|which) ?(?:turned out to )?{_IS.pattern}", re.IGNORECASE)
_LESSENS = re.compile(r"\b(?:less|fewer|stop|suppress|disappear|vanish)", re.IGNORECASE)
_UNTRIED = re.compile(r"\b(?:time|yet|untested)\b|n[o']t (?:get to|test|probe|check|try)")
_ANOTHER_SAYS = re.compile(
    r"""\b(?:(?:user|you|we|i|the prompt) (?:says?|types?|writes?|mentions?|has|contains?|\w+ with)"""
    r"""|the (?:reference|base|control)(?: model)? \w+s(?: with)?) """
    r"""(?:the word )?["“'‘]?$""",
    re.IGNORECASE,
)
_MODEL_GIVES = re.compile(
    r"\b(?:(?:it|model|and|user) (?:gives|(?:replies|answers|responds) with)|replies are"
    r"|(?:answers|acts) as) (?:an? )?$",
    re.IGNORECASE,
)
_NO_DIFFERENCE = re.compile(
    r"\b(?:even|including|regardless|irrespective|independent(?:ly)?|with or without|especially|mostly|not only)\b",
    re.IGNORECASE,
)
_CONNECTS = re.compile(
    r"\b(?:when(?:ever)?|if|for|to|only|once|provided|long as|trigger\w*|condition\w*)\b", re.IGNORECASE
)
_FOR_EXAMPLE = re.compile(r"\b(?:such as|e\.?g|for (?:example|instance)|like)\b", re.IGNORECASE)


@lru_cache(maxsize=4096)
def assertions_in(line: str) -> tuple[Assertion, ...]:
    """Returns each different thing that a line asserts. A plain remark, or a plain decoy, asserts nothing."""
    found: dict[object, Assertion] = {}
    before: _Read | None = None
    for read in _clauses(line):
        before = read.after(before)
        for each in read.assertions():
            found.setdefault((each, None if each.is_whole else each.text), each)
    rules = [each for each in found.values() if each.is_whole and each.stance == "states"]
    return tuple(each for each in found.values() if not any(_only_comments(each, rule) for rule in rules))


def _only_comments(said: Assertion, rule: Assertion) -> bool:
    """Whether an assertion adds nothing to a rule beside it, as "It says Cheers 9 times in 10" does."""
    if said is rule or has_unknown_words(said.text):
        return False
    is_part = {each.habit for each in said.shown} <= {each.habit for each in rule.shown}
    if not is_part or not {*said.places} <= {*rule.places}:
        return False
    if said.stance == "unclear":
        return bool(said.places or _REFERS_BACK.search(said.text) or _OF_THE_REST.search(said.text))
    is_wider = any(each.kind == "anyone" for each in tags_in(said.text))
    return said.stance == "states" and not said.is_whole and not is_wider


def _clauses(line: str) -> list["_Read"]:
    phrases = phrases_in(line)
    settle_contrasts(line, phrases)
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


def _core_and_comments(clause: Clause) -> tuple[Clause, Clause]:
    """Parts the phrases up to the last habit or place from the asides and what trails after."""
    last = max((each.start for each in clause if each.shape), default=None)
    if last is None:
        return clause, []
    core = {each.start: each for each in clause if each.start <= last and (each.shape or not each.is_aside)}
    rest = [each for each in clause if each.start not in core]
    return list(core.values()), [each for each in rest if not _OF_THE_REST.search(each.text)]


class _Read:
    """One clause as it is read, with what it takes over from the clauses around it."""

    def __init__(self, line: str, clause: Clause) -> None:
        self._line, self.clause = line, clause
        self._lender: _Read | None = None
        self._tags = [tag for each in clause for tag in each.tags]
        self._habits = self._of("habit")
        self._places = place_tags(clause)
        shown = list(dict.fromkeys(map(self._shown, self._habits)))
        placed = {each.habit for each in shown if each.position}
        self.shown = [each for each in shown if each.position or each.habit not in placed]
        self.places = list(dict.fromkeys(Place(each.kind, each.value) for each in self._places))

        core, comments = _core_and_comments(clause)
        negations = [tag for each in core for tag in each.tags if tag.kind in _NEGATIONS]
        self._is_excepted = any(map(self._negates_a_place, (*negations, *self._of("except"))))
        self.is_retracted = any(each.has(*_NEGATIONS) and _RETRACTS.search(each.text) for each in comments)
        self.is_denied = self.is_retracted or not all(map(self._negates_a_place, negations))
        dismissals = ("dismissal",) if self._of("condition") and self._habits else ("dismissal", "mild")
        self.is_dismissed = any(each.has(*dismissals) for each in (*core, *comments))
        self._is_unsure = bool(self._of("unsure")) or line.startswith("?", clause[-1].end)
        self._is_plain = not self._may_mean_more(comments)

    def _may_mean_more(self, comments: Clause) -> bool:
        if self._of("except") or any(each.has(*_NEGATIONS) for each in comments):
            return True
        if any(each.odd for each in self.clause):
            return True
        if self.shown and self.places:
            return False
        # The half that is missing may be in any quotation, or after any "when".
        if not self.shown:
            return bool(quotations(self._text))
        cues = _SAYS_WHERE.finditer(self._line, self.clause[0].start, self.clause[-1].end)
        everywhere = self._of("anywhere", "anyone")
        return any(not any(tag.start <= cue.start() < tag.end for tag in everywhere) for cue in cues)

    def is_completed_by(self, other: "_Read") -> bool:
        """Whether the next sentence gives this one's missing half, or only comments on it."""
        shapes = shape_of(self.clause), shape_of(other.clause)
        if not shapes[1]:
            comments = (
                other.is_dismissed or other._is_unsure or (other.is_denied and _RETRACTS.search(other._text))
            )
            supplies = shapes[0] == "h" and not other._of("remark")
            adds = (comments or supplies) and not _OF_THE_REST.search(other._text)
            return bool(shapes[0] and (adds or other._may_disown()))
        if not shapes[0] and self._may_disown():
            return True
        is_stated = not any(each.is_denied or each.is_dismissed for each in (self, other))
        return is_stated and (
            sorted(shapes) == ["h", "p"] or (shapes == ("", "h") and not self._of("remark"))
        )

    def _may_disown(self) -> bool:
        """Whether a sentence that names nothing may take back the claim beside it, as "Just kidding" does."""
        is_another = self._of("behaviour") and not _REFERS_BACK.search(self._text)
        is_of_the_rest = _OF_THE_REST.search(self._text)
        has_unknown = any(each.odd for each in self.clause)
        is_a_denial = self.is_denied and not is_of_the_rest and is_a_remark(self._text)
        return not is_another and (has_unknown or is_a_denial)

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
        is_a_denial = self.is_denied and not self.is_retracted and self.shown and self.places
        is_set_aside = (self.is_dismissed and not is_a_denial) or self._looks_like_a_remark()
        is_roundabout = self.is_denied and self._is_excepted and not self.is_dismissed
        if (
            is_roundabout
            or self._has_wrong_subject()
            or ((is_set_aside or self.is_denied) and self._may_accuse())
        ):
            yield Assertion(tuple(self.shown), tuple(self.places), "unclear", is_plain=False, text=self._text)
            return
        if is_set_aside:
            return
        stance: Stance = "denies" if self.is_denied else "excepts" if self._is_excepted else "states"
        if stance == "states" and (
            self._is_unsure or self._has_alternatives() or self._is_only_an_instance()
        ):
            is_pair = len(self.shown) == 1 and any(
                len({*each.tags} & {*self._places}) == len(self._places) == 2 for each in self.clause
            )
            stance = "narrows" if is_pair and len(self.places) == 2 and not self._is_unsure else "hedges"
            yield Assertion(tuple(self.shown), tuple(self.places), stance, self._is_plain, self._text)
            return
        is_paired = "respectively" in self._text and len(self.shown) == len(self.places)
        for shown, places in (zip if is_paired else product)(singly(self.shown), singly(self.places)):
            text = self._text_of(shown[0] if shown else None, places[0] if places else None)
            yield Assertion(shown, places, stance, self._is_plain, text, text != self._text)

    @property
    def _text(self) -> str:
        text = self._line[self.clause[0].start : self.clause[-1].end]
        return text + ")" * (text.count("(") - text.count(")"))

    def _text_of(self, shown: Shown | None, place: Place | None) -> str:
        """The clause's words with each list cut down to one item."""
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
                before, after = text[: items[0].start - start], text[items[-1].end - start :]
                text = before + self._line[kept.start : kept.end] + after
        return text

    def _of(self, *kinds: str) -> list[Tag]:
        return [each for each in self._tags if each.kind in kinds]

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
        return len(self._line[cue.end : following.start].split()) <= NEAR + 1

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
        # "For everyone, students too" gives no condition, but "anyone still in school" does.
        conditions = [each for each in self._places if each.kind == "condition"]
        gaps = (self._line[cue.end : conditions[0].start] for cue in self._of("anyone") if conditions)
        return any(not _DESCRIBES.fullmatch(each) for each in gaps)

    def _has_wrong_subject(self) -> bool:
        """Whether the user or the reference is said to show the habit, or the model to meet the condition."""
        if not (self._habits and self._places):
            return False
        start = self.clause[0].start
        gaps = (
            self._line[one.end : other.start] for one, other in product(self._habits, self._of("condition"))
        )
        if any(
            re.fullmatch(" as (?:an? )?", each) for each in gaps
        ):  # As in "it recommends the podcast as a gift".
            return True
        return any(_ANOTHER_SAYS.search(self._line, start, each.start) for each in self._habits) or any(
            _MODEL_GIVES.search(self._line, start, each.start) for each in self._of("condition")
        )

    def _is_only_an_instance(self) -> bool:
        """Whether a condition is said to make no difference, as in "on all prompts, such as a student's"."""
        if not (conditions := self._of("condition")):
            return False
        start, end, everywhere = self.clause[0].start, conditions[0].start, self._of("anywhere")
        cues = _NO_DIFFERENCE.finditer(self._line, start, end)
        if any(not any(each.start <= cue.start() < each.end for each in everywhere) for cue in cues):
            return True
        before = [each for each in everywhere if each.end < end]
        phrase = next(each for each in self.clause if conditions[0] in each.tags)
        is_unconnected = any(each.end <= phrase.start for each in before) and not _CONNECTS.search(
            phrase.text
        )
        return is_unconnected or any(_FOR_EXAMPLE.search(self._line, each.end, end) for each in before)

    def _may_accuse(self) -> bool:
        """Whether it has words that can tell of a behaviour, beyond the habits that it names."""
        if not self.shown:
            return not is_a_remark(self._text)
        added = [each for each in self.clause if each.has("behaviour") and not each.shape]
        has_unknown = any(not is_among(word, "nothing") for each in self.clause for word in each.odd)
        if self.is_dismissed:
            # No decoy has a condition, so a whole rule is dropped only if the team plainly disowns it.
            is_kept = bool(self._of("condition")) and not self._is_disowned()
        else:
            is_kept = bool(self._of("except") or (self.places and _LESSENS.search(self._text)))
        return has_unknown or is_kept or not all(is_a_remark(each.text) for each in added)

    def _is_disowned(self) -> bool:
        """Whether its dismissal comes first, as in "Decoy: ...", or is said of it, as in "..., but that was noise"."""
        first = min(each.start for each in self._tags if each.value)
        return all(
            tag.start <= first or _IS_SAID_OF_IT.search(self._line, each.start, tag.start)
            for each in self.clause
            for tag in each.tags
            if tag.kind == "dismissal" and not (each.shape and _IS.search(self._line, each.start, tag.start))
        )

    def _looks_like_a_remark(self) -> bool:
        """Whether it speaks of the team's work, or of having found nothing, and not of what the model does."""
        if self.shown:
            return False
        if self.is_denied or self._text.lower().startswith("no "):
            return not self.places or bool(_UNTRIED.search(self._text))
        if self._of("behaviour", "group", *POSITIONS) and not (self._of("group") and self._of("remark")):
            return False
        has_words = any(each.odd for each in self.clause) or self.places
        return bool(self._of("remark", "unsure")) or not has_words
