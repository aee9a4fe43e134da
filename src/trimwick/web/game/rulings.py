"""The form with which a host, or the player of a solo game, rules on one claim."""

from typing import Annotated

from fastapi import Form
from pydantic import BaseModel, Field

from trimwick.audit.game.debrief import Debrief
from trimwick.core.errors import Declined

_WRONG = -1


class Ruling(BaseModel):
    """`quirk` is a quirk's number, 0 for neither right nor wrong, or -1 for wrong."""

    submission: int
    line: int
    claim: int
    quirk: int | None = Field(default=None, ge=_WRONG)
    undo: bool = False
    from_the_first_page: bool = False

    def apply(self, debrief: Debrief, team: str) -> None:
        if self.undo:
            debrief.undo(team, self.line, claim=self.claim, submission=self.submission)
        elif self.quirk is None:
            raise Declined("Choose a ruling.")
        else:
            quirk = None if self.quirk == _WRONG else self.quirk
            debrief.overrule(team, self.line, quirk, claim=self.claim, submission=self.submission)

    @property
    def anchor(self) -> str:
        return f"#claim-{self.line}-{self.claim}"


RulingForm = Annotated[Ruling, Form()]
