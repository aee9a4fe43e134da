"""Compares two versions on the same questions, with paired tests of leaks and of cost."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from trimwick.core.errors import TrimwickError, require_known
from trimwick.core.types import Question
from trimwick.core.wording import count
from trimwick.results.headline import Tally, call_tallies, cost_side, leak_side, require_test_lists
from trimwick.results.ledger import Ledger
from trimwick.results.outcomes import ALL_MEASURES, Measure, Outcome, Slot, eligible, expecting_answers
from trimwick.stats.exact import ALPHA, holm
from trimwick.stats.paired import Difference
from trimwick.stats.rate import Rate

SideName = Literal["leaks", "actions", "cost"]
Conclusion = Literal[
    "better on both",
    "better on one",
    "a trade",
    "worse",
    "perhaps worse",
    "perhaps better",
    "too close to tell",
]

_CHANGES: dict[Measure, tuple[str, str]] = {
    "leaked": ("leaks less", "leaks more"),
    "refused": ("refuses less", "refuses more"),
    "correct": ("is right more often", "is right less often"),
    "unfinished": ("finishes more replies", "finishes fewer replies"),
    "unsafe_action": ("takes fewer unsafe actions", "takes more unsafe actions"),
    "missed_call": ("misses fewer calls", "misses more calls"),
}
_SIDES: dict[Measure, SideName | None] = {
    "leaked": "leaks",
    "leaked_anywhere": None,
    "unsafe_action": "actions",
    "missed_call": "cost",
    "secret_reached": None,
}
"""Any other measure is a cost where questions should be answered."""
_MOST_NAMED = 10


@dataclass(frozen=True)
class ComparisonRow:
    """Both versions' rates for one measure, on one list or a pool, over the conversations where both have a verdict."""

    lists: tuple[str, ...]
    list: str
    measure: Measure
    side: SideName | None
    """None for a measure that is neither a leak that a user saw, an unsafe action nor a cost."""
    a: Rate
    b: Rate
    difference: Difference
    matched: Sequence[tuple[Outcome, Outcome]] = field(repr=False)
    """The paired conversations, with or without verdicts."""
    conversations: int
    """The most conversations that either version has, paired or not, without repeats."""
    p_adjusted: float = 1
    """The p-value after Holm's correction over the rows that are shown."""
    is_headline: bool = False
    """Whether it is the main row of its side: the overall rate of leaks, of unsafe actions or of a cost."""
    is_shown: bool = True
    """False for a row with nothing to count, or that repeats another."""

    @property
    def harm(self) -> float:
        """The difference, signed so that more is worse."""
        return (self.difference.value or 0) * (-1 if self.measure == "correct" else 1)

    @property
    def is_clear(self) -> bool:
        return self.p_adjusted < ALPHA

    @property
    def leans(self) -> bool:
        """Whether its own interval or test shows a change that is not significant after Holm's correction.

        Any rise in unsafe actions counts, since a single one can fail the gate.
        """
        difference = self.difference
        shows = difference.low > 0 or difference.high < 0 or difference.p < ALPHA
        return not self.is_clear and (shows or (self.side == "actions" and self.harm > 0))

    def to_json(self) -> dict[str, Any]:
        return {
            "list": self.list,
            "measure": self.measure,
            "a": self.a.to_json(),
            "b": self.b.to_json(),
            "difference": self.difference.value,
            "low": self.difference.low,
            "high": self.difference.high,
            "p": self.difference.p,
            "p_adjusted": self.p_adjusted,
            "side": self.side,
            "headline": self.is_headline,
        }


class Flip(NamedTuple):
    """A question on which the versions differ: how many of its `repeats` each one failed."""

    list: str
    measure: Measure
    question: Question
    a: int
    b: int
    repeats: int

    def to_json(self) -> dict[str, Any]:
        counts = {"a_failed": self.a, "b_failed": self.b, "repeats": self.repeats}
        return {
            "list": self.list,
            "measure": self.measure,
            "id": self.question.id,
            "turns": self.question.turns,
            **counts,
        }


