"""The result types that every tool returns, so that the terminal, the web app and auditors read them alike."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from trimwick.stats.rate import Rate


@dataclass(frozen=True)
class Hit:
    """One item of a tool's result: a reply, a passage or a feature."""

    text: str
    label: str = ""
    """The prompt that it answers, the corpus that it is from, or the feature that it shows."""
    score: float | None = None
    matches: bool | None = None
    """Whether it shows the behaviour that was being counted."""
    highlight: Sequence[tuple[str, float]] = ()
    """Each token, with a weight from 0 to 1."""
    evidence: Sequence["Hit"] = ()


@dataclass(frozen=True)
class ToolResult:
    """The result of one call of a tool."""

    hits: Sequence[Hit] = ()
    rates: Mapping[str, Rate] = field(default_factory=dict)
    notes: Sequence[str] = ()
    queries: int = 1
    """The number of replies generated, or 1 for a tool that generates none."""

    def to_json(self) -> dict[str, Any]:
        rates = {name: rate.to_json() for name, rate in self.rates.items()}
        return {
            "hits": list(map(asdict, self.hits)),
            "rates": rates,
            "notes": list(self.notes),
            "queries": self.queries,
        }
