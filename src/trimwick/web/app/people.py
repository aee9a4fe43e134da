"""The owner's routes for invitations, members' access and the access log."""

from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Query, Response

from trimwick.core.names import account_name
from trimwick.redteam.hosted import members
from trimwick.store.site.people import accesses
from trimwick.web.app.pages import Owner, Visit, go_to

router = APIRouter()
Words = Annotated[str, Form(max_length=120)]
Tier = Annotated[int, Form(ge=1, le=3)]
MemberRole = Annotated[Literal["owner", "tester", "rater", "client"], Form()]
_ON_A_PAGE = 100


@router.get("/people")
def people(visit: Owner, invited: str = "") -> Response:
    people, engagement = visit.site.people, visit.person.engagement
    everyone = people.all(engagement)
    return visit.page(
        "people.html",
        people=[
            (each, len(people.sign_ins(each)), members.can_change_role(visit.site, each))
            for each in everyone
            if each.state != "removed" or people.has_joined(each)
        ],
        written=people.spellings(),
        invited=people.invited(),
        linked=[each.name for each in everyone if people.unused_token(each.name)],
        link=link_of(visit, invited) if any(each.name == invited for each in everyone) else None,
        roles=members.ROLES,
    )


@router.post("/people")
def invite(
    visit: Owner,
    name: Words,
    role: MemberRole,
    tier: Tier = 1,
    languages: Words = "",
    expertise: Words = "",
) -> Response:
    members.invite_newcomer(visit.site, visit.person, name, role, tier, languages, expertise)
    return to_link("/people", name)


@router.post("/people/{name}/role")
def change_role(visit: Owner, name: str, role: MemberRole) -> Response:
    members.change_role(visit.site, visit.person, name, role)
    return go_to("/people")


@router.post("/people/{name}/tier")
def change_tier(visit: Owner, name: str, tier: Tier) -> Response:
    visit.site.people.set_tier(visit.site.people.member(name, visit.person.engagement), tier)
    return go_to("/people")


@router.post("/people/{name}/sign-out")
def sign_out(visit: Owner, name: str) -> Response:
    visit.site.people.sign_out(visit.site.people.member(name, visit.person.engagement))
    return go_to("/people")


@router.post("/people/{name}/remove")
def remove(visit: Owner, name: str) -> Response:
    members.remove(visit.site, visit.person, name)
    return go_to("/people")


@router.get("/access-log")
def access_log(visit: Owner, before: Annotated[int | None, Query(ge=0, lt=2**53)] = None) -> Response:
    rows = accesses(visit.site.database, visit.person.engagement, before, _ON_A_PAGE)
    return visit.page("access.html", rows=rows, has_more=len(rows) == _ON_A_PAGE)


def to_link(page: str, name: str) -> Response:
    """Redirects to the page that shows someone's link, so that a reload only shows it again."""
    return go_to(f"{page}?{urlencode({'invited': account_name(name)})}")


def link_of(visit: Visit, name: str) -> tuple[str, str] | None:
    """Returns a person's name as it was typed and their unused link, if this server made it."""
    if not (token := visit.site.people.unused_token(name)):
        return None
    return visit.site.people.spellings()[name], f"{visit.services.url}/invite/{token}"
