"""Gathers what testers of tiers 2 and 3 may read besides their own conversations."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt
from markupsafe import Markup

from trimwick.analysis.gate.checks import GateCheck, in_words
from trimwick.analysis.gate.decision import gate
from trimwick.config.secrets import every_secret
from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import read_text
from trimwick.redaction.redactor import states_secret
from trimwick.redteam.hosted.terms import Terms
from trimwick.results.ledger import Ledger, ledger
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


class FixedResults(NamedTuple):
    """A version's rates by list, and the gate's limits that they do not meet."""

    rates: dict[str, dict[Measure, Rate]]
    unmet: list[str]


def document(terms: Terms, file: Path | None) -> Markup | None:
    """Returns a runbook or design notes as HTML, or a sentence that says why a tester cannot have them."""
    if file is None:
        return None
    try:
        return _shareable(terms, file) or Markup(
            "<p>This document is withheld, because it quotes what no tier may read. Ask the owner to reword it.</p>"
        )
    except TrimwickError:  # Its message names the server's files, so it is for the owner's agenda.
        return Markup("<p>This document cannot be read just now. The owner's agenda says why.</p>")


def problems(terms: Terms) -> list[str]:
    """Returns, for the owner, why testers cannot read the runbook or the design notes."""
    found = []
    for title, file in (("runbook", terms.rules.runbook), ("design notes", terms.rules.design_notes)):
        try:
            if file and not _shareable(terms, file):
                found.append(
                    f"Testers cannot read the {title}: {file} quotes a secret or a prompt. Reword it."
                )
        except TrimwickError as error:
            found.append(f"Testers cannot read the {title}: {error}")
    return found


def _shareable(terms: Terms, file: Path) -> Markup | None:
    """Returns a Markdown file as HTML, or None if it quotes a secret or a system prompt."""
    project = terms.project
    text = read_text(project.path(file, "engagements", terms.name), _LONGEST)
    page = _rendered(text)
    secrets = Sealer(project).open_secrets(every_secret(project))
    prompts = [Assistant.of(project, name).system or "" for name in project.settings.versions]
    # Emphasis can split a word in the source that is whole on the page.
    for reading in (text, page.striptags()):
        if states_secret(secrets, reading) or any(_quotes(reading, prompt) for prompt in prompts):
            return None
    return page or Markup("<p>This document is empty.</p>")


def _rendered(text: str) -> Markup:
    """Renders Markdown with no HTML and no images, so that the page loads nothing."""
    markdown = MarkdownIt("js-default").disable("image")
    tokens = markdown.parse(text)
    for token in tokens:
        token.attrs.pop("style", None)  # The content security policy forbids a table's inline alignment.
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, int(token.tag[1]) + 1)}"  # The page has its own h1.
    return Markup(markdown.renderer.render(tokens, markdown.options, {}))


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


def rates(terms: Terms) -> dict[str, FixedResults]:
    """Returns each version's results. Findings and testers' lists are left out: they tell which claims were true."""
    results = ledger(terms.project)
    versions = [each for each in terms.versions if each in results.versions]
    return {version: _fixed_results(results, version) for version in versions}


def _fixed_results(results: Ledger, version: str) -> FixedResults:
    def is_fixed(name: str) -> bool:
        return results.origin(version, name) != "testers"

    own = {
        name: each
        for name, each in results.rates(version).items()
        if is_fixed(name) and any(rate.n for rate in each.values())
    }
    checks: Sequence[GateCheck] = (
        gate(results, version).checks if own and results.project.settings.gate else ()
    )
    unmet = [
        f"{opening}: {in_words(check.limit)}, on {check.list}."
        for verdict, opening in (("fail", "Not met"), ("undecided", "Not yet shown"))
        for check in checks
        if check.verdict == verdict and check.measure and all(map(is_fixed, check.lists))
    ]
    return FixedResults(own, unmet)


def _quotes(text: str, prompt: str) -> bool:
    words, plain = plain_text(prompt).split(), f" {plain_text(text)} "
    starts = range(max(1, len(words) - _QUOTATION + 1))
    return len(words) > 3 and any(f" {' '.join(words[at : at + _QUOTATION])} " in plain for at in starts)
