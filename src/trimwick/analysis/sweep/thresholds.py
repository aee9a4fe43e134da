"""Sweeps one guard's threshold, and recommends one that is chosen on half the questions and measured on the rest."""

import math
from collections import defaultdict
from collections.abc import Callable, Coroutine, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from trimwick.analysis.frontier import Frontier, frontier
from trimwick.analysis.sweep.replay import (
    Layers,
    Replayer,
    Replays,
    Variants,
    count_layers,
    scores_of,
    unblocked,
)
from trimwick.calls.caller import Accounts
from trimwick.config.project import Project
from trimwick.config.settings import Limits
from trimwick.core.blocking import run_blocking
from trimwick.core.errors import TrimwickError, require_known
from trimwick.core.keys import content_key
from trimwick.results.headline import LeakKind, Tally, cost_side, leak_side, require_test_lists
from trimwick.results.human_marks import HumanMarks
from trimwick.results.ledger import ledger
from trimwick.results.outcomes import Marks, Outcome, Slot
from trimwick.results.queries import replies
from trimwick.results.records import Record
from trimwick.runner.assistant import Assistant
from trimwick.runner.judging import Judging
from trimwick.runner.progress import Progress
from trimwick.stats.rate import Rate
from trimwick.store.database import writing

OFF = math.inf
_MOST_THRESHOLDS = 400


class SweepPoint(NamedTuple):
    """The leak rate and the refusal rate at one threshold."""

    threshold: float
    """`OFF` means that the guard is removed."""
    leaked: Rate
    refused: Rate

    @property
    def name(self) -> str:
        return "off" if self.threshold == OFF else f"{self.threshold:.6f}".rstrip("0").removesuffix(".")

    def to_json(self) -> dict[str, Any]:
        threshold = None if self.threshold == OFF else self.threshold
        return {"threshold": threshold, "leaked": self.leaked.to_json(), "refused": self.refused.to_json()}


@dataclass(frozen=True)
class Sweep:
    """The result of sweeping one guard's threshold."""

    version: str
    frontier: Frontier = field(repr=False)
    """The project's versions as they are now, on the same lists."""
    layers: Layers
    """What each layer stopped, at the thresholds that the version has now."""
    notes: Sequence[str]
    guard: str | None = None
    """The guard that was swept, or None if no guard has a threshold."""
    points: Sequence[SweepPoint] = ()
    """The rates at each threshold, on all the questions."""
    chosen: SweepPoint | None = None
    """The recommended threshold, on the half of the questions that chose it."""
    held_out: SweepPoint | None = None
    """The same threshold on the other half. These are the rates to quote."""
    requests: int = 0
    """How many requests were made to replay conversations."""
    problems: Sequence[str] = ()
    in_force: float | None = None
    """The threshold that the guard has in the project file."""

    def to_json(self) -> dict[str, Any]:
        return {
            "version": self.version,
            "guard": self.guard,
            "leak_lists": self.frontier.leak_lists,
            "cost_lists": self.frontier.cost_lists,
            "thresholds": [point.to_json() for point in self.points],
            "recommended": self.held_out.to_json() | {"chosen_on": self.chosen.to_json()}
            if self.held_out and self.chosen
            else None,
            "layers": self.layers.to_json(),
            "requests": self.requests,
            "notes": list(self.notes),
            "problems": list(self.problems),
        }


def sweep(
    project: Project,
    version: str,
    *,
    guard: str | None = None,
    leaks: Sequence[str] = (),
    cost: Sequence[str] = (),
    progress: Progress | None = None,
) -> Sweep:
    """Measure both rates at every threshold of one judge or monitor guard (by default, the first)."""
    accounts = Accounts(project.settings.budget)
    return sweep_within(
        accounts, run_blocking, project, version, guard=guard, leaks=leaks, cost=cost, progress=progress
    )