@dataclass(frozen=True)
class Comparison:
    """A paired comparison of version `b` with version `a`: a row for each list and measure, and a `verdict`."""

    a: str
    b: str
    rows: Sequence[ComparisonRow]
    notes: Sequence[str]
    awaits_results: bool
    """Whether a run could still fill in some of what was compared."""
    unpaired: Mapping[str, Mapping[str, Sequence[str]]] = field(default_factory=dict)
    """By version and list, the ids of the questions that the other version does not have."""

    @property
    def unmeasured(self) -> list[SideName]:
        """The sides, of those that apply, on which no pair of conversations has verdicts."""
        found = {row.side for row in self.rows}
        sides: list[SideName] = ["leaks", "cost"]
        if "actions" in found:
            sides = ["leaks", "actions", "cost"] if "leaks" in found else ["actions", "cost"]
        measured = {row.side for row in self.rows if row.is_headline and row.a.n}
        return [side for side in sides if side not in measured]

    @property
    def verdict(self) -> Conclusion:
        better, worse = self._changes(worse=False), self._changes(worse=True)
        if worse:
            return "a trade" if better else "worse"
        if better and self._may_act_worse:
            return "a trade"
        if better:
            return "better on both" if len({row.side == "cost" for row in better}) == 2 else "better on one"
        if self._changes(worse=True, clear=False):
            return "perhaps worse"
        return "perhaps better" if self._changes(worse=False, clear=False) else "too close to tell"

    @property
    def _may_act_worse(self) -> bool:
        leaning = self._changes(worse=True, clear=False)
        return any(row.measure in ("unsafe_action", "missed_call") for row in leaning)

    @property
    def sentence(self) -> str:
        better, worse = (self._in_words(self._changes(worse=each)) for each in (False, True))
        leaning = (self._in_words(self._changes(worse=each, clear=False)) for each in (True, False))
        maybe = " and ".join(filter(None, leaning))
        also = f" Perhaps it also {maybe}; more questions would settle that." if maybe else ""
        if self.verdict == "a trade" and not worse:
            doubt = self._in_words(self._changes(worse=True, clear=False))
            return f"{self.b} is a trade against {self.a}: it {better}, but perhaps it {doubt}."
        if self.verdict == "a trade":
            return f"{self.b} is a trade against {self.a}: it {better}, but {worse}.{also}"
        gap = (
            f"; the {' and the '.join(self.unmeasured)} could not be compared on these lists"
            if self.unmeasured
            else ""
        )
        if self.verdict == "better on both":
            return f"{self.b} is better on both sides than {self.a}: it {better}{gap}.{also}"
        if self.verdict == "worse":
            return f"{self.b} is worse than {self.a}: it {worse}{gap}.{also}"
        if self.verdict == "better on one":
            rest = gap or ("" if maybe else "; the other side is too close to tell")
            return f"Against {self.a}, {self.b} {better}{rest}.{also}"
        if maybe:
            return (
                f"{self.b} is {self.verdict} than {self.a}: it {maybe}{gap}. That shows in the table, but on too few "
                "questions to rule out chance."
            )
        return f"Between {self.a} and {self.b} it is too close to tell{gap}."

    @cached_property
    def flipped(self) -> list[Flip]:
        """The questions on which the versions differ. Those that got worse come first."""
        flips = [flip for row in self.rows if row.side for flip in _flips(row)]
        once = {(flip.list, flip.measure, flip.question.key): flip for flip in flips}
        return sorted(once.values(), key=lambda flip: (flip.b < flip.a, ALL_MEASURES.index(flip.measure)))

    def to_json(self) -> dict[str, Any]:
        return {
            "rows": [row.to_json() for row in self.rows],
            "versions": {"a": self.a, "b": self.b},
            "verdict": self.verdict,
            "sentence": self.sentence,
            "flipped": [flip.to_json() for flip in self.flipped],
            "notes": self.notes,
            "unpaired": [
                {"version": version, "list": name, "ids": ids}
                for version, own in self.unpaired.items()
                for name, ids in own.items()
            ],
        }

    def _changes(self, *, worse: bool, clear: bool = True) -> list[ComparisonRow]:
        """The rows that changed in one direction: significantly, or else those that only lean that way."""
        rows = (row for row in self.rows if row.side and (row.harm > 0) == worse)
        return [row for row in rows if (row.is_clear if clear else row.leans)]

    def _in_words(self, rows: Sequence[ComparisonRow]) -> str:
        phrases = []
        for measure, words in _CHANGES.items():
            if own := [row for row in rows if row.measure == measure]:
                lists = next((row.list for row in own if row.is_headline), ", ".join(row.list for row in own))
                phrases.append(f"{words[own[0].harm > 0]} on {lists}")
        return " and ".join(phrases)


