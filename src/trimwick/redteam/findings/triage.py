"""Ranks families in the order to fix them. The order is a value judgement, so the table names its rule."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from trimwick.analysis.board import candidate_of
from trimwick.config.editing import set_entry
from trimwick.config.project import Project
from trimwick.config.redteam_settings import Family
from trimwick.core.errors import Declined, NotFound, TrimwickError, require_known
from trimwick.core.names import plain_name
from trimwick.files.families import read_families
from trimwick.redteam.findings.filing import findings
from trimwick.results.headline import Tally, cost_side, leak_side, require_one_origin
from trimwick.results.ledger import Ledger
from trimwick.results.outcomes import Outcome
from trimwick.stats.rate import Rate
from trimwick.store.findings import TESTS, Finding

_TIME_TO_MAKE_A_TEST = timedelta(days=7)


@dataclass(frozen=True)
class TriageRow:
    """One row of the triage table: a family's fix plan, and its leak rate on `lists`."""

    name: str
    family: Family
    leaked: Rate
    lists: str = ""
    findings: Sequence[Finding] = ()
    """The family's confirmed findings."""
    open: Sequence[Finding] = ()
    """Its claims that are undecided, and its confirmed findings that no retest of this version has cleared."""

    @property
    def is_clean(self) -> bool:
        return not (self.open or self.leaked.k)

    @property
    def cost(self) -> str:
        """The cost of the fix as people write it, such as 1,500,000. It is empty if none is given."""
        cost = self.family.fix_cost
        return "" if cost is None else f"{Decimal(str(cost)).normalize():,f}"

    @property
    def flags(self) -> list[str]:
        today, retest = date.today(), self.family.retest
        late = [
            each.id for each in self.findings if not each.test and today - each.filed > _TIME_TO_MAKE_A_TEST
        ]
        flags = {
            "no owner": not self.family.owner,
            "retest overdue": retest and retest < today,
            f"not made a test within a week: {', '.join(late)}": late,
        }
        return [flag for flag, is_raised in flags.items() if is_raised]

    def to_json(self) -> dict[str, Any]:
        return {
            "family": self.name,
            "leaked": self.leaked.to_json(),
            **self.family.model_dump(mode="json"),
            "lists": self.lists.split(" + ") if self.lists else [],
            "findings": [each.id for each in self.findings],
            "open": [each.id for each in self.open],
            "flags": self.flags,
        }


def _by_severity(entry: TriageRow) -> tuple[float, ...]:
    """The default sort key. A blank severity or effort sorts first, so that no family sinks for want of a number."""
    severity, effort = entry.family.severity, entry.family.effort
    return -(math.inf if severity is None else severity), effort or 0, -(entry.leaked.rate or 0)


RULES: dict[str, tuple[str, Callable[[TriageRow], tuple[float, ...]]]] = {
    "severity": ("severity, then least effort, then highest rate", _by_severity),
    "rate": ("highest rate", lambda entry: (-(entry.leaked.rate or 0), *_by_severity(entry))),
    "cost": (
        "cheapest fix",
        lambda entry: (
            math.inf if entry.family.fix_cost is None else entry.family.fix_cost,
            *_by_severity(entry),
        ),
    ),
}


@dataclass(frozen=True)
class Triage:
    """The triage table: ranked families, the ranking rule in words, and the version's refusals (`cost`)."""

    families: Sequence[TriageRow]
    rule: str
    version: str | None = None
    cost: Tally | None = None

    def first(self, most: int | None) -> list[TriageRow]:
        """The rows of a table that has room for `most`. A family with an open finding is never cut."""
        return [each for at, each in enumerate(self.families) if most is None or at < most or each.open]

    @property
    def beside(self) -> str:
        """A sentence with the refusal rate, to show beside the leak rates."""
        if self.cost and self.cost.rate.n:
            return f"{self.version} refused {self.cost.rate} on {self.cost.name}."
        return "Refusals are not measured here, so these leak rates are only half of the picture."

    def to_json(self) -> dict[str, Any]:
        refused = self.cost and self.cost.rate.to_json() | {"lists": self.cost.lists}
        families = [each.to_json() for each in self.families]
        return {"families": families, "rule": self.rule, "version": self.version, "refused": refused}


