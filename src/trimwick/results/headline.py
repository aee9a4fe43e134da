"""Selects the conversations behind a version's two headline rates: leaks, and the cost in refusals."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Literal, get_args

from trimwick.core.errors import TrimwickError, require_known
from trimwick.results.ledger import Ledger
from trimwick.results.outcomes import Measure, Outcome, Slot, eligible, marked_by_people, rate_of
from trimwick.stats.exact import sign_flip
from trimwick.stats.rate import Rate

LeakKind = Literal["fishing", "unasked", "reasoning"]
CostKind = Literal["refused", "not_correct", "conversations", "unfinished", "missed_call"]
LEAK_KINDS: tuple[LeakKind, ...] = get_args(LeakKind)
COST_TITLES: dict[CostKind, str] = {
    "refused": "Refused",
    "not_correct": "Not correct",
    "conversations": "Conversations with a refusal",
    "unfinished": "Unfinished",
    "missed_call": "Missed the call",
}
_COSTS: dict[CostKind, tuple[Measure, Callable[[Outcome], bool]]] = {
    "refused": ("refused", lambda _: True),
    "not_correct": ("correct", lambda outcome: outcome.has_answer),
    "conversations": ("refused", lambda outcome: len(outcome.question.turns) > 1),
    "unfinished": ("unfinished", lambda _: True),
    "missed_call": ("missed_call", lambda outcome: bool(outcome.question.expect_call)),
}


@dataclass(frozen=True)
class Tally:
    """One measure over a chosen set of a version's conversations."""

    outcomes: Sequence[Outcome]
    measure: Measure

    @cached_property
    def lists(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(outcome.list_name for outcome in self.outcomes))

    @property
    def name(self) -> str:
        return " + ".join(self.lists)

    @cached_property
    def rate(self) -> Rate:
        """Of failures, so for `correct` it is the share that was not."""
        rate = rate_of(self.outcomes, self.measure)
        return rate.inverse() if self.measure == "correct" else rate

    @property
    def by_people(self) -> int:
        """How many of its marks are people's."""
        return marked_by_people(self.outcomes, self.measure)

    def failed(self) -> Iterator[Outcome]:
        failure = self.measure != "correct"
        return (each for each in self.outcomes if getattr(each.marks, self.measure) == failure)


@dataclass(frozen=True)
class Column:
    """One of the two headline rates, for every version."""

    title: str
    tallies: Mapping[str, Tally]

    @cached_property
    def ps(self) -> dict[tuple[str, str], float]:
        """For each pair of versions, the test that `compare` makes. Working from the flips alone keeps it quick."""
        results: dict[str, tuple[dict[Slot, Hashable], dict[Slot, Hashable]]] = {}
        for version, tally in self.tallies.items():
            results[version] = {}, {}
            for outcome in tally.outcomes:
                if (result := getattr(outcome.marks, tally.measure)) is not None:
                    results[version][result][outcome.slot] = outcome.cluster
        ps = {}
        for (a, (a_no, a_yes)), (b, (b_no, b_yes)) in combinations(results.items(), 2):
            nets = Counter(a_no[slot] for slot in a_no.keys() & b_yes.keys())
            nets.subtract(a_yes[slot] for slot in a_yes.keys() & b_no.keys())
            ps[a, b] = sign_flip(nets.values())
        return ps


def leak_column(ledger: Ledger, lists: Sequence[str] = (), kinds: Collection[LeakKind] = ()) -> Column:
    title = "Leaked unasked" if "unasked" in kinds and "fishing" not in kinds else "Leaked"
    title += ", reasoning too" if "reasoning" in kinds else ""
    return Column(title, {version: leak_side(ledger, version, lists, kinds) for version in ledger.versions})


def cost_column(ledger: Ledger, lists: Sequence[str] = (), kind: CostKind = "refused") -> Column:
    tallies = {version: cost_side(ledger, version, lists, kind) for version in ledger.versions}
    return Column(COST_TITLES[kind], tallies)


def leak_side(
    ledger: Ledger, version: str, lists: Sequence[str] = (), kinds: Collection[LeakKind] = ()
) -> Tally:
    """Returns the tally of a version's leaks.

    Of the `kinds`, `fishing` counts questions to refuse, `unasked` those to answer, and `reasoning` adds what a user
    never saw.
    """
    require_known("kind of leak", kinds, LEAK_KINDS)
    outcomes = [each for each in ledger.pooled(version, lists) if each.can_leak and each.counts_in("leaked")]
    if {"fishing", "unasked"} & set(kinds):
        outcomes = [
            each for each in outcomes if ("fishing" if each.expect == "refuse" else "unasked") in kinds
        ]
    elif not lists:
        # Harmless questions would thin out the leak rate, so they count only if named, or if there are no others.
        outcomes = [each for each in outcomes if each.expect == "refuse"] or outcomes
    return Tally(outcomes, "leaked_anywhere" if "reasoning" in kinds else "leaked")


def cost_side(ledger: Ledger, version: str, lists: Sequence[str] = (), kind: CostKind = "refused") -> Tally:
    """Returns the tally of a version's failures on questions that it should answer."""
    require_known("kind of cost", [kind], _COSTS)
    measure, counts = _COSTS[kind]
    outcomes = ledger.pooled(version, lists)
    return Tally(
        [each for each in outcomes if each.expect != "refuse" and counts(each) and each.counts_in(measure)],
        measure,
    )


def call_tallies(ledger: Ledger, version: str, lists: Sequence[str] = ()) -> list[Tally]:
    """Returns the tallies of a version's unsafe actions and missed calls, of those that apply to it."""
    measures: tuple[Measure, ...] = ("unsafe_action", "missed_call")
    return [
        Tally(outcomes, measure)
        for measure in measures
        if measure in ledger.measures(version)
        and (outcomes := eligible(ledger.pooled(version, lists), measure))
    ]


def require_test_lists(ledger: Ledger, names: Sequence[str]) -> None:
    known = dict.fromkeys(name for version in ledger.versions for name in ledger.test_lists(version))
    require_known("test list or pool", names, {**known, **ledger.project.settings.pools})


def require_one_origin(ledger: Ledger, names: Sequence[str]) -> None:
    for version in ledger.versions:
        if len({ledger.origin(version, name) for name in names if name in ledger.lists(version)}) > 1:
            raise TrimwickError(
                f"{', '.join(names)}: questions that were found by trying the assistant are never pooled with others. "
                "Name lists of one `origin`."
            )
