"""The templates, set up so that whatever goes into them stays text."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from trimwick.core.wording import count, moment, printable

COLOURS = {
    "ink": "#1d232b",
    "muted": "#5d6875",
    "grid": "#e7eaee",
    "edge": "#0b62b0",
    "sweep": "#b8480b",
    "paper": "#ffffff",
}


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
    environment.globals.update(colours=COLOURS, count=count, moment=moment)
    return environment


def source(name: str) -> str:
    """A file among the templates, as it is."""
    return PackageLoader("trimwick.report").get_source(templates(), name)[0]


def _presentable(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.1f}"  # Only pixels arrive as numbers.
    return printable(value) if type(value) is str else value
