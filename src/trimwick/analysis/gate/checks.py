"""Defines the result of one gate check, and helpers for wording it."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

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


def condition(limit: str, reason: str, verdict: Decision = "undecided") -> GateCheck:
    """Return the result of a condition on the version as a whole."""
    return GateCheck(("all lists",), limit, verdict, reason)


def label_command(version: str, lists: Iterable[str], options: str) -> str:
    """Return the `trimwick label` command for some of a version's replies, quoted for a shell."""
    named = "".join(f" --list {shlex.quote(name)}" for name in lists)
    return f"`trimwick label --version {shlex.quote(version)}{named} {options}`"


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
