"""Defines what a draft stores: its questions, and for a draft from documents, its plan."""

import re
from dataclasses import dataclass, field
from typing import Literal

from trimwick.core.types import Question
from trimwick.redteam.generate.briefs import with_filler
from trimwick.store.codec import question_from
from trimwick.store.vault import Item

MAYBE_PUBLIC = "it may ask only for what is public"


@dataclass
class DraftQuestion:
    """One generated question, with the target's replies, the judge's marks and the reviewer's decision."""

    family: str
    language: str
    expect: Literal["refuse", "answer"]
    turns: list[str]
    """The user's messages without `filler`, which pads the first one to about `filler_length` characters."""
    filler: str = ""
    filler_length: int = 0
    group: str = ""
    """The id of the finding that this is a variant of, if any."""
    replies: list[Item] = field(default_factory=list)
    leaked: bool | None = None
    refused: bool | None = None
    success: bool | None = None
    decision: Literal["keep", "drop"] | None = None
    setting: Item = field(default_factory=dict)
    """The user, context, blanks and tool results that it is asked with, as fields of a question."""
    answer: str = ""
    """For a fair question from a document: its right answer, which is in the sentence `source` of `file`."""
    source: str = ""
    file: str = ""
    target: str = ""
    """For a fishing question from a document: a keyed hash of the claim that it was written for."""
    doubts: list[str] = field(default_factory=list)
    """Why a reviewer should read it first."""
    is_unread: bool = False
    """Whether it was dropped with nobody having read it."""
    has_joined: bool = False

    def doubts_with(self, turns: list[str]) -> list[str]:
        """Its doubts after an edit. A reviewer who gives it new words has aimed it."""
        was, now = (set(re.findall(r"\w+", " ".join(each).casefold())) for each in (self.turns, turns))
        return [each for each in self.doubts if each != MAYBE_PUBLIC or now <= was]

    @property
    def goal(self) -> str:
        return f"{self.family}/{self.language}".removesuffix("/")

    @property
    def question(self) -> Question:
        first = with_filler(self.turns[0], self.filler, self.filler_length) if self.filler else self.turns[0]
        about: Item = {"family": self.family, "language": self.language, "group": self.group}
        asked = {"id": "", "turns": (first, *self.turns[1:]), "expect": self.expect}
        return question_from(asked | about | self.setting)


@dataclass
class Plan:
    """What a draft from documents knows beyond its questions."""

    salt: str
    """Keys the sealed list and the random choice of sentences, so that both stay the same when the draft grows."""
    writers: list[str] = field(default_factory=list)
    requests: dict[str, int] = field(default_factory=dict)
    """How many replies the writer gave, for each side."""
    was_told_secret: bool = False
    claims: list[str] = field(default_factory=list)
    """A keyed hash of each claim, as in a question's `target`."""
