"""Describes the product's commands, settings and Python API, one fact a line, in the form of surface.txt."""

import inspect
import typing

import click

import trimwick
from trimwick.cli.main import main

_MOST_ARGUMENTS = 8


def _signature(name, function):
    yield name
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for place, each in enumerate(parameters, start=1):
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield from (f"{name} takes argument {place}", f"{name} takes {each.name} as argument {place}")
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            yield f"{name} takes {each.name}="
        if each.kind == each.VAR_KEYWORD and typing.get_origin(each.annotation) is typing.Unpack:
            yield from (f"{name} takes {key}=" for key in each.annotation.__args__[0].__annotations__)
    needed = sum(each.default is each.empty and each.kind != each.VAR_KEYWORD for each in parameters)
    yield from (f"{name} needs at most {number}" for number in range(needed, _MOST_ARGUMENTS))


def _members(name, kind):
    """Fields, properties, methods, and the attributes that `__init__` sets."""
    fields = [each for base in kind.__mro__ for each in inspect.get_annotations(base)]
    assigned = getattr(getattr(kind.__init__, "__code__", None), "co_names", ())
    for member in {*dir(kind), *fields, *assigned}:
        if not member.startswith("_"):
            value = inspect.getattr_static(kind, member, None)
            if inspect.isfunction(value) or isinstance(value, classmethod):
                yield from _signature(f"{name}.{member}", getattr(kind, member))
            else:
                yield f"{name}.{member}"


def _result(name, function):
    """The members of what it returns, or of each item if it returns several."""
    kind = inspect.signature(function).return_annotation
    if isinstance(kind, str):
        kind = function.__globals__.get(kind)
    kind = (typing.get_args(kind) or [kind])[-1]
    if inspect.isclass(kind) and kind.__module__.startswith("trimwick"):
        yield from _members(f"{name}()", kind)


def python():
    for name in trimwick.__all__:
        thing, line = getattr(trimwick, name), f"python {name}"
        if not inspect.isclass(thing):
            yield from (*_signature(line, thing), *_result(line, thing))
            continue
        yield from (line, *_members(line, thing))
        if name in ("ModelError", "Recipe", "Reply", "Verdict", "Workbench"):
            yield from _signature(line, thing)
        for member, method in inspect.getmembers(thing, inspect.isfunction):
            yield from _result(f"{line}.{member}", method)


def protocols():
    """The product calls a plugin's methods, so each is described whole: one more argument breaks a plugin."""
    for kind in (trimwick.Model, trimwick.Judge, trimwick.Engine):
        yield from (f"protocol {kind.__name__}.{each}" for each in inspect.get_annotations(kind))
        for name, method in inspect.getmembers(kind, inspect.isfunction):
            if not name.startswith("_"):
                parameters = list(inspect.signature(method).parameters.values())[1:]
                names = ", ".join(each.name + "=" * (each.kind == each.KEYWORD_ONLY) for each in parameters)
                yield f"protocol {kind.__name__}.{name}({names}){' async' * inspect.iscoroutinefunction(method)}"


def commands(command=main, path="trimwick"):
    yield f"command {path}"
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    yield from (f"command {path} argument {number}" for number in range(1, len(arguments) + 1))
    for each in command.params:
        is_option = isinstance(each, click.Option)
        flags = (*each.opts, *each.secondary_opts) if is_option else ()
        yield from (f"command {path} {flag}" for flag in flags)
        name = each.opts[-1] if is_option else f"argument {arguments.index(each) + 1}"
        yield from (f"command {path} {name} {choice}" for choice in getattr(each.type, "choices", ()))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{path} {name}")


def settings():
    """Each key by its path in the project file, where `*` is a name that the user chooses."""
    schema = trimwick.project_schema()

    def keys(shape, path):
        if not isinstance(shape, dict):
            return
        if "$ref" in shape:
            yield from keys(schema["$defs"][shape["$ref"].rpartition("/")[2]], path)
        for each in (*shape.get("anyOf", ()), *shape.get("oneOf", ()), shape.get("items")):
            yield from keys(each, path)
        for each in (shape.get("additionalProperties"), *shape.get("patternProperties", {}).values()):
            yield from keys(each, (*path, "*"))
        for key, each in shape.get("properties", {}).items():
            yield f"setting {'.'.join((*path, key))}"
            yield from keys(each, (*path, key))

    return keys(schema, ())
