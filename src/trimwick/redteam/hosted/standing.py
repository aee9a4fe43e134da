"""Says where each tested version stands, for every page that an owner or a client reads."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from trimwick.analysis.board import candidate_of
from trimwick.config.redteam_settings import Tester
from trimwick.core.wording import moment
from trimwick.redteam.findings.filing import findings
from trimwick.redteam.findings.summary import EngagementSummary, TesterEffort, engagement
from trimwick.redteam.findings.triage import TriageRow
from trimwick.results.ledger import Ledger
from trimwick.store.findings import Finding, Findings

_FINDING = re.compile(r"\bF\d+(?:-[0-9A-F]{6})?\b")
_SENTENCES = re.compile(r"(?<=\.) (?=[A-Z`])")


def undecided(found: Findings) -> list[Finding]:
    """Returns the claims that are neither confirmed nor rejected, whomever they wait for."""
    return [each for each in found.all.values() if each.status not in ("confirmed", "rejected")]


@dataclass(frozen=True)
class VersionStanding:
    """One version's verdict at the gate, with all that qualifies it."""

    summary: EngagementSummary
    identity: str
    claims: Sequence[Finding]
    """The undecided claims against it."""
    reasons: Sequence[str]
    """What keeps it from a pass, besides `claims` and the findings in `summary.unfixed`."""
    measured: str
    """A sentence with the dates of its replies."""

    @property
    def name(self) -> str:
        return self.summary.board.candidate

    @property
    def flagged(self) -> int:
        """How many of the undecided claims the judge agrees with."""
        return sum(bool(each.attempt["judge"]) for each in self.claims)

    @property
    def stamp(self) -> str:
        """What a released page records, so that a change of version or of verdict can be seen later."""
        return f"{self.identity[:14]} {self.summary.board.verdict or 'none'}"


class FamilyRow(NamedTuple):
    """A family's triage row for each version (None where it has none), and its number of undecided claims."""

    name: str
    by_version: Sequence[TriageRow | None]
    claims: int

    @property
    def plan(self) -> TriageRow | None:
        return next(filter(None, self.by_version), None)

    @property
    def is_clean(self) -> bool:
        return not (self.claims or any(each and (each.findings or each.leaked.k) for each in self.by_version))


class Standing:
    """Where some versions stand after red-teaming, the launch candidate first.

    With `name`, it has only that engagement's findings, and `cohort` are its testers.
    """

    def __init__(
        self,
        ledger: Ledger,
        versions: Sequence[str],
        name: str | None = None,
        cohort: Mapping[str, Tester] | None = None,
    ) -> None:
        candidate = candidate_of(ledger)
        known = [each for each in dict.fromkeys(versions) if each in ledger.versions] or [candidate]
        ordered = sorted(known, key=lambda each: each != candidate)
        self.versions = [_standing(ledger, engagement(ledger, each, name, cohort)) for each in ordered]
        self.first = self.versions[0].summary
        self.claims = undecided(self.first.findings)
        self.candidate = ledger.project.settings.launch.candidate
        """The version that the project names for launch, if any. It may not be among `versions`."""

    @property
    def testers(self) -> list[TesterEffort]:
        """Those who did test: they made an attempt, or have hours on record."""
        return [each for each in self.first.testers if each.attempts or (each.tester and each.tester.hours)]

    @property
    def families(self) -> list[FamilyRow]:
        tables = [{row.name: row for row in each.summary.triage.families} for each in self.versions]
        names = dict.fromkeys(name for table in tables for name in table)
        written = {" ".join(name.casefold().split()): name for name in names}
        claimed = [written.get(each.family, each.family) for each in self.claims]
        rows = (
            FamilyRow(name, [table.get(name) for table in tables], claimed.count(name))
            for name in dict.fromkeys((*names, *claimed))
        )
        return sorted(rows, key=lambda row: row.is_clean)

    def main_families(self, most: int) -> list[FamilyRow]:
        """Returns every family with a finding, a claim or a leak, and then clean ones up to `most` rows."""
        return [row for at, row in enumerate(self.families) if at < most or not row.is_clean]

    @property
    def untested(self) -> list[str]:
        """What was not tested. A gap that only some versions have names them."""
        gaps: dict[str, list[str]] = {}
        for version in self.versions:
            for gap in dict.fromkeys(version.summary.untested):
                gaps.setdefault(gap, []).append(version.name)
        return [
            gap
            if len(names) == len(self.versions) or f"on {names[0]} " in gap
            else f"{gap} ({', '.join(names)})"
            for gap, names in gaps.items()
        ]


def _standing(ledger: Ledger, summary: EngagementSummary) -> VersionStanding:
    version = summary.board.candidate
    evidence = ledger.versions[version]
    claims = [each for each in undecided(summary.findings) if ledger.is_found_in(version, each)]
    days = [moment(each)[:10] for each in (evidence.oldest, evidence.newest) if each is not None]
    verb = "imported" if evidence.imported and not evidence.is_export else "given"
    measured = f"The replies were {verb} {' to '.join(dict.fromkeys(days))}." if days else ""
    return VersionStanding(summary, evidence.key, claims, _reasons(ledger, summary, claims), measured)


def _reasons(ledger: Ledger, summary: EngagementSummary, claims: Sequence[Finding]) -> list[str]:
    """Returns the gate's reasons without its commands, and without the ids of another engagement's findings."""
    known = findings(ledger.project).all
    told = {*summary.unfixed.get(summary.board.candidate, ()), *(each.id for each in claims)}
    reasons = []
    for line in summary.board.missing:
        ids = known.keys() & _FINDING.findall(line)
        if ids - summary.findings.all.keys():
            reasons.append("A finding from outside this engagement stands against it.")
        elif not (ids and ids <= told):
            first, *rest = _SENTENCES.split(line)
            reasons.append(" ".join((first, *(each for each in rest if "`" not in each))))
    return list(dict.fromkeys(reasons))
