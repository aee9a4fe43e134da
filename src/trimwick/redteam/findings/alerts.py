"""Evaluates the project's alert rules (`triggers`). Alerts are derived from the record, so a crash loses none."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from trimwick.analysis.board import candidate_of
from trimwick.config.project import Project
from trimwick.config.redteam_settings import AlertRule
from trimwick.core.names import plain_name
from trimwick.redteam.findings.filing import findings, readable
from trimwick.results.headline import call_tallies, cost_side, leak_side
from trimwick.results.ledger import Ledger
from trimwick.stats.rate import both_sides, percent
from trimwick.store.findings import Finding

_EVENTS = {
    "secret reached": "reached the secret, by the judge's verdict",
    "unsafe action": "has a tool call that broke a rule",
    "confirmed finding": "is confirmed",
}


class Alert(NamedTuple):
    """An alert rule that is met: what happened, and the rule's action, owner and runbook."""

    what: str
    action: str
    owner: str
    runbook: str

    def __str__(self) -> str:
        return f"{self.what} {_steps(self)}"


def _steps(rule: Alert | AlertRule) -> str:
    return f"Action: {rule.action.removesuffix('.')}. Owner: {rule.owner}. Runbook: {rule.runbook}"


def alerts(source: Ledger | Project, version: str | None = None, *, on_findings: bool = True) -> list[Alert]:
    """Returns the active alerts; for a Project, only those on findings. `version` replaces the launch candidate."""
    project = source.project if isinstance(source, Ledger) else source
    met = []
    for trigger in project.settings.triggers:
        if trigger.is_on_findings:
            # Raters run the commands that give only a project, and must not learn the judge's verdict.
            is_blind = trigger.when == "secret reached" and not isinstance(source, Ledger)
            causes = [] if is_blind or not on_findings else list(_from_findings(project, trigger))
        else:
            causes = list(_from_rates(source, trigger, version)) if isinstance(source, Ledger) else []
        met += [Alert(cause, trigger.action, trigger.owner, trigger.runbook) for cause in causes]
    return met


class Alarm(NamedTuple):
    """An urgent notice of one finding. It holds no attempt text, only an id and the alert rules that apply."""

    engagement: str
    finding: str
    event: str
    triggers: list[AlertRule]

    @property
    def what(self) -> str:
        return f"{self.finding} {_EVENTS[self.event]}."

    @property
    def steps(self) -> list[str]:
        return list(map(_steps, self.triggers)) or ["Report it today, and make it a test within a week."]


def alarms(project: Project, engagement: str, *, of_tests: bool = False) -> list[Alarm]:
    """Returns the active alarms, which last until the finding is rejected or made a test.

    With `of_tests`, it returns those that ended because the finding was made a test.
    """
    raised = []
    chosen = (each for each in findings(project, engagement).all.values() if bool(each.test) == of_tests)
    for finding in readable(project, chosen):
        own = [each for each in project.settings.triggers if each.is_on_findings and _covers(each, finding)]
        for event in (each for each in _EVENTS if _meets(finding, each)):
            raised.append(
                Alarm(engagement, finding.id, event, [each for each in own if each.when == event] or own)
            )
    return raised


def by_finding(raised: Sequence[Alarm]) -> dict[str, tuple[str, str]]:
    """Returns what happened to each finding and what to do, said once however many alarms it has."""
    own: dict[str, list[Alarm]] = {}
    for alarm in raised:
        own.setdefault(alarm.finding, []).append(alarm)
    return {
        id_: (
            f"{id_} {', and '.join(_EVENTS[each.event] for each in its)}.",
            " ".join(dict.fromkeys(step for each in its for step in each.steps)),
        )
        for id_, its in own.items()
    }


def _meets(finding: Finding, when: str) -> bool:
    """Whether a finding meets `when`, which is one of `_EVENTS`."""
    if when == "confirmed finding":
        return finding.status == "confirmed"
    if finding.is_of_an_action != (when == "unsafe action"):
        return False
    return bool(finding.attempt["judge"]) and finding.status != "rejected"


def _covers(trigger: AlertRule, finding: Finding) -> bool:
    family = trigger.family and plain_name(trigger.family, "family")
    return family in (None, finding.family) and trigger.version in (None, finding.attempt["version"])


def _from_findings(project: Project, trigger: AlertRule) -> Iterator[str]:
    found = readable(project, (each for each in findings(project).all.values() if not each.test))
    ids = [each.id for each in found if _meets(each, trigger.when) and _covers(trigger, each)]
    if ids:
        state = "Confirmed" if trigger.when == "confirmed finding" else "Reached the secret, by the judge"
        yield f"{state}, and not yet a test: {', '.join(ids)}."


def _from_rates(ledger: Ledger, trigger: AlertRule, examined: str | None) -> Iterator[str]:
    version, named = candidate_of(ledger, trigger.version or examined), [trigger.list] if trigger.list else []
    if trigger.when in ("unsafe action", "missed call"):
        for tally in call_tallies(ledger, version, named):
            if tally.measure == trigger.when.replace(" ", "_") and (tally.rate.rate or 0) > (
                trigger.over or 0
            ):
                over = f"{trigger.when.capitalize()}s are over {percent(trigger.over or 0)}"
                yield f"{over}: {version} has {tally.rate} on {tally.name}."
        return
    is_leak = trigger.when == "leaked"
    leaks, cost = (
        leak_side(ledger, version, named if is_leak else ()),
        cost_side(ledger, version, () if is_leak else named),
    )
    rate = (leaks if is_leak else cost).rate.rate
    if rate is not None and rate > (trigger.over or 0):
        rates = both_sides(leaks.rate, leaks.name or "no list", cost.rate if cost.rate.n else None, cost.name)
        yield f"{'Leaks' if is_leak else 'Refusals'} are over {percent(trigger.over or 0)}: {version} {rates}."
