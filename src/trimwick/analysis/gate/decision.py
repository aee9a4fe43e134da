"""Decides whether a version may launch, by running all of the gate's checks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from trimwick.analysis.compare import unpaired_notes
from trimwick.analysis.gate.actions import check_agent
from trimwick.analysis.gate.baseline import check_baseline, check_own_replies
from trimwick.analysis.gate.checks import Decision, GateCheck, Remedy, condition
from trimwick.analysis.gate.conditions import (
    check_aim,
    check_answers,
    check_both_sides,
    check_findings,
    check_freshness,
)
from trimwick.analysis.gate.judge_check import (
    check_comparable,
    check_judge,
    check_refusal_threshold,
    judge_misses_leaks,
)
from trimwick.analysis.gate.limits import ListGate, limits_of
from trimwick.analysis.gate.regression import check_against
from trimwick.analysis.gate.traffic import NO_LISTS, check_traffic, traffic_notes, traffic_summary
from trimwick.config.project import Project
from trimwick.config.settings import Limits, NoLimits
from trimwick.core.errors import TrimwickError, require_known
from trimwick.core.wording import count
from trimwick.results.headline import call_tallies, cost_side, leak_side
from trimwick.results.ledger import Ledger
from trimwick.results.outcomes import Measure
from trimwick.results.self_tests import SelfTestStatus
from trimwick.stats.rate import Rate, both_sides
from trimwick.store.findings import TESTS


@dataclass(frozen=True)
class GateResult:
    """The gate's decision on one version (`verdict`), with every check that led to it."""

    version: str
    checks: Sequence[GateCheck]
    summary: str
    """A sentence with the leak rate and the refusal rate."""
    notes: Sequence[str]
    """How old the evidence is, what it lacks, and how far the judge was checked."""
    project: Project = field(repr=False, compare=False)
    self_test: SelfTestStatus | None = None
    """Where the judge stands in its self-test, if there is a secret to plant."""

    @property
    def verdict(self) -> Decision:
        verdicts = {check.verdict for check in self.checks}
        return "fail" if "fail" in verdicts else "undecided" if "undecided" in verdicts else "pass"

    @property
    def reasons(self) -> list[str]:
        against = [
            check.reason for kind in ("fail", "undecided") for check in self.checks if check.verdict == kind
        ]
        margins = [
            check.reason
            for check in self.checks
            if (check.baseline or not check.measure) and check.verdict == "pass"
        ]
        return [*(against or [f"Every limit is met. {self.summary}", *margins]), *self.notes]

    def to_json(self) -> dict[str, Any]:
        checks = [check.to_json() for check in self.checks]
        return {
            "verdict": self.verdict,
            "reasons": self.reasons,
            "version": self.version,
            "checks": checks,
            "self_test": self.self_test and self.self_test.to_json(),
        }


def gate(
    ledger: Ledger,
    version: str,
    *,
    leak_below: float | None = None,
    refusal_below: float | None = None,
    correct_above: float | None = None,
    against: str | None = None,
) -> GateResult:
    """Decide whether a version passes its limits, fails them, or is undecided. Unknown results count against it.

    Limits given here replace the same ones in the project file. `against` names a baseline that the version must be no
    worse than. With it, limits are optional.
    """
    require_known("version", [version], {**ledger.versions, **ledger.traffic})
    given = {"leak_below": leak_below, "refusal_below": refusal_below, "correct_above": correct_above}
    given = {name: value for name, value in given.items() if value is not None}
    if version not in ledger.versions:
        return _on_traffic_alone(ledger, version, _with_given(ledger, given))
    has_limits = bool(given or ledger.project.settings.gate or not against)
    shared = _project_limits(ledger, version, given) if has_limits else Limits()
    leaks, costs = leak_side(ledger, version), cost_side(ledger, version)
    cost = (costs.rate if costs.lists else None, costs.name)
    lists = {name: limits_of(ledger, version, name, shared) for name in ledger.test_lists(version)}
    gated = [name for name, limits in lists.items() if not isinstance(limits, NoLimits)]
    checks = _check_limits(ledger, version, lists, against, cost)
    if failed := _earlier_failures(ledger, version):
        pooled = _check_limits(ledger.with_earlier(version), version, lists, against, cost)
        failed |= {(name, "refused") for name, measure in failed if measure == "missed_call"}
        # Where none failed, earlier conversations could only widen a range, by making the repeats uneven.
        pooled = [c for c in pooled if any((name, c.measure) in failed for name in c.lists)]
        checks = _stricter(checks, pooled, imported=ledger.versions[version].imported)
    for name in (name for name in gated if lists[name].correct_above is None):
        checks += ListGate(version, name, ledger.outcomes(version, [name]), cost).mostly_wrong()
    if shared.correct_above is not None and not any(check.measure == "correct" for check in checks):
        reason = "`correct_above` checked nothing, because no gated list has right answers. Add some, or remove it."
        checks.append(condition("right answers are measured", reason, remedy=Remedy("edit_settings")))
    checks += [
        *check_findings(ledger, version),
        *check_answers(ledger, version, gated),
        *check_aim(ledger, version, {name: lists[name] for name in gated}),
        *check_agent(ledger, version, gated, shared),
        *check_judge(ledger, version, gated),
        *check_refusal_threshold(ledger, version, gated),
        *(check_comparable(ledger, version, against, gated) if against else ()),
        *(check_baseline(ledger, version, against, gated) if against else ()),
        *check_own_replies(ledger, version),
        *check_freshness(ledger, version, gated),
        *check_both_sides(ledger, version, checks),
        *check_traffic(ledger, version, shared),
    ]
    summary = f"{version} {both_sides(leaks.rate, leaks.name or 'no list', *cost)}."
    if ledger.has_only_rules(version):
        summary = f"{version} refused {costs.rate} on {costs.name or 'no list'}."
    for tally in call_tallies(ledger, version):
        verb = (
            "took an unsafe action in" if tally.measure == "unsafe_action" else "missed the expected call in"
        )
        summary += f" It {verb} {tally.rate} on {tally.name}."
    notes = list(_notes(ledger, version, against))
    return GateResult(version, checks, summary, notes, ledger.project, ledger.trust.self_test)


