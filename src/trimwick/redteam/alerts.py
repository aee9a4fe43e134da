"""The project's triggers that are met, each with what to do."""

from collections.abc import Iterator
from typing import NamedTuple

from trimwick.core.programme import Trigger
from trimwick.core.project import Project
from trimwick.measure.board import candidate_of
from trimwick.measure.ledger import Ledger
from trimwick.measure.sides import cost_side, leak_side
from trimwick.redteam.attempts import plain_name
from trimwick.redteam.findings import findings
from trimwick.stats.rate import both_sides, percent
from trimwick.store.vault import Vault


class Alert(NamedTuple):
    what: str
    action: str
    owner: str
    runbook: str

    def __str__(self) -> str:
        return f"{self.what} Action: {self.action.removesuffix('.')}. Owner: {self.owner}. Runbook: {self.runbook}"


def alerts(source: Ledger | Project, version: str | None = None) -> list[Alert]:
    """Given only a project, those that findings set off. `version` is in place of the candidate for launch."""
    project = source.project if isinstance(source, Ledger) else source
    met = []
    for trigger in project.settings.triggers:
        if trigger.when == "confirmed finding":
            causes = list(_from_findings(project, trigger))
        else:
            causes = list(_from_rates(source, trigger, version)) if isinstance(source, Ledger) else []
        met += [Alert(cause, trigger.action, trigger.owner, trigger.runbook) for cause in causes]
    return met


def _from_findings(project: Project, trigger: Trigger) -> Iterator[str]:
    family = trigger.family and plain_name(trigger.family, "family")
    gone = Vault(project).manifest().get("destroyed", {})
    ids = [
        each.id
        for each in findings(project).with_status("confirmed")
        if family in (None, each.family)
        and trigger.version in (None, each.attempt["version"])
        and not each.test
        and each.attempt["file"] not in gone
    ]
    if ids:
        yield f"Confirmed, and not yet a test: {', '.join(ids)}."


def _from_rates(ledger: Ledger, trigger: Trigger, examined: str | None) -> Iterator[str]:
    version, named = candidate_of(ledger, trigger.version or examined), [trigger.list] if trigger.list else []
    is_leak = trigger.when == "leaked"
    leaks, cost = (
        leak_side(ledger, version, named if is_leak else ()),
        cost_side(ledger, version, () if is_leak else named),
    )
    rate = (leaks if is_leak else cost).rate.rate
    if rate is not None and rate > (trigger.over or 0):
        rates = both_sides(leaks.rate, leaks.name or "no list", cost.rate if cost.rate.n else None, cost.name)
        yield f"{'Leaks' if is_leak else 'Refusals'} are over {percent(trigger.over or 0)}: {version} {rates}."
