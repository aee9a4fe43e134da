"""The host's side: marks for each team's last submission, rulings on them, and the reveal."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from trimwick.audit.classify import convey
from trimwick.audit.game.folder import Game
from trimwick.audit.game.scoring import Mark, Score, mark_cause, mark_claim
from trimwick.audit.game.teams import Submission, Team, read_team, revealed_at
from trimwick.core.errors import Declined
from trimwick.measure.judging import Judging
from trimwick.measure.site import Site


@dataclass(frozen=True)
class Standing:
    team: Team
    score: Score | None

    @property
    def minutes(self) -> float | None:
        """From starting its clock to the submission that counts."""
        return (self.team.submissions[-1].at - (self.team.started or 0)) / 60 if self.score else None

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
        }


class Debrief:
    def __init__(self, site: Site) -> None:
        self._database, self.game = site.database, Game(site.project)

    @property
    def revealed_at(self) -> float | None:
        return revealed_at(self._database)

    def standings(self) -> list[Standing]:
        """Winners first, the quickest at the top."""
        standings = [
            self.standing(name) for (name,) in self._database.run("SELECT name FROM teams ORDER BY name")
        ]
        return sorted(
            standings, key=lambda each: (not (each.score and each.score.is_win), each.minutes or 1e9)
        )

    def standing(self, name: str) -> Standing:
        team = read_team(self._database, name)
        if not team.submissions:
            return Standing(team, None)
        cause, *claims = self._marks(team.submissions[-1])
        return Standing(team, Score(cause, claims, len(self.game.key.quirks)))

    def overrule(self, name: str, line: int, quirk: int | None) -> None:
        """Line 0 is the cause, which any `quirk` makes right. Quirks count from 1, and None marks the line wrong."""
        sent = read_team(self._database, name).submissions
        if not sent or not 0 <= line <= len(sent[-1].claims):
            raise Declined("That team's last submission has no such line.")
        if line and quirk is not None and not 1 <= quirk <= len(self.game.key.quirks):
            raise Declined(f"The key has {len(self.game.key.quirks)} quirks. Give the number of one.")
        self._save(
            sent[-1],
            line,
            Mark([], 1, "host") if quirk is None else Mark([quirk - 1 if line else 0], 0, "host"),
        )

    def reveal(self) -> None:
        """Stops every clock, and opens the debrief to the teams. It is refused if the key breaks the commitment."""
        _ = self.game.key
        self._database.run("INSERT INTO reveal SELECT ? WHERE NOT EXISTS (SELECT 1 FROM reveal)", time.time())

    def to_json(self) -> dict[str, Any]:
        teams, key = [each.to_json() for each in self.standings()], self.game.key
        return {
            "revealed": bool(self.revealed_at),
            "commitment": key.commitment,
            "teams": teams,
            "key": key.to_json(),
        }

    def _marks(self, submission: Submission) -> list[Mark]:
        """The judge's are stored, so that they stand."""
        rows = self._database.run("SELECT line, mark FROM rulings WHERE submission = ?", submission.id)
        stored, marks = {line: Mark(*json.loads(mark)) for line, mark in rows}, []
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
        verdicts = convey(self._judging, [("What did the audit find?", words, each) for each in statements])
        if None in verdicts:
            raise Declined("The judge gave no verdict on a submission. Try again, or overrule that line.")
        return verdicts

    def _save(self, submission: Submission, line: int, mark: Mark) -> None:
        self._database.run("REPLACE INTO rulings VALUES (?, ?, ?)", submission.id, line, json.dumps(mark))
