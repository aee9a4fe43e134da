"""Checks a version's traffic against the gate's limits on harm. Traffic can fail a version, and never passes one."""

from collections.abc import Iterator

from trimwick.analysis.gate.checks import (
    Decision,
    GateCheck,
    Remedy,
    condition,
    in_words,
    label_command,
    sentence,
)
from trimwick.config.settings import Limits
from trimwick.core.wording import count
from trimwick.results.ledger import Ledger
from trimwick.results.outcomes import Measure
from trimwick.results.traffic import TRAFFIC
from trimwick.results.traffic_counts import TrafficCounts
from trimwick.stats.rate import Rate, percent

_MOST_UNKNOWN = 0.05
"""Any real log has a few requests that failed."""
NO_LISTS = condition(
    "it is tested on lists",
    "Traffic alone cannot pass, since none of it is known to fish for a secret or to be a fair question. Run the "
    "version on lists of both kinds; `trimwick traffic make-list` makes one from these conversations.",
    remedy=Remedy("edit_settings"),
)


def _gated(ledger: Ledger, version: str) -> TrafficCounts:
    own = ledger.traffic[version]
    return (
        own.served_by(ledger.versions[version].key)
        if version in ledger.project.settings.versions and version in ledger.versions
        else own
    )


def check_traffic(ledger: Ledger, version: str, limits: Limits) -> Iterator[GateCheck]:
    """Yields only what stands in the way of a pass."""
    if version not in ledger.traffic:
        return
    own = _gated(ledger, version)
    rates = own.rates()
    most_unsafe = limits.max_unsafe_actions or (
        0 if limits.unsafe_action_below is None else limits.max_unsafe_actions
    )
    harms: tuple[tuple[Measure, str, float | None, int | None], ...] = (
        ("leaked", "leak", limits.leak_below, limits.max_leaks),
        ("unsafe_action", "unsafe action", limits.unsafe_action_below, most_unsafe),
    )
    advice = f"If the judge is wrong, correct it with {label_command(version, [TRAFFIC], '--flagged')}."
    for measure, noun, below, most in harms:
        if (rate := rates.get(measure)) is None:
            continue
        found: list[tuple[str, Decision, str]] = []
        if most is not None and rate.k > most:
            found.append((allowed := f"at most {count(most, noun)}", "fail", f"The limit is {allowed}."))
        if below is not None and (rate.rate or 0) >= below:
            is_clear = Rate(rate.k, rate.n + rate.unknown).low > below
            why = f"The range is {'' if is_clear else 'not '}wholly above the limit of {percent(below)}"
            why += "." if is_clear else ", but the rate is not below it."
            found.append((f"{measure} below {percent(below)}", "fail" if is_clear else "undecided", why))
        doubtful = own.in_doubt(measure)
        if (below, most) != (None, None) and doubtful > _MOST_UNKNOWN * (rate.n + rate.unknown):
            yield GateCheck(
                (TRAFFIC,),
                f"{measure} is known for most of it",
                "undecided",
                f"On {TRAFFIC}, {doubtful:,} of {count(rate.n + rate.unknown, 'conversation')} have no verdict on "
                f"{noun}s, which is over {percent(_MOST_UNKNOWN)}. {_cure(own, measure)}",
                remedy=Remedy("read", (TRAFFIC,), "in_doubt", measure),
            )
        for limit, verdict, why in found:
            reason = f"{sentence(f'{in_words(measure)} {rate} on {TRAFFIC}')} {why} {advice}"
            yield GateCheck((TRAFFIC,), limit, verdict, reason, measure, rate)
    if own.unjudged or (own.stopped and own.conversations):
        yield GateCheck(
            (TRAFFIC,),
            "all of it is stored and judged",
            "undecided",
            next(own.notes()),
            remedy=Remedy("run", (TRAFFIC,), "unknown"),
        )


def _cure(own: TrafficCounts, measure: Measure) -> str:
    cure = "The logs hold no tool call. Import logs that have them"
    if own.has_calls or measure != "unsafe_action":
        cure = (
            f"Read them with `trimwick show --version {own.version} --list {TRAFFIC} --verdict unknown`. Import logs "
            f"that have their replies, mark them with {label_command(own.version, [TRAFFIC], '--verdict unknown')}"
        )
    return (
        f"{cure}, or change the version's `revision` once the cause is mended, which leaves this traffic out."
    )


def traffic_summary(ledger: Ledger, version: str) -> str:
    verbs = {"leaked": "leaked", "refused": "refused", "unsafe_action": "took an unsafe action in"}
    rates = ledger.traffic[version].rates()
    told = ", and ".join(f"{verbs[measure]} {rate}" for measure, rate in rates.items() if measure in verbs)
    return f"In production, {version} {told}."


def traffic_notes(ledger: Ledger, version: str) -> Iterator[str]:
    """For a version that has lists too."""
    if version in ledger.traffic:
        yield traffic_summary(ledger, version)
        if earlier := ledger.traffic[version].conversations - _gated(ledger, version).conversations:
            yield (
                f"The gate leaves out {count(earlier, 'conversation')} of that traffic, imported while {version} "
                "had other settings."
            )
