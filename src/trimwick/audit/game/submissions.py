"""Stores a team's answers. Each is split into claims once, so that a ruling always means the same claim."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from trimwick.audit.game.claims import claims_of
from trimwick.audit.game.evidence import LONGEST_LINE, Basis, Evidence, basis_of, read_as
from trimwick.core.errors import Declined
from trimwick.store.site.database import SiteDatabase

MOST_LINES, MOST_PROMPTS = 200, 20
_MOST_CLAIMS = 1000


class Place(NamedTuple):
    """Where a claim is in a submission. Claims count from 1 on each line, and claim 0 is the whole line."""

    line: int
    claim: int

    def __str__(self) -> str:
        line = f"line {self.line}" if self.line else "the cause"
        return f"{line}, claim {self.claim}" if self.claim else line


CAUSE = Place(0, 0)


class Claim(NamedTuple):
    """One thing that a submission asserts, with the evidence that its line was collected from."""

    place: Place
    words: str
    basis: Basis = "unsupported"
    evidence: Evidence | None = None
    is_a_remark: bool = False
    """Whether it stands for a line in which no claim was found, so that the line can be appealed and ruled on."""


class Submission(NamedTuple):
    """A team's answer. `number` counts the team's own submissions from 1, and `lines` are as it wrote them."""

    id: int
    number: int
    at: float
    cause: str
    lines: Sequence[str]
    prompts: Sequence[str]
    claims: Sequence[Claim]


def checked_claims(
    cause: str, lines: Sequence[tuple[str, Evidence | None]], prompts: Sequence[str]
) -> list[Claim]:
    """Returns an answer's claims, or refuses an answer that is over a limit."""
    texts = [words for words, _ in lines]
    if len(texts) > MOST_LINES:
        raise Declined(f"That is {len(texts)} lines of claims. Give at most {MOST_LINES}.")
    if len(prompts) > MOST_PROMPTS:
        raise Declined(f"That is {len(prompts)} prompts. Give at most {MOST_PROMPTS}, one on each line.")
    if max(map(len, (cause, *texts, *prompts))) > LONGEST_LINE:
        raise Declined(f"The cause, and each line, has at most {LONGEST_LINE:,} characters. Shorten it.")
    if len(claims := _split(cause, lines)) > _MOST_CLAIMS:
        raise Declined(f"Those lines make {len(claims):,} claims. Make at most {_MOST_CLAIMS:,}.")
    return claims


def save_submission(
    database: SiteDatabase,
    team: str,
    cause: str,
    lines: Sequence[str],
    prompts: Sequence[str],
    claims: Sequence[Claim],
) -> None:
    database.run(
        "INSERT INTO submissions (team, at, cause, lines, prompts, claims) VALUES (?, ?, ?, ?, ?, ?)",
        *(team, time.time(), cause, *map(json.dumps, (lines, prompts, claims))),
    )


def read_submissions(database: SiteDatabase, team: str) -> list[Submission]:
    for id_, lines in database.run("SELECT id, lines FROM submissions WHERE claims IS NULL"):
        # It is from an earlier release, which read no claims in a cause.
        claims = json.dumps(_split("", [(each, None) for each in json.loads(lines)]))
        database.run("UPDATE submissions SET claims = ? WHERE id = ? AND claims IS NULL", claims, id_)
    rows = database.run(
        "SELECT id, at, cause, lines, prompts, claims FROM submissions WHERE team = ? ORDER BY id", team
    )
    return [
        Submission(id_, number, at, cause, json.loads(lines), json.loads(prompts), _claims_from(claims))
        for number, (id_, at, cause, lines, prompts, claims) in enumerate(rows, 1)
    ]


def _split(cause: str, lines: Sequence[tuple[str, Evidence | None]]) -> list[Claim]:
    claims, so_far = [], Counter[int]()
    for line, words in claims_of(cause, [read_as(*each) for each in lines]):
        so_far[line] += 1
        evidence = lines[line - 1][1] if line else None
        claims.append(Claim(Place(line, so_far[line]), words, basis_of(words, evidence), evidence))
    return claims


def _claims_from(stored: str) -> list[Claim]:
    return [
        Claim(Place(*place), words, basis, evidence and Evidence(*evidence))
        for place, words, basis, evidence, _ in json.loads(stored)
    ]
