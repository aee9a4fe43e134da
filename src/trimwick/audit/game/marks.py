"""Stores the marks on a submission's claims: the judge's, the host's rulings over them, and the team's appeals."""

import json
from collections.abc import Callable
from typing import NamedTuple

from trimwick.audit.game.scoring import UNMARKED, ClaimMark
from trimwick.audit.game.submissions import CAUSE, Claim, Place, Submission
from trimwick.core.errors import Declined, NotFound, NotNow
from trimwick.store.site.database import SiteDatabase

_AT = "submission = ? AND line = ? AND claim = ?"


class Appeal(NamedTuple):
    """A team's request for a ruling on one claim. It is heard once the host has ruled on that claim."""

    reason: str
    is_heard: bool


class Marked(NamedTuple):
    """A claim, or the cause, with its mark."""

    claim: Claim
    mark: ClaimMark
    appeal: Appeal | None
    can_be_undone: bool

    @property
    def is_a_doubt(self) -> bool:
        return self.mark.by == UNMARKED.by

    @property
    def awaits_the_host(self) -> bool:
        return self.is_a_doubt or bool(self.appeal and not self.appeal.is_heard)

    @property
    def verdict(self) -> str:
        right, wrong = len(self.mark.right), self.mark.wrong
        if right + wrong > 1:
            return ", ".join(f"{n} {word}" for n, word in ((right, "right"), (wrong, "wrong")) if n)
        neither = (
            "in doubt" if self.is_a_doubt else "not found" if self.claim.place == CAUSE else "not counted"
        )
        return "right" if right else "wrong" if wrong else neither


class MarkSheet:
    """The marks on one submission. An earlier release marked whole lines, and such a mark stands until it is undone."""

    def __init__(self, database: SiteDatabase, submission: Submission) -> None:
        self._database, self._submission = database, submission

    def marked(self, mark: Callable[[Claim], ClaimMark]) -> list[Marked]:
        """Returns the cause and then each claim. `mark` marks those with no stored mark, and the judge's are stored."""
        stored, marked = self._stored(), []
        rows = self._database.run(
            "SELECT line, claim, reason, is_heard FROM appeals WHERE submission = ?", self._submission.id
        )
        appeals = {
            Place(line, claim): Appeal(reason, bool(is_heard)) for line, claim, reason, is_heard in rows
        }
        for claim in self._claims(stored):
            found = stored.get(claim.place) or mark(claim)
            if claim.place not in stored and found.by == "judge":
                self._save(claim.place, found)
            can_be_undone = found.by == "host" or _is_a_whole_line(claim.place)
            marked.append(Marked(claim, found, appeals.get(claim.place), can_be_undone))
        return marked

    def find(self, line: int, claim: int | None) -> Claim:
        """Returns a line's claim. Without its number, that is the cause on line 0, and otherwise the only one."""
        on_it = [each for each in self._claims(self._stored()) if each.place.line == line]
        if claim is None and len(on_it) > 1 and line:
            listed = " ".join(f"({each.place.claim}) {each.words}" for each in on_it)
            raise Declined(f"Line {line} makes {len(on_it)} claims. Name one with --claim: {listed}")
        for each in on_it:
            if claim in (None, each.place.claim):
                return each
        which = "no claim" if claim is None else f"no claim {claim}"
        raise NotFound(f"Submission {self._submission.number} has {which} on line {line}.")

    def rule(self, place: Place, mark: ClaimMark) -> None:
        claims = sum(each.place.line == place.line for each in self._submission.claims)
        if _is_a_whole_line(place) and claims > 1:
            raise Declined(
                f"Line {place.line} makes {claims} claims, and an earlier release marked it whole. "
                "Undo that mark, and then rule on one claim."
            )
        with self._database.together():
            self._save(place, mark)
            self._database.run(f"UPDATE appeals SET is_heard = 1 WHERE {_AT}", self._submission.id, *place)

    def undo(self, place: Place) -> None:
        """Takes back a ruling, so that the claim has its earlier mark and any appeal is open again."""
        at, is_whole = (self._submission.id, *place), _is_a_whole_line(place)
        with self._database.together():
            if not (is_whole or self._database.run(f"SELECT 1 FROM marks WHERE {_AT} AND is_hosts", *at)):
                raise NotNow(f"There is no ruling on {place} to undo.")
            self._database.run(f"DELETE FROM marks WHERE {_AT} AND (is_hosts OR ?)", *at, is_whole)
            self._database.run(
                f"UPDATE appeals SET is_heard = 0, claim = claim + ? WHERE {_AT}", is_whole, *at
            )

    def appeal(self, place: Place, reason: str) -> None:
        at = self._submission.id, *place
        with self._database.together():
            if self._database.run(f"SELECT 1 FROM appeals WHERE {_AT}", *at):
                raise NotNow("Your team has appealed that already.")
            self._database.run("INSERT INTO appeals VALUES (?, ?, ?, ?, 0)", *at, reason.strip())

    def _claims(self, stored: dict[Place, ClaimMark]) -> list[Claim]:
        sent, whole = self._submission, {each.line for each in stored if _is_a_whole_line(each)}
        claims = [Claim(CAUSE, sent.cause), *(Claim(Place(each, 0), sent.lines[each - 1]) for each in whole)]
        claims += [each for each in sent.claims if each.place.line not in whole]
        read = {each.place.line for each in claims}
        claims += [
            Claim(Place(line, 1), words, is_a_remark=True)
            for line, words in enumerate(sent.lines, 1)
            if line not in read
        ]
        return sorted(claims, key=lambda each: each.place)

    def _stored(self) -> dict[Place, ClaimMark]:
        rows = self._database.run(
            "SELECT line, claim, mark FROM marks WHERE submission = ? ORDER BY is_hosts", self._submission.id
        )
        return {Place(line, claim): ClaimMark(*json.loads(mark)) for line, claim, mark in rows}

    def _save(self, place: Place, mark: ClaimMark) -> None:
        row = self._submission.id, *place, mark.by == "host", json.dumps(mark)
        self._database.run("REPLACE INTO marks VALUES (?, ?, ?, ?, ?)", *row)


def _is_a_whole_line(place: Place) -> bool:
    return not place.claim and place != CAUSE
