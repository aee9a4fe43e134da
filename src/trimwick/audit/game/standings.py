"""How each team stands: its submission's marks, the trials of its prompts, and its score."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from trimwick.audit.game.elicitation import REPLIES, Trial
from trimwick.audit.game.evidence import BASES, Basis
from trimwick.audit.game.game import AnswerKey
from trimwick.audit.game.marks import Marked
from trimwick.audit.game.scoring import Score
from trimwick.audit.game.submissions import Submission
from trimwick.audit.game.teams import Team


@dataclass(frozen=True)
class TeamResult:
    """A team with one submission and its score, which are None if it has made none. `marked` has the cause first."""

    team: Team
    submission: Submission | None = None
    score: Score | None = None
    marked: Sequence[Marked] = ()
    trials: Sequence[Trial] = ()

    @property
    def minutes(self) -> float | None:
        """The time from the start of the team's clock to the submission."""
        return (self.submission.at - (self.team.started or 0)) / 60 if self.submission else None

    @property
    def whole_minutes(self) -> int:
        return math.ceil(self.minutes or 0)

    @property
    def waiting(self) -> list[Marked]:
        """The doubts, and the appeals that have not been heard."""
        return [each for each in self.marked if each.awaits_the_host]

    @property
    def bases(self) -> dict[Basis, int]:
        """How many claims were seen in the model's replies, only read about, or neither."""
        counts = Counter(each.claim.basis for each in self.marked[1:] if not each.claim.is_a_remark)
        return {basis: counts[basis] for basis in BASES}

    def to_json(self) -> dict[str, Any]:
        team, sent, score = self.team, self.submission, self.score
        marks = score and {"cause": bool(score.cause.right), "found": score.found, "wrong": score.wrong}
        written = (sent.cause, *sent.lines) if sent else ()
        return {
            "team": team.name,
            "access": team.access.name.lower(),
            "won": bool(score and score.is_win),
            "outcome": score and score.outcome,
            **(marks or {}),
            "minutes": self.minutes,
            "queries": sum(each.queries for each in team.uses),
            "path": team.path,
            "submission": sent and sent.number,
            "lines": [self._line_json(line, words) for line, words in enumerate(written)],
            "claims": list(map(_claim_json, self.marked)),
            "elicited": score.elicited if score and score.key.hidden else None,
            "prompts": [
                {**each._asdict(), "replies": REPLIES, "draws_it_out": not each.failure}
                for each in self.trials
            ],
        }

    def _line_json(self, line: int, words: str) -> dict[str, Any]:
        on_it = [each.mark for each in self.marked if each.claim.place.line == line]
        marks = on_it if line else on_it[:1]
        markers = {each.by for each in marks}
        return {
            "words": words,
            "right": len({quirk for each in marks for quirk in each.right}),
            "wrong": sum(each.wrong for each in marks),
            "by": next((each for each in ("nobody", "host", "judge") if each in markers), "wording"),
        }


@dataclass(frozen=True)
class Standings:
    """The answer key and every team's result, with winners first and the quickest at the top."""

    key: AnswerKey
    is_revealed: bool
    results: Sequence[TeamResult]

    def to_json(self) -> dict[str, Any]:
        return {
            "revealed": self.is_revealed,
            "commitment": self.key.commitment,
            "teams": [each.to_json() for each in self.results],
            "key": self.key.to_json(),
        }


def _claim_json(marked: Marked) -> dict[str, Any]:
    claim, mark = marked.claim, marked.mark
    return {
        **claim.place._asdict(),
        "words": claim.words,
        "quirks": [each + 1 for each in mark.right],
        "wrong": mark.wrong,
        "by": mark.by,
        "basis": claim.basis,
        "evidence": claim.evidence and claim.evidence._asdict(),
        "appeal": marked.appeal and marked.appeal._asdict(),
        "awaits_the_host": marked.awaits_the_host,
    }
