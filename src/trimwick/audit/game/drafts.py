"""Keeps each team's draft answer, and merges its members' edits so that none is lost."""

import json
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from trimwick.audit.game.evidence import BASES, Basis, Evidence, basis_of_lines
from trimwick.audit.game.mentions import named_in
from trimwick.audit.game.submissions import LONGEST_LINE, MOST_LINES, MOST_PROMPTS
from trimwick.core.errors import Declined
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
        """Saves a member's fields. `base` has each as it was shown to them; one that it lacks is replaced."""
        with self._database.together():
            draft = self.read()
            changed = {
                name: merged(tidy(base.get(name, text)), tidy(typed[name]), text)
                for name, text in draft.texts.items()
                if name in typed
            }
            return self._write(draft, Draft({**draft.texts, **changed}, draft.evidence))

    def collect(self, items: Mapping[str, Evidence]) -> int:
        """Adds a claim for each item, under its field's name, and returns how many are new.

        An item that says what a claim in the draft says already becomes its evidence, if it is the stronger.
        """
        with self._database.together():
            draft = self.read()
            texts, evidence = dict(draft.texts), dict(draft.evidence)
            known = {_gist(each.words): each.field for each in draft.collected}
            for name, item in items.items():
                words = " ".join(item.text.split())[:LONGEST_LINE]
                if same := known.get(_gist(words)):
                    old, new = (basis_of_lines(texts[same], each) for each in (evidence[same], item))
                    evidence[same] = item if _weakness(new) < _weakness(old) else evidence[same]
                elif words and not texts.get(name):
                    texts[name], evidence[name], known[_gist(words)] = words, item, name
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
    return [each.strip() for each in text.splitlines() if each.strip()]


def _weakness(basis: Basis) -> int:
    return list(BASES).index(basis)


def _gist(words: str) -> Hashable:
    """Texts on the same topics and habits have one gist, since a search finds each quirk in many documents."""
    said = named_in(words)
    return (frozenset(said.topics), frozenset(said.habits)) if said.topics and said.habits else words
