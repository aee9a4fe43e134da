"""Routes for signing in and out, invitations, account settings and static files."""

from functools import cache
from importlib.resources import files
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Path, Response
from fastapi.responses import JSONResponse

from trimwick.core.errors import Declined, NotFound
from trimwick.report.rendering import source, templates
from trimwick.web.app.pages import Anyone, Visit, address_of, go_to, menu_of, status_of

router = APIRouter()
Typed = Annotated[str, Form(max_length=1000)]
_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


@router.get("/health", response_class=JSONResponse)
async def health() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/static/{name}", response_class=Response)
async def static(name: str) -> Response:
    if name not in _assets():
        raise HTTPException(404)
    return Response(_assets()[name], media_type=_TYPES[name.rpartition(".")[2]])


@router.get("/")
async def home(visit: Anyone) -> Response:
    return go_to(next(iter(menu_of(visit.person))))


@router.get("/login")
async def login_form(visit: Anyone) -> Response:
    return _login(visit)


@router.post("/login")
def login(visit: Anyone, name: Typed, password: Typed) -> Response:
    people, plain = visit.site.people, " ".join(name.casefold().split())
    visit.request.state.name = plain if people.find(plain) else None
    try:
        return visit.sign_in(people.sign_in(plain, password, address_of(visit.request)))
    except Declined as error:
        return _login(visit, status_of(error), name=name, error=str(error))


@router.get("/invite/{token}")
async def invitation(visit: Anyone, token: str) -> Response:
    return _invitation(visit, token)


@router.post("/invite/{token}")
def accept(visit: Anyone, token: str, password: Typed = "") -> Response:
    try:
        return visit.sign_in(visit.site.people.accept(token, password, address_of(visit.request)))
    except NotFound:
        raise
    except Declined as error:
        return _invitation(visit, token, 400, error=str(error))


@router.post("/logout")
async def logout(visit: Anyone) -> Response:
    visit.site.people.end_sign_in(visit.request.state.token)
    return go_to("/login")


@router.get("/account")
async def account(visit: Anyone, changed: bool = False) -> Response:
    sign_ins = visit.site.people.sign_ins(visit.person, visit.request.state.token)
    return visit.page("account.html", sign_ins=sign_ins, changed=changed)


@router.post("/account/password")
def change_password(visit: Anyone, old: Typed, new: Typed) -> Response:
    token = visit.site.people.change_password(visit.person, old, new, address_of(visit.request))
    return visit.sign_in(token, "/account?changed=true")


@router.post("/account/sign-ins/{number}/end")
async def end_sign_in(visit: Anyone, number: Annotated[int, Path(ge=0, lt=2**53)]) -> Response:
    visit.site.people.sign_out(visit.person, number)
    return go_to("/account")


def _login(visit: Visit, status: int = 200, name: str = "", error: str | None = None) -> Response:
    return visit.page("login.html", status, name=name, error=error, is_empty=not visit.site.people.all())


def _invitation(visit: Visit, token: str, status: int = 200, error: str | None = None) -> Response:
    guest, needs_password = visit.site.people.invitation(token)
    written = visit.site.people.spellings()[guest.name]
    return visit.page(
        "invitation.html", status, guest=guest, written=written, needs_password=needs_password, error=error
    )


@cache
def _assets() -> dict[str, str]:
    own = {each.name: each.read_text(encoding="utf-8") for each in (files(__package__) / "static").iterdir()}
    shared = templates().get_template("report.css").render()
    return own | {"app.css": f"{shared}\n{own['app.css']}", "explorer.js": source("explorer.js")}