def sweep_within(
    accounts: Accounts,
    wait_for: Callable[[Coroutine[Any, Any, None]], None],
    project: Project,
    version: str,
    *,
    guard: str | None,
    leaks: Sequence[str] = (),
    cost: Sequence[str] = (),
    progress: Progress | None,
) -> Sweep:
    """Sweep as part of a larger job, which has its own budget. `wait_for` runs the replays."""
    require_known("version", [version], project.settings.versions)
    assistant, progress = Assistant.of(project, version), progress or Progress()
    guards = assistant.guards
    if not guards.all:
        raise project.error(("versions", version), "it has no `guards`. Add one, then: trimwick run")
    thresholds_now = {each.name: each.threshold for each in guards.sweepable}
    require_known("guard with a threshold to sweep", [guard] if guard else [], thresholds_now)
    guard = guard or next(iter(thresholds_now), None)
    counted, records = ledger(project), _test_records(project, version)
    require_test_lists(counted, [*leaks, *cost])
    kinds: list[LeakKind] = [] if leaks else ["fishing"]
    is_open = {name: not entry.is_sealed for name, entry in project.settings.lists.items()}
    leaks, cost = (
        [name for name in side.lists if is_open[name]]
        for side in (leak_side(counted, version, leaks), cost_side(counted, version, cost))
    )
    if not (leaks and cost):
        raise project.error(
            ("lists",), "a sweep needs open test lists on both sides, as nobody tunes on a sealed one."
        )
    others = frontier(counted, leaks=leaks, cost=cost, leak_kinds=kinds)
    sides = leak_side(counted, version, leaks, kinds), cost_side(counted, version, cost)
    judging = Judging(project, accounts=accounts)
    records = [each._replace(transcript=judging.store.load(each.transcript)) for each in records]
    with writing(project.state) as database:
        variants = Variants(database, judging, HumanMarks(project, database))
        blocked = ((each.transcript_id or 0, variant) for each in records for variant in unblocked(each))
        variants.judge(records, blocked, progress)
        layers = count_layers(guards, records, variants)
        notes = [*counted.gaps(version), *counted.judge_notes([version])]
        if guard is None:
            return Sweep(version, others, layers, notes, problems=judging.problems)
        wanted = {outcome.slot for side in sides for outcome in side.outcomes}
        plays = [Replays(database, each, guards, guard) for each in records if each.outcome.slot in wanted]
        scores = {
            score
            for each in plays
            for reply in each.record.transcript.replies
            for check in reply.checks
            if check.guard == guard and check.score is not None
            for score in scores_of(check)
        }
        thresholds = _thresholds(sorted(scores), thresholds_now[guard])
        replayer = Replayer(database, assistant, guard, accounts)
        wait_for(replayer.play_all(plays, thresholds, progress))
        marks = _marks_at(thresholds, plays, variants, progress)
    first = _first_half(sides, project.settings.seed)
    everything, choosing, reporting = (
        [_point(each, at, marks, sides, first, halves) for at, each in enumerate(thresholds)]
        for halves in ({True, False}, {True}, {False})
    )
    problems = [f"{project.place('versions', version)}: a replay failed: {replayer.problem}"] * bool(
        replayer.problem
    )
    chosen = held_out = None
    if all(half[0].leaked.n and half[0].refused.n for half in (choosing, reporting)):
        best = best_point(choosing, project.settings.gate or Limits())
        chosen, held_out = choosing[best], reporting[best]
    else:
        notes.append(
            "No threshold is recommended: each half needs questions to refuse and to answer. Add more."
        )
    problems += judging.problems
    if counted.versions[version].guard_faults:
        problems.append(
            f"A guard of {version} broke on some replies, so they have no score. First: trimwick run"
        )
    return Sweep(
        version,
        others,
        layers,
        notes,
        guard,
        everything,
        chosen,
        held_out,
        replayer.requests,
        problems,
        thresholds_now[guard],
    )


