"""Reads the game's forms whose fields are not known in advance."""

from typing import Annotated
from urllib.parse import parse_qs

from fastapi import Depends, Request

from trimwick.web.app.pages import Visit, only


async def _fields(request: Request) -> dict[str, list[str]]:
    fields = parse_qs((await request.body()).decode(errors="replace"), keep_blank_values=True)
    return {name: [each.replace("\r\n", "\n") for each in fields[name]] for name in fields if name != "csrf"}


Auditor = Annotated[Visit, Depends(only("auditor"))]
Fields = Annotated[dict[str, list[str]], Depends(_fields)]


def is_from_the_script(visit: Visit) -> bool:
    """Whether the page's script sent the form, and so wants JSON and no new page."""
    return visit.request.headers.get("accept") == "application/json"
