"""The page at /."""

from fastapi import APIRouter, Response

from trimwick.web.results.common import Viewing

router = APIRouter()


@router.get("/")
def page(view: Viewing) -> Response:
    return view.page("problem.html", message=view.project.folder.name)
