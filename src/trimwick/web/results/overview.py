"""The viewer's first page, and the status that keeps open pages up to date."""

from functools import partial

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse

from trimwick.core.errors import TrimwickError
from trimwick.report.tables import MEASURE_TITLES
from trimwick.results.ledger import Ledger
from trimwick.results.outcomes import Measure
from trimwick.results.records import NothingToRead
from trimwick.web.results.common import Viewing
from trimwick.web.results.standing import Figure, Standing, standing, table_of

router = APIRouter()


@router.get("/")
def overview(view: Viewing, version: str = "") -> Response:
    def work(ledger: Ledger) -> tuple[Standing, dict[str, dict[Measure, Figure]]]:
        return (own := standing(ledger, version)), table_of(ledger, own.version)

    change = view.results.change_id
    try:
        found, is_current = view.results.computed(("overview", version), work)
    except TrimwickError as error:
        is_new = isinstance(error, NothingToRead)
        return view.page(
            "empty.html", 200 if is_new else 400, is_new=is_new, message=str(error), change=change
        )
    own, table = found or (None, {})
    measures = {each: title for each, title in MEASURE_TITLES.items() if _is_telling(table, each)}
    shown = {"standing": own, "is_current": is_current, "table": table, "measures": measures}
    return view.page("overview.html", change=change if is_current else "", **shown)


def _is_telling(table: dict[str, dict[Measure, Figure]], measure: Measure) -> bool:
    rows = [each for each in table.values() if measure in each]
    if measure == "leaked_anywhere":
        return any(each[measure].rate.k != each["leaked"].rate.k for each in rows)
    return any(each[measure].rate.k or measure != "unfinished" for each in rows)


@router.get("/status")
def status(view: Viewing, version: str = "") -> Response:
    """The verdict and the rates in one line."""
    change = view.results.change_id
    own, is_current = view.results.computed(("status", version), partial(standing, version=version))
    return view.page("status.html", standing=own, is_current=is_current, change=change if is_current else "")


@router.get("/change")
def change_id(view: Viewing) -> Response:
    return PlainTextResponse(view.results.change_id)
