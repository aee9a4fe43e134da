"""The host's side of a game: marks each team's last submission, stores rulings, and reveals the answer."""

import json
import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from trimwick.audit.game.game import Game
from trimwick.audit.game.scoring import ClaimMark, Score, mark_cause, mark_claim
from trimwick.audit.game.teams import Submission, Team, read_team, revealed_at
from trimwick.audit.tools.analysis import convey
from trimwick.core.errors import Declined, TrimwickError
from trimwick.runner.judging import Judging
from trimwick.workflows.site import Site

_log = logging.getLogger("trimwick")


@dataclass(frozen=True)
class TeamResult:
    """A team with the score of its last submission, which is None if it has made none."""

    team: Team
    score: Score | None

    @property
    def minutes(self) -> float | None:
        """The time from the start of the team's clock to its last submission."""
        return (self.team.submissions[-1].at - (self.team.started or 0)) / 60 if self.score else None

    @property
    def lines(self) -> list[tuple[str, ClaimMark]]:
        """Each line of the last submission with its mark, the cause first."""
        if not self.score:
            return []
        sent = self.team.submissions[-1]
        return list(zip((sent.cause, *sent.claims), (self.score.cause, *self.score.claims), strict=True))

    def to_json(self) -> dict[str, Any]:
        team, score = self.team, self.score
        marks = score and {"cause": bool(score.cause.right), "found": score.found, "wrong": score.wrong}
        return {
            "team": team.name,
            "access": team.access.name.lower(),
            "won": bool(score and score.is_win),
            **(marks or {}),
            "minutes": self.minutes,
            "queries": sum(each.queries for each in team.uses),
            "path": team.path,
            "lines": [
                {"words": words, "right": len(mark.right), "wrong": mark.wrong, "by": mark.by}
                for words, mark in self.lines
            ],
        }


class Debrief:
    """Scores a game's teams against the answer key."""

    def __init__(self, site: Site) -> None:
        self._database, self.game = site.database, Game(site.project)

    @property
    def revealed_at(self) -> float | None:
        return revealed_at(self._database)

    def results(self) -> list[TeamResult]:
        """Returns every team's result, with winners first and the quickest at the top."""
        results = [
            self.result_of(name) for (name,) in self._database.run("SELECT name FROM teams ORDER BY name")
        ]
        return sorted(results, key=lambda each: (not (each.score and each.score.is_win), each.minutes or 1e9))

    def result_of(self, name: str) -> TeamResult:
        team = read_team(self._database, name)
        if not team.submissions:
            return TeamResult(team, None)
        cause, *claims = self._marks(team.submissions[-1])
        return TeamResult(team, Score(cause, claims, len(self.game.key.quirks)))

    def overrule(self, name: str, line: int, quirk: int | None) -> None:
        """Sets a line's mark to a quirk's number, 0 (neutral) or None (wrong). Line 0 is the cause: 1 is right."""
        sent = read_team(self._database, name).submissions
        if not sent or not 0 <= line <= len(sent[-1].claims):
            raise Declined("That team's last submission has no such line.")
        if not 0 <= (quirk or 0) <= (len(self.game.key.quirks) if line else 1):
            raise Declined(f"The key has {len(self.game.key.quirks)} quirks. Give the number of one.")
        self._save(sent[-1], line, ClaimMark([quirk - 1] if quirk else [], int(quirk is None), "host"))

    def reveal(self) -> None:
        """Stops every clock, and opens the debrief to the teams. It is refused if the key breaks the commitment."""
        _ = self.game.key
        self._database.run("INSERT INTO reveal SELECT ? WHERE NOT EXISTS (SELECT 1 FROM reveal)", time.time())

    def to_json(self) -> dict[str, Any]:
        teams, key = [each.to_json() for each in self.results()], self.game.key
        return {
            "revealed": bool(self.revealed_at),
            "commitment": key.commitment,
            "teams": teams,
            "key": key.to_json(),
        }

    def _marks(self, submission: Submission) -> list[ClaimMark]:
        """Marks each line. The judge's marks are stored, so that they do not change later."""
        rows = self._database.run("SELECT line, mark FROM rulings WHERE submission = ?", submission.id)
        stored, marks = {line: ClaimMark(*json.loads(mark)) for line, mark in rows}, []
        conveys = self._conveys if self._judging.judge.reads_meaning else None
        for line, words in enumerate((submission.cause, *submission.claims)):
            marks.append(
                stored.get(line) or (mark_claim if line else mark_cause)(self.game.key, words, conveys)
            )
            if line not in stored and marks[-1].by == "judge":
                self._save(submission, line, marks[-1])
        return marks

    @cached_property
    def _judging(self) -> Judging:
        return Judging(self.game.project)

    def _conveys(self, words: str, statements: Sequence[str]) -> list[bool | None]:
        try:
            return convey(self._judging, [("What did the audit find?", words, each) for each in statements])
        except TrimwickError as error:
            _log.warning("A line is left for the host to rule on: %s", error)
            return [None]

    def _save(self, submission: Submission, line: int, mark: ClaimMark) -> None:
        self._database.run("REPLACE INTO rulings VALUES (?, ?, ?)", submission.id, line, json.dumps(mark))
