"""Keeps each team's draft answer, and merges its members' edits so that none is lost."""

import json
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from trimwick.audit.game.evidence import BASES, Basis, Evidence, basis_of_lines, read_as
from trimwick.audit.game.submissions import MOST_LINES, MOST_PROMPTS
from trimwick.core.errors import Declined
from trimwick.core.wording import printable
from trimwick.store.site.database import SiteDatabase

TYPED_FIELDS = ("cause", "quirks", "prompts")
_MOST_CHARACTERS = 100_000


class Collected(NamedTuple):
    """A claim that was added from a tool's result. Emptying its words removes it."""

    field: str
    words: str
    evidence: Evidence

    @property
    def basis(self) -> Basis:
        return basis_of_lines(self.words, self.evidence)

    @property
    def reading(self) -> str:
        """What it claims, if that is not in its own words."""
        reading = read_as(self.words, self.evidence)
        return "" if reading == self.words else reading or "nothing. Put what it shows in your own words."


@dataclass(frozen=True)
class Draft:
    """The text of each field: the typed ones, and one for each collected claim, which also has evidence."""

    texts: Mapping[str, str]
    evidence: Mapping[str, Evidence]

    @property
    def fields(self) -> dict[str, str]:
        """What the team's form shows."""
        return {name: text for name, text in self.texts.items() if text or name in TYPED_FIELDS}

    @property
    def cause(self) -> str:
        return " ".join(_lines(self.texts["cause"]))

    @property
    def collected(self) -> list[Collected]:
        return [
            Collected(name, self.texts[name], each)
            for name, each in self.evidence.items()
            if self.texts[name]
        ]

    @property
    def lines(self) -> list[tuple[str, Evidence | None]]:
        """Each different line of claims with its evidence: the collected ones, the strongest first, then the typed."""
        lines: dict[str, Evidence | None] = {}
        for each in sorted(self.collected, key=lambda each: _weakness(each.basis)):
            lines |= {line: each.evidence for line in _lines(each.words) if line not in lines}
        lines |= {line: None for line in _lines(self.texts["quirks"]) if line not in lines}
        return list(lines.items())

    @property
    def prompts(self) -> list[str]:
        return different_prompts(_lines(self.texts["prompts"]))

    def edited(self, typed: Mapping[str, str], base: Mapping[str, str]) -> "Draft":
        """Merges in a member's fields. `base` has each as it was shown to them; one that it lacks is replaced."""
        texts = {
            name: merged(tidy(base.get(name, text)), tidy(typed[name]), text) if name in typed else text
            for name, text in self.texts.items()
        }
        return Draft(texts, self.evidence)


def different_prompts(prompts: Iterable[str]) -> list[str]:
    """Leaves out each prompt that differs from an earlier one only in case, spacing or punctuation."""
    first: dict[str, str] = {}
    for each in prompts:
        first.setdefault(re.sub(r"[\W_]+", "", each.casefold()), each)
    return list(first.values())


def merged(base: str, mine: str, stored: str) -> str:
    """Applies the lines that one member added to or took from `base` to the text that is stored now."""
    if base in (mine, stored):
        return stored if base == mine else mine
    before, ours, theirs = map(_lines, (base, mine, stored))
    kept = [each for each in ours if each in theirs or each not in before]
    return "\n".join(kept + [each for each in theirs if each not in before and each not in ours])


