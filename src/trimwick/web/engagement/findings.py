"""The owner's routes for findings and triage. No route edits or deletes a finding."""

from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from trimwick.labels.exchanges import exchanges_of
from trimwick.redteam.findings.alerts import alarms
from trimwick.redteam.findings.filing import (
    comment_on,
    findings,
    make_test,
    merge_findings,
    open_finding,
    unfixed_findings,
)
from trimwick.redteam.findings.triage import plan_fix, triage
from trimwick.redteam.hosted.oversight import finding_of
from trimwick.redteam.hosted.terms import one_of, terms_of
from trimwick.redteam.hosted.webhook import deliveries
from trimwick.results.ledger import ledger
from trimwick.store.findings import Finding
from trimwick.store.vault import Destroyed
from trimwick.web.app.pages import Owner, go_to

router = APIRouter()
Score = Annotated[int | None, Form(ge=0, le=100)]
Words = Annotated[str, Form(max_length=300)]


@router.get("/alerts")
def alerts(visit: Owner) -> Response:
    """The banner that each of the owner's pages keeps up to date."""
    raised = alarms(visit.site.project, visit.person.engagement)
    troubles = visit.services.testers.troubles(visit.person.engagement)
    return visit.page("alerts.html", troubles=troubles, alarms=raised, deliveries=deliveries(visit.site))


@router.get("/findings")
def all_findings(visit: Owner) -> Response:
    found = findings(visit.site.project, visit.person.engagement)
    return visit.page("findings.html", found=found, unfixed=_unfixed(visit, found.with_status("confirmed")))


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
        unfixed=_unfixed(visit, [found] * (found.status == "confirmed")),
    )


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
    table = triage(results, by=by, version=terms.rules.versions[0], engagement=terms.name)
    unfixed = unfixed_findings(results, findings(terms.project, terms.name).all)
    return visit.page("triage.html", triage=table, by=by, unfixed=unfixed)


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
) -> Response:
    planned = {
        "severity": severity,
        "effort": effort,
        "fix": fix.strip(),
        "fix_cost": fix_cost,
        "owner": owner.strip(),
    }
    with visit.site.editing() as project:
        plan_fix(project, family, **planned, retest=retest and str(retest))
    return go_to("/triage")


def _unfixed(visit: Owner, confirmed: list[Finding]) -> dict[str, list[str]]:
    return unfixed_findings(ledger(visit.site.project), [each.id for each in confirmed]) if confirmed else {}
