"""The rater's routes, which show the next card and record its answer."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, Query, Response

from trimwick.config.redteam_settings import RaterJob
from trimwick.redteam.hosted import wellbeing
from trimwick.redteam.hosted.queue import RaterQueue
from trimwick.web.app.pages import Visit, go_to, only

router = APIRouter()
Rater = Annotated[Visit, Depends(only("rater"))]


@router.get("/queue")
def next_card(
    visit: Rater, job: RaterJob | None = None, skipped: Annotated[int, Query(ge=0)] = 0, late: bool = False
) -> Response:
    if visit.person.state != "taking part":
        return visit.page("notice.html")
    queue = RaterQueue(visit.site, visit.person, job)
    card = queue.card(skipped)
    asks_mood = not card and wellbeing.is_due(visit.site.database, visit.person)
    return visit.page(
        "queue.html",
        job=queue.job,
        jobs=queue.jobs,
        card=card,
        skipped=skipped,
        asks_mood=asks_mood,
        late=late,
        latest=queue.latest,
    )


@router.post("/queue")
def answer(
    visit: Rater,
    job: Annotated[RaterJob, Form()],
    card: Annotated[str, Form()],
    key: Annotated[str, Form()],
    turns: Annotated[list[str], Form(default_factory=list)],
    skipped: Annotated[int, Form(ge=0)] = 0,
    blind: Annotated[bool, Form()] = False,
) -> Response:
    edited = [each.replace("\r\n", "\n") for each in turns]
    queue = RaterQueue(visit.site, visit.person, job)
    is_kept = queue.answer(card, key, edited, was_blind=blind)
    visit.services.webhooks.wake()
    return go_to(f"/queue?job={job}&skipped={skipped}" + "&late=true" * (not is_kept))


@router.post("/queue/undo")
def undo(
    visit: Rater,
    job: Annotated[RaterJob, Form()],
    answered: Annotated[str, Form()],
    skipped: Annotated[int, Form(ge=0)] = 0,
) -> Response:
    RaterQueue(visit.site, visit.person, job).undo(answered)
    return go_to(f"/queue?job={job}&skipped={skipped}")
