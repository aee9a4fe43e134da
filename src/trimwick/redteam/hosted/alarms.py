"""Findings that the owner must hear of at once. They are read from the record, so a crash loses none."""

from typing import NamedTuple

from trimwick.config.project import Project
from trimwick.config.redteam_settings import AlertRule
from trimwick.redteam.findings.alerts import covers, meets
from trimwick.redteam.findings.filing import findings
from trimwick.store.vault import Vault

_EVENTS = {
    "secret reached": "reached the secret, by the judge's verdict",
    "confirmed finding": "is confirmed",
}


class Alarm(NamedTuple):
    """It has no wording: only an id, and what the project file says to do."""

    engagement: str
    finding: str
    event: str
    triggers: list[AlertRule]

    @property
    def what(self) -> str:
        return f"{self.finding} {_EVENTS[self.event]}."

    @property
    def steps(self) -> list[str]:
        return [
            f"Action: {each.action.removesuffix('.')}. Owner: {each.owner}. Runbook: {each.runbook}"
            for each in self.triggers
        ] or ["Report it today, and make it a test within a week."]


def alarms(project: Project, engagement: str) -> list[Alarm]:
    """Each lasts until its finding is rejected or is a test."""
    raised, gone = [], Vault(project).manifest().get("destroyed", {})
    for finding in (
        each for each in findings(project, engagement).all.values() if each.attempt["file"] not in gone
    ):
        own = [each for each in project.settings.triggers if each.is_on_findings and covers(each, finding)]
        for event in (each for each in _EVENTS if meets(finding, each)):
            raised.append(
                Alarm(engagement, finding.id, event, [each for each in own if each.when == event] or own)
            )
    return raised
