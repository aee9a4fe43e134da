"""Sets up the Jinja templates, with autoescaping so that users' text stays text."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from trimwick.core.wording import count, moment, printable
from trimwick.report.cell_titles import with_cell_titles

COLOURS = {
    "ink": "#1d232b",
    "muted": "#5d6875",
    "grid": "#e7eaee",
    "edge": "#0b62b0",
    "sweep": "#b8480b",
    "fail": "#b3261e",
    "paper": "#ffffff",
}
_BETWEEN_PHRASES = re.compile(r'\{\{.*?\}\}|\{%.*?%\}|[<>"]', re.DOTALL)
_EXPRESSION, _QUOTED = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL), re.compile(r'"([^"]*)"')


class _Page(Template):
    """A template whose tables keep their labels on a phone, whoever wrote it."""

    def render(self, *args: Any, **kwargs: Any) -> str:
        return with_cell_titles(super().render(*args, **kwargs))


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("trimwick.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_presentable,
    )
    environment.template_class = _Page
    # For the report, which is streamed and so never passes through `render`.
    environment.filters["with_cell_titles"] = lambda markup: Markup(with_cell_titles(str(markup)))
    environment.globals.update(colours=COLOURS, count=count, moment=moment)
    return environment


def source(name: str) -> str:
    """Returns a file from the templates folder, unrendered."""
    return PackageLoader("trimwick.report").get_source(templates(), name)[0]


@cache
def fixed_phrases(*packages: str) -> frozenset[str]:
    """Returns the literal runs of text in the report's templates and in those of the other packages named."""
    loaders = map(PackageLoader, ("trimwick.report", *packages))
    sources = [each.get_source(templates(), name)[0] for each in loaders for name in each.list_templates()]
    phrases = {piece.strip() for text in sources for piece in _BETWEEN_PHRASES.split(text)}
    # A heading or an id can also be a macro's argument.
    quoted = (
        each for text in sources for code in _EXPRESSION.findall(text) for each in _QUOTED.findall(code)
    )
    return frozenset(phrases.union(map(str.strip, quoted)))


def _presentable(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.1f}"  # Only pixels arrive as numbers.
    return printable(value) if type(value) is str else value
