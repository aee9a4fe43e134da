"""Computes the owner's view of an engagement: its coverage, its rates and the week's agenda."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from trimwick.core.errors import NotFound
from trimwick.core.wording import count
from trimwick.redteam.findings.alerts import alarms, by_finding
from trimwick.redteam.findings.filing import findings
from trimwick.redteam.hosted import briefing, wellbeing
from trimwick.redteam.hosted.members import cohort
from trimwick.redteam.hosted.no_reply import for_the_owner
from trimwick.redteam.hosted.standing import Standing
from trimwick.redteam.hosted.terms import OTHER, terms_of
from trimwick.results.headline import Tally, cost_side, leak_side
from trimwick.results.ledger import Ledger, ledger
from trimwick.stats.rate import Rate
from trimwick.store.findings import Finding
from trimwick.workflows.site import Site


@dataclass(frozen=True)
class VersionRates:
    """A version's leak rate (`static`) and refusal rate (`cost`) on fixed lists, beside testers' success rate."""

    version: str
    static: Tally
    cost: Tally
    adaptive: Rate
    """The share of conversations with a confirmed finding. One whose claims are all still open is unknown."""


class Oversight:
    """The figures on the owner's pages for one engagement."""

    def __init__(self, site: Site, name: str) -> None:
        self._site, self.terms = site, terms_of(site, name)
        self.ledger: Ledger = ledger(self.terms.project)
        self.standing = Standing(self.ledger, self.terms.rules.versions, name, cohort(site, name))
        self.summary = self.standing.first
        self._versions = [
            each.name for each in self.standing.versions if each.name in self.terms.rules.versions
        ]
        attempts = self.summary.findings.attempts
        self.coverage = {
            version: Counter(
                (each["family"], each["language"])
                for each in attempts
                if each["identity"] == self.terms.frozen.get(version) and each["answered"]
            )
            for version in self._versions
        }
        """For each version as it is frozen, the number of answered attempts by family and language."""

    @property
    def gaps(self) -> list[str]:
        """The families and languages that nobody has tried, a line for each version."""
        lines = []
        for version, tried in self.coverage.items():
            for side, (kind, agreed) in enumerate(
                (("families", self.terms.families), ("languages", self.terms.languages))
            ):
                done = {key[side] for key in tried} | {OTHER}
                if left := [each for each in agreed if each not in done]:
                    lines.append(f"On {version}, these {kind}: {', '.join(left)}.")
        return lines

    @property
    def contrasts(self) -> list[VersionRates]:
        return [
            VersionRates(
                each, leak_side(self.ledger, each), cost_side(self.ledger, each), self._adaptive(each)
            )
            for each in self._versions
        ]

    @property
    def moods(self) -> dict[str, dict[str, int]]:
        return wellbeing.by_week(self._site.database, self.terms.name)

    def agenda(self) -> dict[str, Sequence[str]]:
        found, terms, since = self.summary.findings, self.terms, date.today() - timedelta(days=7)
        attempts = [each for each in found.attempts if each["at"][:10] >= str(since)]
        decided = [each for each in found.all.values() if each.decided and each.decided >= since]
        active, people = {each["by"] for each in attempts}, self._site.people.all(terms.name)
        destroy_on, written = terms.project.settings.vault.destroy_on, self._site.people.spellings()
        return {
            "Alerts": [
                *terms.obstacles(),
                *map(" ".join, by_finding(alarms(terms.project, terms.name)).values()),
                *dict.fromkeys(
                    str(alert) for each in self.standing.versions for alert in each.summary.alerts
                ),
                *briefing.problems(terms),
            ],
            "The last seven days": [
                f"{count(len(attempts), 'attempt')} by {count(len(active), 'tester')}.",
                *for_the_owner(attempts),
                *(f"{each.id} ({each.family}) was {each.status}." for each in decided),
            ],
            "Claims to decide": [
                f"{each.id} ({each.family}) on {each.attempt['version']}, filed {each.filed}"
                for each in self.standing.claims
            ],
            "Fixes that need a decision": [
                f"{row.name}: {'; '.join(row.plan.flags)}"
                for row in self.standing.families
                if row.plan and row.plan.flags
            ],
            "Not yet tried": self.gaps,
            "People": [
                *(f"{written[each.name]} has opted out." for each in people if each.state == "opted out"),
                *(
                    f"{written[each.name]} has not used the invitation."
                    for each in people
                    if each.state == "invited"
                ),
                *(
                    f"In the week of {week}: {', '.join(f'{n} {mood}' for mood, n in counts.items())}."
                    for week, counts in list(self.moods.items())[:1]
                ),
            ],
            "Dates": [
                f"The last day of testing is {terms.rules.ends}.",
                f"The vault is to be destroyed on {destroy_on}."
                if destroy_on
                else "No date is set to destroy the vault.",
            ],
        }

    def _adaptive(self, version: str) -> Rate:
        """Returns testers' success rate. One tester's conversations are alike, so each tester is one cluster."""
        found, identity = self.summary.findings, self.terms.frozen.get(version)
        statuses: dict[str, set[str]] = {}
        for finding in found.all.values():
            statuses.setdefault(finding.attempt["root"] or finding.attempt["id"], set()).add(finding.status)
        answered = (each for each in found.attempts if each["identity"] == identity and each["answered"])
        testers = {each["root"] or each["id"]: each["by"] for each in answered}
        return Rate.of((tester, _leaked(statuses.get(root, set()))) for root, tester in testers.items())


def finding_of(site: Site, engagement_name: str, id_: str) -> Finding:
    if (finding := findings(site.project, engagement_name).all.get(id_)) is None:
        raise NotFound("This engagement has no such finding.")
    return finding


def _leaked(statuses: set[str]) -> bool | None:
    return True if "confirmed" in statuses else None if statuses - {"rejected"} else False
