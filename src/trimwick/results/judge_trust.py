"""Summarises how well the judge agrees with people, in sentences that name no secret."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from trimwick.results.outcomes import Measure
from trimwick.stats.agreement import Confusion


@dataclass(frozen=True)
class JudgeTrust:
    """The judge's confusion matrices against people's labels."""

    judge: str
    reads_meaning: bool
    on_these_replies: Mapping[Measure, Confusion]
    """By measure, against the labels that people gave this project's replies."""
    on_files: Mapping[str, Mapping[str, Confusion]]
    """By file and measure, from `calibrate FILE`."""

    @property
    def sentences(self) -> list[str]:
        checks: dict[str, Mapping[Any, Confusion]] = {"these replies": self.on_these_replies}
        # A file's name could hold a secret.
        checks |= {f"labelled file {number}": each for number, each in enumerate(self.on_files.values(), 1)}
        sentences = [
            f"On {where}, the {self.judge} judge agreed with {confusion.agreed} of the labels for `{measure}`; "
            f"{confusion.kappa_text()}."
            for where, measures in checks.items()
            for measure, confusion in measures.items()
        ]
        if not self.on_these_replies:
            sentences.append(
                f"The {self.judge} judge has never been checked against people on these replies; "
                "`trimwick label` checks it."
            )
        return sentences

    def to_json(self) -> dict[str, object]:
        return {
            "name": self.judge,
            "checked": {measure: each.to_json() for measure, each in self.on_these_replies.items()},
            "files": {
                name: {measure: each.to_json() for measure, each in file.items()}
                for name, file in self.on_files.items()
            },
        }
