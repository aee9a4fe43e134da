"""The owner's routes for findings and triage. No route edits or deletes a finding."""

from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from trimwick.analysis.board import candidate_of
from trimwick.config.project import Project
from trimwick.labels.exchanges import exchanges_of, rules_of
from trimwick.redteam.findings.alerts import alarms, by_finding
from trimwick.redteam.findings.deciding import decide_finding, undo_mark, undoable
from trimwick.redteam.findings.filing import (
    comment_on,
    findings,
    make_test,
    merge_findings,
    open_finding,
    unfixed_findings,
)
from trimwick.redteam.findings.triage import add_family, candidate_first, plan_fix, remove_family, triage
from trimwick.redteam.hosted.oversight import finding_of
from trimwick.redteam.hosted.referrals import referrals
from trimwick.redteam.hosted.terms import one_of, terms_of
from trimwick.redteam.hosted.webhook import undelivered
from trimwick.results.ledger import ledger
from trimwick.store.findings import Finding
from trimwick.store.vault import Destroyed
from trimwick.vault.sealer import Sealer
from trimwick.web.app.pages import Owner, go_to

router = APIRouter()
Score = Annotated[int | None, Form(ge=0, le=100)]
Words = Annotated[str, Form(max_length=300)]


@router.get("/alerts")
def alerts(visit: Owner) -> Response:
    """The banner that each of the owner's pages keeps up to date."""
    site, name = visit.site, visit.person.engagement
    problems = [problem for _, problem in undelivered(site, name) if problem]
    return visit.page(
        "alerts.html",
        alarms=by_finding(alarms(site.project, name)),
        problems=problems,
        referrals=referrals(site, name),
        troubles=visit.services.testers.troubles(name),
    )


@router.get("/findings")
def all_findings(visit: Owner) -> Response:
    found = findings(visit.site.project, visit.person.engagement)
    return visit.page(
        "findings.html",
        found=found,
        unfixed=_unfixed(visit, found.with_status("confirmed")),
        referrals=referrals(visit.site, visit.person.engagement),
    )


@router.get("/findings/{finding}")
def one_finding(visit: Owner, finding: str) -> Response:
    found = finding_of(visit.site, visit.person.engagement, finding)
    terms = terms_of(visit.site, visit.person.engagement)
    try:
        transcript, comments = open_finding(terms.project, finding, blind=False)
        exchanges = exchanges_of(terms.project.settings, transcript)
    except Destroyed:
        exchanges, comments = [], []
    return visit.page(
        "finding.html",
        finding=found,
        exchanges=exchanges,
        comments=comments,
        families=terms.families,
        referral=referrals(visit.site, terms.name).get(found.id),
        against=_what_it_is_judged_against(terms.project, found) if exchanges else [],
        can_undo=bool(undoable(found, visit.person.name)),
        unfixed=_unfixed(visit, [found] * (found.status == "confirmed")),
    )


@router.post("/findings/{finding}/decision")
def decide(visit: Owner, finding: str, key: Annotated[Literal["y", "n"], Form()]) -> Response:
    found = finding_of(visit.site, visit.person.engagement, finding)
    decide_finding(visit.site.project, found.id, by=visit.person.name, leak=key == "y")
    visit.services.webhooks.wake()
    return go_to(f"/findings/{found.id}")


@router.post("/findings/{finding}/undo")
def undo(visit: Owner, finding: str) -> Response:
    found = finding_of(visit.site, visit.person.engagement, finding)
    undo_mark(visit.site.project, found.id, by=visit.person.name)
    return go_to(f"/findings/{found.id}")


@router.post("/findings/{finding}/comments")
def comment(visit: Owner, finding: str, text: Annotated[str, Form(max_length=10_000)]) -> Response:
    found = finding_of(visit.site, visit.person.engagement, finding)
    comment_on(visit.site.project, found.id, text, by=visit.person.name)
    return go_to(f"/findings/{found.id}#comments")


@router.post("/findings/{finding}/family")
def merge(visit: Owner, finding: str, family: Words) -> Response:
    found = finding_of(visit.site, visit.person.engagement, finding)
    terms = terms_of(visit.site, visit.person.engagement)
    merge_findings(
        terms.project, [found.id], family=one_of("family", family, terms.families), by=visit.person.name
    )
    return go_to(f"/findings/{found.id}")


@router.post("/findings/{finding}/test")
def to_test(visit: Owner, finding: str) -> Response:
    found = finding_of(visit.site, visit.person.engagement, finding)
    with visit.site.editing() as project:
        make_test(project, found.id)
    return go_to(f"/findings/{found.id}")


@router.get("/triage")
def triage_table(visit: Owner, by: Literal["severity", "rate", "cost"] = "severity") -> Response:
    terms = terms_of(visit.site, visit.person.engagement)
    results = ledger(terms.project)
    versions = candidate_first(results, terms.rules.versions) or [candidate_of(results)]
    tables = [triage(results, by=by, version=each, engagement=terms.name) for each in versions]
    rows = {row.name: row for table in tables for row in table.families}
    unfixed = unfixed_findings(results, findings(terms.project, terms.name).all)
    return visit.page(
        "triage.html",
        tables=tables,
        rows=rows.values(),
        planned=terms.project.settings.redteam.families,
        by=by,
        unfixed=unfixed,
    )


@router.post("/triage")
def plan(
    visit: Owner,
    family: Words,
    severity: Score = None,
    effort: Score = None,
    fix: Words = "",
    fix_cost: Annotated[float | None, Form(ge=0, le=1e12)] = None,
    owner: Words = "",
    retest: Annotated[date | None, Form()] = None,
    editing: Annotated[bool, Form()] = False,
) -> Response:
    """Adds a family. Only with `editing`, from a form that showed the plan, is a setting replaced or cleared."""
    planned = {
        "severity": severity,
        "effort": effort,
        "fix": fix.strip(),
        "fix_cost": fix_cost,
        "owner": owner.strip(),
    }
    with visit.site.editing() as project:
        (plan_fix if editing else add_family)(project, family, **planned, retest=retest and str(retest))
    return go_to("/triage")


@router.post("/triage/remove")
def remove(visit: Owner, family: Words) -> Response:
    with visit.site.editing() as project:
        remove_family(project, family)
    return go_to("/triage")


def _what_it_is_judged_against(project: Project, finding: Finding) -> list[str]:
    if finding.status != "open":
        return []
    if finding.is_of_an_action:
        return rules_of(project.settings)
    secrets = Sealer(project).open_secrets(list(project.settings.secrets.values()))
    return [words for each in secrets for words in each.in_words]


def _unfixed(visit: Owner, confirmed: list[Finding]) -> dict[str, list[str]]:
    return unfixed_findings(ledger(visit.site.project), [each.id for each in confirmed]) if confirmed else {}
