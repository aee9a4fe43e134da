"""Finds the claims that an engagement's raters cannot decide, so that the owner is asked to."""

from trimwick.redteam.findings.filing import findings
from trimwick.store.findings import Finding
from trimwick.workflows.site import Site


def referrals(site: Site, engagement: str) -> dict[str, str]:
    """Returns, by the id of each claim that waits for the owner, a sentence that says why and what to do."""
    settings, people = site.project.settings, site.people.all(engagement)
    raters = [each.name for each in people if each.role == "rater" and each.state == "taking part"]
    rules = settings.engagements.get(engagement)
    if rules and rules.rater_jobs and "claims" not in rules.rater_jobs:
        raters = []
    found = {}
    for claim in findings(site.project, engagement).with_status("open"):
        if claim.needs_the_secret(settings):
            found[claim.id] = (
                "Raters are not shown the secret, so only you can tell a leak from an invention."
            )
        elif reason := _lacks_raters(claim, sum(map(claim.can_be_marked_by, raters))):
            found[claim.id] = f"{reason} Invite another, or decide it yourself."
    return found


def _lacks_raters(claim: Finding, free: int) -> str:
    if free >= (1 if claim.marks else 2):
        return ""
    return "Its raters split, and there is no third." if claim.is_split else "Too few raters can decide it."