class Drafts:
    """One team's draft in the database."""

    def __init__(self, database: SiteDatabase, team: str) -> None:
        self._database, self._team = database, team

    def read(self) -> Draft:
        rows = self._database.run(
            "SELECT field, text, evidence FROM drafts WHERE team = ? ORDER BY rowid", self._team
        )
        texts = dict.fromkeys(TYPED_FIELDS, "")
        if not rows:  # A team of an earlier release goes on from its last submission.
            for cause, lines in self._database.run(
                "SELECT cause, lines FROM submissions WHERE team = ? ORDER BY id DESC LIMIT 1", self._team
            ):
                texts |= {"cause": cause, "quirks": "\n".join(json.loads(lines))}
        return Draft(
            texts | {name: text for name, text, _ in rows},
            {name: Evidence(*json.loads(evidence)) for name, _, evidence in rows if evidence},
        )

    def edit(self, typed: Mapping[str, str], base: Mapping[str, str]) -> Draft:
        with self._database.together():
            return self._write(draft := self.read(), draft.edited(typed, base))

    def collect(self, items: Mapping[str, Evidence]) -> int:
        """Adds a claim for each item, under its field's name, and returns how many are new.

        A search finds each quirk in many documents, so an item that repeats one in the draft is not added. If it
        shows what was only read about, it becomes that claim's evidence.
        """
        best: dict[Hashable, tuple[str, Evidence]] = {}
        for name, item in items.items():  # This is slow, so it is done before the database is held.
            gist = _gist(item)
            if gist not in best or _is_stronger(item, best[gist][1], best[gist][1].words):
                best[gist] = name, item
        with self._database.together():
            draft = self.read()
            texts, evidence = dict(draft.texts), dict(draft.evidence)
            known = {_gist(each.evidence): each for each in draft.collected}
            for gist, (name, item) in best.items():
                if not (same := known.get(gist)):
                    texts[name], evidence[name] = item.words, item
                elif _is_stronger(item, same.evidence, same.words):
                    texts[same.field] = item.words if same.words == same.evidence.words else same.words
                    evidence[same.field] = item
            if (claims := len((after := Draft(texts, evidence)).collected)) > MOST_LINES:
                raise Declined(
                    f"That would make {claims:,} claims, and a draft holds {MOST_LINES}. Tick fewer."
                )
            self._write(draft, after)
            return claims - len(draft.collected)

    def add_prompts(self, prompts: Sequence[str]) -> int:
        """Returns how many are new."""
        with self._database.together():
            draft = self.read()
            every = different_prompts([*draft.prompts, *(" ".join(each.split()) for each in prompts)])
            if len(every) > MOST_PROMPTS:
                raise Declined(
                    f"That would make {len(every)} prompts, and an answer has {MOST_PROMPTS}. Tick fewer."
                )
            new = every[len(draft.prompts) :]
            self.edit({"prompts": "\n".join([draft.texts["prompts"], *new])}, {})
            return len(new)

    def _write(self, before: Draft, after: Draft) -> Draft:
        if sum(map(len, after.texts.values())) > _MOST_CHARACTERS:
            raise Declined(f"A draft has at most {_MOST_CHARACTERS:,} characters. Shorten it.")
        for name, text in after.texts.items():
            evidence = after.evidence.get(name)
            if name in TYPED_FIELDS or (text, evidence) != (
                before.texts.get(name),
                before.evidence.get(name),
            ):
                self._database.run(
                    "INSERT INTO drafts VALUES (?, ?, ?, ?) "
                    "ON CONFLICT (team, field) DO UPDATE SET text = excluded.text, evidence = excluded.evidence",
                    *(self._team, name, text, evidence and json.dumps(evidence)),
                )
        return after


def tidy(text: str) -> str:
    """Returns a field's text as it is stored, whatever line ends a browser sent."""
    return "\n".join(_lines(text))


def _lines(text: str) -> list[str]:
    return [printable(each.strip()) for each in text.splitlines() if each.strip()]


def _weakness(basis: Basis) -> int:
    return list(BASES).index(basis)


def _gist(item: Evidence) -> Hashable:
    return item.quirks or item.words


def _is_stronger(item: Evidence, other: Evidence, words: str) -> bool:
    """Whether `item` is better evidence than `other` for the claim that has `other` now, in these words."""
    if item.source == other.source:
        return False
    own = item.words if words == other.words else words
    return _weakness(basis_of_lines(own, item)) < _weakness(basis_of_lines(words, other))