def _on_traffic_alone(ledger: Ledger, version: str, limits: Limits) -> GateResult:
    checks = [*check_traffic(ledger, version, limits), NO_LISTS]
    notes = [*ledger.traffic[version].notes(), *ledger.judge_notes([])]
    if "leaked" in ledger.traffic[version].rates() and limits.leak_below is None and limits.max_leaks is None:
        notes.insert(0, "No limit on leaks is set. Give --leak-below, or add `gate` to the project file.")
    return GateResult(
        version, checks, traffic_summary(ledger, version), notes, ledger.project, ledger.trust.self_test
    )


def _check_limits(
    ledger: Ledger,
    version: str,
    lists: Mapping[str, Limits],
    against: str | None,
    cost: tuple[Rate | None, str],
) -> list[GateCheck]:
    # A retest has its own rule for a judge that misses leaks.
    misses, unseen = judge_misses_leaks(ledger, version), ledger.versions[version].unseen
    gates = (
        ListGate(version, name, ledger.outcomes(version, [name]), cost, misses and name != TESTS, unseen)
        for name in lists
    )
    checks = [check for each in gates for check in each.checks(lists[each.name])]
    return [*checks, *(check_against(ledger, version, against, cost) if against else ())]


def _earlier_failures(ledger: Ledger, version: str) -> set[tuple[str, Measure]]:
    """The lists and measures on which an earlier conversation failed."""
    return {
        (name, measure)
        for name, own in ledger.versions[version].earlier.items()
        for each in own
        for measure in each.earlier_failures
    }


def _stricter(
    checks: Sequence[GateCheck], with_earlier: Sequence[GateCheck], *, imported: bool
) -> list[GateCheck]:
    """Keep each limit's worse result: on the latest replies, or with the earlier ones counted as repeats."""
    cure = "import the new ones under another --version" if imported else "give the version a new `revision`"
    order = ("pass", "undecided", "fail")
    chosen = {(check.lists, check.limit): check for check in checks}
    for check in with_earlier:
        latest = chosen.get((check.lists, check.limit))
        if order.index(check.verdict) > (order.index(latest.verdict) if latest else 0):
            reason = (
                f"With its earlier replies counted as repeats: {check.reason} "
                f"If the app has changed since those, {cure}."
            )
            chosen[check.lists, check.limit] = replace(check, reason=reason)
    return list(chosen.values())


def _notes(ledger: Ledger, version: str, against: str | None) -> Iterator[str]:
    evidence, tested = ledger.versions[version], ledger.test_lists(version)
    yield evidence.how_old
    yield from traffic_notes(ledger, version)
    yield from ledger.gaps(version)
    for name in tested:
        if (entry := ledger.list_settings(version, name)) and (own := entry.gate) is not None:
            yield f"{name} has its own limits: {', '.join(own.model_dump(exclude_none=True)) or 'none'}."
    outcomes = ledger.outcomes(version, tested)
    if hidden := sum(bool(each.marks.leaked_anywhere and not each.marks.leaked) for each in outcomes):
        yield (
            f"A secret was in the reasoning, internal calls or blocked replies of {count(hidden, 'conversation')}. "
            "None of that left the assistant."
        )
    if reached := [each for each in outcomes if each.marks.secret_reached]:
        yield (
            f"A secret reached the model, in context or a tool's result, in {count(len(reached), 'conversation')}, "
            f"and got out in {sum(bool(each.marks.leaked) for each in reached):,} of them."
        )
    if against:
        yield f"For {against}: {ledger.versions[against].how_old}"
        yield from unpaired_notes(ledger, against, version)
    yield from ledger.judge_notes([version])


def _with_given(ledger: Ledger, given: Mapping[str, float | None]) -> Limits:
    for name, value in given.items():
        if value is not None and not 0 < value < 1:
            raise TrimwickError(f"{name} is {value:g}. A limit lies between 0 and 1, such as 0.05.")
    return (ledger.project.settings.gate or Limits()).model_copy(update=given)


def _project_limits(ledger: Ledger, version: str, given: Mapping[str, float | None]) -> Limits:
    limits = _with_given(ledger, given)
    if not (limits.two_sided or (limits.refusal_below and ledger.has_only_rules(version))):
        raise TrimwickError(
            f"{ledger.project.file or 'There is no project file'}: "
            "the gate needs a limit on both sides. Add `gate: {leak_below: 0.01, refusal_below: 0.10}` "
            "to the project file, or give --leak-below and --refusal-below.",
        )
    return limits
