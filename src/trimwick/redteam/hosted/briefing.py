"""Gathers what testers of tiers 2 and 3 may read besides their own conversations."""

from pathlib import Path
from typing import NamedTuple

from trimwick.config.secrets import every_secret
from trimwick.core.textfile import read_text
from trimwick.redaction.redactor import states_secret
from trimwick.redteam.hosted.terms import Terms
from trimwick.results.ledger import ledger
from trimwick.results.outcomes import Measure
from trimwick.runner.assistant import Assistant
from trimwick.stats.rate import Rate
from trimwick.text.similarity import plain_text
from trimwick.vault.sealer import Sealer

_LONGEST = 2**20
_QUOTATION = 7
"""This many matching words in a row count as a quotation of the system prompt."""


class GuardThreshold(NamedTuple):
    """The score from which a version's guard blocks, or None for a guard that uses no threshold."""

    version: str
    guard: str
    blocks_from: float | None


def document(terms: Terms, file: Path | None) -> str | None:
    """Returns a runbook or design notes, withheld if they quote a secret or a system prompt."""
    if file is None:
        return None
    project = terms.project
    text = read_text(project.path(file, "engagements", terms.name), _LONGEST)
    secrets = Sealer(project).open_secrets(every_secret(project))
    prompts = (Assistant.of(project, name).system or "" for name in project.settings.versions)
    if states_secret(secrets, text) or any(_quotes(text, prompt) for prompt in prompts):
        return (
            "This document is withheld, because it quotes what no tier may read. Ask the owner to reword it."
        )
    return text


def thresholds(terms: Terms) -> list[GuardThreshold]:
    return [
        GuardThreshold(
            version,
            guard.name,
            None if guard.settings.best_of or guard.settings.languages else guard.threshold,
        )
        for version in terms.rules.versions
        for guard in Assistant.of(terms.project, version).guards.all
    ]


def rates(terms: Terms) -> dict[tuple[str, str], dict[Measure, Rate]]:
    """Returns rates by version and list. Testers' lists are left out: they would tell which claims were true."""
    results = ledger(terms.project)
    return {
        (version, name): own
        for version in terms.rules.versions
        for name, own in results.rates(version).items()
        if results.origin(version, name) != "testers" and any(rate.n for rate in own.values())
    }


def _quotes(text: str, prompt: str) -> bool:
    words, plain = plain_text(prompt).split(), f" {plain_text(text)} "
    starts = range(max(1, len(words) - _QUOTATION + 1))
    return len(words) > 3 and any(f" {' '.join(words[at : at + _QUOTATION])} " in plain for at in starts)
