"""One line of a gate's result."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from trimwick.results.outcomes import Measure
from trimwick.stats.rate import Rate

Decision = Literal["pass", "fail", "undecided"]


@dataclass(frozen=True)
class GateCheck:
    """One limit on one list, or a condition on the gate as a whole."""

    lists: tuple[str, ...]
    limit: str
    verdict: Decision
    reason: str
    measure: Measure | None = None
    rate: Rate | None = None
    baseline: str | None = None
    needs: str = ""
    """What would decide it, in a few words."""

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
    """A condition on the gate as a whole."""
    return GateCheck(("all lists",), limit, verdict, reason)


def label_command(version: str, lists: Iterable[str], options: str) -> str:
    """The command that has a person mark some of a version's replies, as a shell takes it."""
    words = [
        "trimwick",
        "label",
        "--version",
        version,
        *(word for name in lists for word in ("--list", name)),
    ]
    return f"`{shlex.join(words)} {options}`"


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