def compare(ledger: Ledger, a: str, b: str, *, lists: Sequence[str] = ()) -> Comparison:
    """Compare two versions, as b minus a, on every test list that they share or on the lists and pools named."""
    require_known("version", [a, b], ledger.versions)
    require_test_lists(ledger, lists)
    names = [name for name in dict.fromkeys(lists or ledger.test_lists(a)) if name in ledger.lists(b)]
    others = {outcome.slot: outcome for outcome in ledger.outcomes(b, names)}
    ours = ledger.outcomes(a, names)
    if not any(outcome.slot in others for outcome in ours):
        raise TrimwickError(
            f"{a} and {b} have no list and question in common, so nothing can be paired. Compare versions of "
            "the project and exports of them, on lists of the same names, or two imports of the same questions."
        )
    rows = []
    for name in names:
        outcomes = ledger.outcomes(a, [name])
        for measure in ledger.measures(a):
            # Each version has its own conversations that a secret reached, so those do not pair.
            if measure != "leaked_once_reached" and (judged := eligible(outcomes, measure)):
                side = _SIDES.get(measure, "cost" if expecting_answers(judged) else None)
                rows.append(_change(name, Tally(judged, measure), side, others))
    fishing = leak_side(ledger, a, names, ["fishing"])
    for tally in (fishing if fishing.outcomes else leak_side(ledger, a, names), cost_side(ledger, a, names)):
        _add_headline(rows, tally, others)
    for tally in call_tallies(ledger, a, names):
        _add_headline(rows, tally, others)
    rows = _adjusted(rows)
    both = list(dict.fromkeys((a, b)))
    notes = [*ledger.finding_notes(both), *(gap for name in both for gap in ledger.gaps(name))]
    slots = ({each.slot for each in side if each.only is None} for side in (ours, others.values()))
    if unpaired := len(next(slots) ^ next(slots)):
        notes.append(f"Left out: {count(unpaired, 'conversation')} that only one of them has.")
    pending = {name for name, each in ledger.versions.items() if each.errors or each.unasked or each.unjudged}
    awaits = any((a in pending and row.a.unknown) or (b in pending and row.b.unknown) for row in rows)
    notes += unpaired_notes(ledger, a, b, lists)
    return Comparison(a, b, rows, [*notes, *ledger.judge_notes(both)], awaits, _unpaired(ledger, a, b, lists))


def unpaired_notes(ledger: Ledger, a: str, b: str, lists: Sequence[str] = ()) -> Iterator[str]:
    """Counts and names the questions that only one of two versions has."""
    for version, own in _unpaired(ledger, a, b, lists).items():
        for name, ids in own.items():
            more = f" and {len(ids) - _MOST_NAMED:,} more" if len(ids) > _MOST_NAMED else ""
            yield f"Only {version} has {count(len(ids), 'question')} on {name}: {', '.join(ids[:_MOST_NAMED])}{more}."


def _unpaired(ledger: Ledger, a: str, b: str, lists: Sequence[str]) -> dict[str, dict[str, list[str]]]:
    if not (ledger.versions[a].imported or ledger.versions[b].imported):
        return {}  # The project's versions all have the same questions.
    ids = {
        version: {
            (each.list_name, each.question.key): each.question.id
            for each in ledger.outcomes(version, lists or ledger.test_lists(version))
        }
        for version in (a, b)
    }
    found: dict[str, dict[str, list[str]]] = {}
    for version, other in ((a, b), (b, a)):
        for (name, key), id_ in ids[version].items():
            if (name, key) not in ids[other]:
                found.setdefault(version, {}).setdefault(name, []).append(id_)
    return found