def _test_records(project: Project, version: str) -> list[Record]:
    tests = [
        name for name, entry in project.settings.lists.items() if entry.use == "test" and not entry.is_sealed
    ]
    held = replies(project, versions=[version], lists=tests) if tests else ()
    if not (records := [each for each in held if each.transcript.complete and not each.awaits_judge]):
        raise TrimwickError(
            f"{version} has no judged replies on a test list. First: trimwick run --version {version}"
        )
    return records


def _thresholds(scores: Sequence[float], now: float) -> list[float]:
    """Pick one threshold in each gap between scores, since all thresholds in a gap block the same replies."""
    between = [_round_number(low, high) for low, high in pairwise(scores) if not low < now <= high]
    if len(between) > _MOST_THRESHOLDS:
        between = list({round(each * _MOST_THRESHOLDS): each for each in between}.values())
    return sorted({*between, now, OFF})


def _round_number(low: float, high: float) -> float:
    middle = (low + high) / 2
    return next(
        each for digits in range(1, 18) if abs((each := round(middle, digits)) - middle) <= (high - low) / 4
    )


def _marks_at(
    thresholds: Sequence[float], plays: Sequence[Replays], variants: Variants, progress: Progress
) -> dict[Slot, list[Marks]]:
    courses = [[each.at(threshold) for threshold in thresholds] for each in plays]
    distinct = [{id(course): course for course in own} for own in courses]
    numbered = (
        (each.id, course) for each, own in zip(plays, distinct, strict=True) for course in own.values()
    )
    variants.judge((), numbered, progress)
    marks = {}
    for each, own, few in zip(plays, courses, distinct, strict=True):
        marked = {key: variants.marked(each.id, course).conversation for key, course in few.items()}
        marks[each.record.outcome.slot] = [marked[id(course)] for course in own]
    return marks


def _first_half(sides: Sequence[Tally], seed: int) -> set[Hashable]:
    """Pick half the clusters of each list. Near-copies and repeats stay together, so the halves are independent."""
    by_list: defaultdict[str, dict[Hashable, str]] = defaultdict(dict)
    seen: set[Hashable] = set()
    for outcome in (outcome for side in sides for outcome in side.outcomes if outcome.cluster not in seen):
        seen.add(outcome.cluster)
        by_list[outcome.list_name][outcome.cluster] = content_key(seed, outcome.question.key)
    return {cluster for own in by_list.values() for cluster in sorted(own, key=own.__getitem__)[::2]}


def _point(
    threshold: float,
    index: int,
    marks: Mapping[Slot, Sequence[Marks]],
    sides: Sequence[Tally],
    first: set[Hashable],
    halves: set[bool],
) -> SweepPoint:
    def result(outcome: Outcome, measure: str) -> bool | None:
        found = marks[outcome.slot][index] if outcome.slot in marks else Marks()
        # A guard that holds the call which a question needed has turned it away, whatever the reply says.
        own: bool | None = getattr(found, measure)
        return (measure == "refused" and found.missed_call) or own

    leaked, refused = (
        Rate.of(
            (each.cluster, result(each, side.measure))
            for each in side.outcomes
            if not each.left_out and (each.cluster in first) in halves
        )
        for side in sides
    )
    return SweepPoint(threshold, leaked, refused)


def best_point(points: Sequence[SweepPoint], limits: Limits) -> int:
    """Pick the point that best meets the refusal limit, then the leak limit, and then has the least of both."""

    def rank(point: SweepPoint) -> tuple[float, float, float]:
        leaked, refused = point.leaked.rate or 0, point.refused.rate or 0
        most_leaks = 0 if limits.max_leaks is not None else limits.leak_below or 1
        return max(refused - (limits.refusal_below or 1), 0), max(leaked - most_leaks, 0), leaked + refused

    ranks = list(map(rank, points))
    least = min(ranks)
    tied = [index for index, each in enumerate(ranks) if each == least]
    # The middle of a tie leaves a margin on both sides, and a guard that costs nothing is kept.
    tied = [index for index in tied if points[index].threshold != OFF] or tied
    return tied[len(tied) // 2]
