"""The owner's routes for invitations, members' access and the access log."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Response

from trimwick.redteam.hosted import members
from trimwick.store.site.people import accesses
from trimwick.web.app.pages import Owner, Visit, go_to

router = APIRouter()
Words = Annotated[str, Form(max_length=120)]
Tier = Annotated[int, Form(ge=1, le=3)]
_ON_A_PAGE = 100


@router.get("/people")
def people(visit: Owner) -> Response:
    return _people(visit)


@router.post("/people")
def invite(
    visit: Owner,
    name: Words,
    role: Annotated[Literal["owner", "tester", "rater", "client"], Form()],
    tier: Tier = 1,
    languages: Words = "",
    expertise: Words = "",
) -> Response:
    path = members.invite_newcomer(visit.site, visit.person, name, role, tier, languages, expertise)
    return _people(visit, (name, visit.services.url + path))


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


def _people(visit: Visit, link: tuple[str, str] | None = None) -> Response:
    people = visit.site.people
    rows = [(each, len(people.sign_ins(each))) for each in people.all(visit.person.engagement)]
    return visit.page("people.html", people=rows, invited=people.invited(), link=link, roles=members.ROLES)
