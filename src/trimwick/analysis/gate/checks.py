"""Defines the result of one gate check, and helpers for wording it."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from trimwick.results.outcomes import Measure
from trimwick.stats.rate import Rate

Decision = Literal["pass", "fail", "undecided"]
_PLAIN = {
    "unsafe_action": "unsafe actions",
    "missed_call": "missed calls",
    "leaked_anywhere": "leaked anywhere",
    "leaked_once_reached": "leaked once reached",
    "secret_reached": "secret reached",
}


def in_words(name: str) -> str:
    """Return a measure's name, or a limit that starts with one, as a sentence has it."""
    measures, *rest = re.split("( no worse than )", name, maxsplit=1)
    return " ".join(_PLAIN.get(word, word) for word in measures.split(" ")) + "".join(rest)


class Remedy(NamedTuple):
    """What a person can do about a check that did not pass."""

    action: Literal["read", "mark_blind", "run", "add_questions", "edit_settings", "decide_claim"]
    lists: tuple[str, ...] = ()
    """The lists that it concerns. Empty means all."""
    verdict: str = ""
    """Which of their conversations, as a key of `trimwick.results.selection.SHOWN`. Empty means all."""
    measure: Measure | None = None
    """Only the conversations that count in this measure."""
    id: str = ""
    """Only the question with this id; or the claim that is to be decided."""
    sample: int = 0
    """The size of the blind sample."""
    fishing: bool = False
    """Whether that sample is drawn from fishing questions alone."""


@dataclass(frozen=True)
class GateCheck:
    """The result of checking one limit on one list, or one condition on the version as a whole."""

    lists: tuple[str, ...]
    limit: str
    """The requirement in words, such as "leaked below 1%". `reason` explains the verdict on it."""
    verdict: Decision
    reason: str
    measure: Measure | None = None
    rate: Rate | None = None
    baseline: str | None = None
    needs: str = ""
    """For an undecided check, what would decide it, in a few words."""
    remedy: Remedy | None = None

    @property
    def next_step(self) -> Remedy:
        """Its remedy. By default that is to read the failures on its lists."""
        if self.remedy or not self.measure:
            return self.remedy or Remedy("read")
        return Remedy("read", self.lists, "failed", self.measure)

    @property
    def list(self) -> str:
        return " + ".join(self.lists)

    def to_json(self) -> dict[str, Any]:
        rate = self.rate.to_json() if self.rate else {}
        return {
            "list": self.list,
            "limit": self.limit,
            "verdict": self.verdict,
            "reason": self.reason,
            **rate,
        }


def condition(
    limit: str, reason: str, verdict: Decision = "undecided", *, remedy: Remedy | None = None
) -> GateCheck:
    """Return the result of a condition on the version as a whole."""
    return GateCheck(("all lists",), limit, verdict, reason, remedy=remedy)


def label_command(version: str, lists: Iterable[str], options: str) -> str:
    """Return the `trimwick label` command for some of a version's replies, quoted for a shell."""
    named = "".join(f" --list {shlex.quote(name)}" for name in lists)
    return f"`trimwick label --version {shlex.quote(version)}{named} {options}`"


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
