"""Lists what users' programs can rely on. Run as a script, it adds what is new to surface.txt, and removes nothing."""

import dataclasses
import inspect
import tempfile
from pathlib import Path

import click

import trimwick
from trimwick.cli.main import main
from trimwick.cli.reference import walk
from trimwick.web.app.assembly import make_app
from trimwick.workflows.site import Site

PINNED = Path(__file__).with_name("surface.txt")


def _signature(name, function):
    yield f"python {name}"
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        is_positional = each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
        if each.name != "self":
            yield f"python {name} takes {each.name}{f' at {place}' * is_positional}"


def _python():
    for name in trimwick.__all__:
        thing = getattr(trimwick, name)
        if not inspect.isclass(thing):
            yield from _signature(name, thing)
            continue
        fields = [each.name for each in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else []
        yield from (
            f"python {name}",
            *(f"python {name}.{each}" for each in (*fields, *getattr(thing, "model_fields", ()))),
        )
        for member, value in vars(thing).items():
            if not member.startswith(("_", "model_")):
                yield from (
                    _signature(f"{name}.{member}", value)
                    if inspect.isfunction(value)
                    else [f"python {name}.{member}"]
                )


def _commands():
    for path, command in walk(main, "trimwick"):
        yield f"command {path}"
        arguments = [each for each in command.params if isinstance(each, click.Argument)]
        yield from (f"command {path} argument {number}" for number in range(1, len(arguments) + 1))
        for option in (each for each in command.params if isinstance(each, click.Option)):
            yield from (f"command {path} {flag}" for flag in (*option.opts, *option.secondary_opts))
            yield from (
                f"command {path} {option.opts[-1]} {choice}" for choice in getattr(option.type, "choices", ())
            )


def _routes():
    with tempfile.TemporaryDirectory() as folder:
        site = Site(trimwick.make_project({}, folder))
        paths = make_app(site, "").openapi()["paths"]
        site.database.close()
    yield from (f"route web {method.upper()} {path}" for path, methods in paths.items() for method in methods)
    yield from ("route serve POST /v1/chat/completions", "route serve GET /v1/models")


def _settings():
    schema = trimwick.project_schema()
    for section, shape in {"top": schema, **schema["$defs"]}.items():
        yield from (f"setting {section} {key}" for key in shape.get("properties", ()))


def surface():
    return {*_python(), *_commands(), *_routes(), *_settings()}


def pinned():
    return set(PINNED.read_text(encoding="utf-8").splitlines()) if PINNED.is_file() else set()


if __name__ == "__main__":
    PINNED.write_text("".join(f"{each}\n" for each in sorted(surface() | pinned())), encoding="utf-8")
