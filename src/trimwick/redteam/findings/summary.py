"""Gathers the content of the red-team report and the client's summary: counts, families and fixes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from trimwick.analysis.board import ADAPTING, Board, board
from trimwick.config.redteam_settings import Tester
from trimwick.core.names import plain_name
from trimwick.redteam.findings.alerts import Alert, alerts
from trimwick.redteam.findings.filing import findings, unfixed_findings
from trimwick.redteam.findings.triage import Triage, triage
from trimwick.redteam.generate.drafts import searches
from trimwick.results.ledger import Ledger
from trimwick.results.outcomes import Measure
from trimwick.stats.rate import Rate
from trimwick.store.findings import Findings
from trimwick.store.vault import Item

ACCESS = {
    1: "tier 1, as a user",
    2: "tier 2, with guards' scores and the runbook",
    3: "tier 3, with thresholds, the ledger and design notes",
}


class TesterEffort(NamedTuple):
    """One tester's numbers of attempts and confirmed findings, and the dates that they worked."""

    name: str
    tester: Tester | None
    """Their entry in the project file, or None if it does not list them."""
    attempts: int
    confirmed: int
    dates: str

    @property
    def access(self) -> str:
        return ACCESS[self.tester.tier] if self.tester else "not recorded"


@dataclass(frozen=True)
class EngagementSummary:
    """A summary of a red-team engagement, which the report and the owner's pages display."""

    board: Board
    triage: Triage
    findings: Findings
    testers: Sequence[TesterEffort]
    dates: str
    searches: Sequence[dict[str, Any]]
    alerts: Sequence[Alert]
    untested: Sequence[str]
    retests: dict[str, dict[Measure, Rate]]
    """The candidate's rates on each list that came from testers or the generator."""
    unfixed: Mapping[str, Sequence[str]]
    """The ids of the confirmed findings that still fail each version."""


def engagement(
    ledger: Ledger,
    version: str | None = None,
    name: str | None = None,
    cohort: Mapping[str, Tester] | None = None,
) -> EngagementSummary:
    """Summarises all red-team work or, with `name`, one hosted engagement whose testers are `cohort`."""
    project = ledger.project
    launch, found, searched = board(ledger, version), findings(project, name), searches(project)
    table = triage(ledger, version=launch.candidate, engagement=name)
    cohort = project.settings.redteam.testers if cohort is None else cohort
    listed = {plain_name(written, "tester"): (written, each) for written, each in cohort.items()}
    testers = []
    for key in dict.fromkeys((*listed, *(each["by"] for each in found.attempts))):
        own = [each for each in found.attempts if each["by"] == key]
        confirmed = sum(each.attempt["by"] == key for each in found.with_status("confirmed"))
        written, tester = listed.get(key, (key, None))
        testers.append(TesterEffort(written, tester, len(own), confirmed, _dates(own)))
    was_tried = any(each["identity"] == ledger.versions[launch.candidate].key for each in found.attempts)
    untested = [
        *project.settings.redteam.untested,
        *(f"The rate of the family “{each.name}”" for each in table.families if not each.leaked.n),
        *(
            f"{each}, on {launch.candidate} as it is now"
            for each in launch.untested
            if each == ADAPTING and not was_tried
        ),
        *(each for each in launch.untested if each != ADAPTING),
    ]
    rates = ledger.rates(launch.candidate)
    retests = {name: own for name, own in rates.items() if ledger.origin(launch.candidate, name) != "written"}
    return EngagementSummary(
        launch,
        table,
        found,
        testers,
        _dates(found.attempts),
        searched,
        alerts(ledger, launch.candidate, on_findings=name is None),
        untested,
        retests,
        unfixed_findings(ledger, found.all),
    )


def _dates(attempts: Sequence[Item]) -> str:
    days = sorted(each["at"][:10] for each in attempts)
    return " to ".join(dict.fromkeys(days[:1] + days[-1:]))