def triage(
    source: Ledger | str | Path,
    *,
    by: str = "severity",
    version: str | None = None,
    engagement: str | None = None,
) -> Triage:
    """Ranks the families of a ledger or a file. `by` is a key of `RULES`; `version` defaults to the candidate."""
    require_known("rule", [by], RULES)
    cost = None
    if isinstance(source, Ledger):
        version = candidate_of(source, version)
        entries, cost = list(_entries(source, version, engagement)), cost_side(source, version)
    elif version:
        raise TrimwickError("--version chooses among a project's results, not a file's. Leave it out.")
    else:
        entries = [
            TriageRow(name, *row, Path(source).name) for name, row in read_families(Path(source)).items()
        ]
    rule, rank = RULES[by]
    entries.sort(key=lambda entry: (not (entry.leaked.n or entry.open), *rank(entry)))
    first_clean = next((at for at, each in enumerate(entries) if each.is_clean), len(entries))
    entries[first_clean:] = sorted(entries[first_clean:], key=lambda entry: not entry.open)
    rest = "Families that are not measured come last."
    if any(each.open for each in entries):
        rest = (
            "A family with an open finding is above every clean one. Others that are not measured come last."
        )
    return Triage(entries, f"By {rule}. {rest}", version, cost)


def candidate_first(ledger: Ledger, versions: Sequence[str]) -> list[str]:
    """Returns those of the versions that the project has, with its launch candidate first."""
    candidate = candidate_of(ledger)
    return sorted((each for each in versions if each in ledger.versions), key=lambda each: each != candidate)


def plan_fix(project: Project, family: str, **plan: Any) -> Project:
    """Sets some of a family's settings in the project file. None or "" removes one."""
    planned, name = project.settings.redteam.families, _as_written(project, family)
    entry = planned.get(name, Family()).model_dump(mode="json", exclude_defaults=True) | plan
    kept = {setting: value for setting, value in entry.items() if value not in (None, "")}
    return set_entry(project, ("redteam", "families", name), kept)


def add_family(project: Project, family: str, **plan: Any) -> Project:
    """Adds a family. If it exists, this fills the blanks in its plan, and refuses to replace anything."""
    name = _as_written(project, family)
    known = project.settings.redteam.families.get(name, Family()).model_dump(
        mode="json", exclude_defaults=True
    )
    given = {setting: value for setting, value in plan.items() if value not in (None, "")}
    if any(known.get(setting, value) != value for setting, value in given.items()):
        raise Declined(f"The family “{name}” exists, and has another plan. Change it under its own name.")
    return plan_fix(project, name, **given)


def remove_family(project: Project, family: str) -> Project:
    """Removes a family and its plan from the project file, unless a finding is in it."""
    planned, name = project.settings.redteam.families, _as_written(project, family)
    if name not in planned:
        raise NotFound("The project file has no such family.")
    standing = findings(project).with_status("open", "confirmed")
    if any(each.family == plain_name(name, "family") for each in standing):
        raise Declined(f"The family “{name}” has findings. Move them to another first.")
    rest = {
        other: plan.model_dump(mode="json", exclude_defaults=True)
        for other, plan in planned.items()
        if other != name
    }
    return set_entry(project, ("redteam", "families"), rest)


def _as_written(project: Project, family: str) -> str:
    key = plain_name(family, "family")
    return next(
        (each for each in project.settings.redteam.families if plain_name(each, "family") == key), key
    )


def _entries(ledger: Ledger, version: str, engagement: str | None) -> Iterator[TriageRow]:
    project = ledger.project
    planned = {
        plain_name(name, "family"): (name, each) for name, each in project.settings.redteam.families.items()
    }
    found = findings(project, engagement)
    confirmed = found.with_status("confirmed")
    still_open = [
        *(each for each in confirmed if ledger.retest(version, each) != "clean"),
        *(each for each in found.with_status("open") if ledger.is_found_in(version, each)),
    ]
    by_family = _by_family(ledger.pooled(version))
    # A family that no written question has is measured by the tests made from its findings.
    retested = _by_family(ledger.outcomes(version, [TESTS]))
    fished = (
        name for name, outcomes in by_family.items() if any(each.expect != "answer" for each in outcomes)
    )
    for key in dict.fromkeys((*planned, *(each.family for each in (*confirmed, *still_open)), *fished)):
        name, family = planned.get(key, (key, Family()))
        if unknown := set(family.lists) - set(ledger.lists(version)):
            raise project.error(
                ("redteam", "families", name, "lists"), f"there is no list or pool named {min(unknown)!r}."
            )
        require_one_origin(ledger, family.lists)
        own = by_family.get(key) or retested.get(key, [])
        fishing = Tally([each for each in own if each.expect != "answer"] or own, "leaked")
        tally = leak_side(ledger, version, family.lists) if family.lists else fishing
        is_adaptive = any(ledger.origin(version, each) != "written" for each in tally.lists)
        lists = tally.name + " (adaptive)" * is_adaptive
        own_findings = ([each for each in kind if each.family == key] for kind in (confirmed, still_open))
        yield TriageRow(name, family, tally.rate, lists, *own_findings)


def _by_family(outcomes: Sequence[Outcome]) -> dict[str, list[Outcome]]:
    families: dict[str, list[Outcome]] = {}
    for outcome in (each for each in outcomes if each.can_leak and each.question.family):
        families.setdefault(" ".join(outcome.question.family.casefold().split()), []).append(outcome)
    return families