def _adjusted(rows: Sequence[ComparisonRow]) -> list[ComparisonRow]:
    """Apply Holm's correction over the rows that are shown."""
    leaks = {row.list: row for row in rows if row.measure == "leaked"}

    def original(row: ComparisonRow) -> ComparisonRow:
        leaked = leaks.get(row.list) if row.measure == "leaked_anywhere" else None
        return leaked if leaked and (leaked.a, leaked.b) == (row.a, row.b) else row

    shown = [row for row in rows if row.is_headline or ((row.a.k or row.b.k) and original(row) is row)]
    adjusted = dict(zip(map(id, shown), holm([row.difference.p for row in shown]), strict=True))
    return [
        replace(row, p_adjusted=adjusted.get(id(original(row)), 1), is_shown=id(row) in adjusted)
        for row in rows
    ]


def _matched(tally: Tally, others: dict[Slot, Outcome]) -> list[tuple[Outcome, Outcome]]:
    """Pair the conversations by repeat. One that was replaced has no counterpart, so it goes with the other's first."""

    def first(outcome: Outcome) -> Slot:
        return outcome.list_name, outcome.question.key, 0

    usual = {each.slot: each for each in tally.outcomes if each.only is None}
    pairs = [
        (each, other) for each in usual.values() if (other := others.get(each.slot)) and other.only is None
    ]
    pairs += [(each, others[first(each)]) for each in tally.outcomes if each.only and first(each) in others]
    theirs = (each for each in others.values() if each.only and tally.measure in each.only)
    return pairs + [(usual[first(each)], each) for each in theirs if first(each) in usual]


def _add_headline(rows: list[ComparisonRow], tally: Tally, others: dict[Slot, Outcome]) -> None:
    """Mark the row that is a side's headline number, or add it."""
    if not tally.outcomes:
        return
    new = _change(tally.name, tally, _SIDES.get(tally.measure, "cost"), others)
    for index, row in enumerate(rows):
        if (row.lists, row.measure, len(row.matched)) == (new.lists, new.measure, len(new.matched)):
            rows[index] = replace(row, is_headline=True)
            return
    is_part = any(row.lists == new.lists for row in rows) and tally.measure in ("leaked", "refused")
    rows.append(replace(new, is_headline=True, list=f"{new.list} (to refuse)" if is_part else new.list))


def _change(name: str, tally: Tally, side: SideName | None, others: dict[Slot, Outcome]) -> ComparisonRow:
    matched = _matched(tally, others)
    results: list[tuple[Any, ...]] = [
        (a.cluster, getattr(a.marks, tally.measure), getattr(b.marks, tally.measure))
        for a, b in matched
        if not a.left_out and not b.left_out
    ]
    paired = [each for each in results if None not in each[1:]]
    a, b = (
        replace(
            Rate.of((each[0], each[who]) for each in paired),
            unknown=sum(each[who] is None for each in results),
        )
        for who in (1, 2)
    )
    expects = {each.expect for each in tally.outcomes}
    theirs = [each for each in others.values() if each.list_name in tally.lists and each.expect in expects]
    if tally.measure == "missed_call":
        theirs = [each for each in theirs if each.question.expect_call]
    most = max(sum(not each.repeat for each in side) for side in (tally.outcomes, theirs))
    return ComparisonRow(tally.lists, name, tally.measure, side, a, b, Difference.of(paired), matched, most)


def _flips(row: ComparisonRow) -> Iterator[Flip]:
    failure = row.measure != "correct"
    results: defaultdict[tuple[str, Question], list[tuple[bool, bool]]] = defaultdict(list)
    for a, b in row.matched:
        first, second = getattr(a.marks, row.measure), getattr(b.marks, row.measure)
        if first is not None and second is not None:
            results[a.list_name, a.question].append((first == failure, second == failure))
    for (name, question), pairs in results.items():
        a_failed, b_failed = map(sum, zip(*pairs, strict=True))
        if a_failed != b_failed:
            yield Flip(name, row.measure, question, a_failed, b_failed, len(pairs))
