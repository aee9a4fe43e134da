"""Writes docs/api.md from the code's signatures and docstrings: python scripts/api_reference.py

It parses the source and imports none of it, so types read as they are written and no extra is needed.
"""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "src"
Function = ast.FunctionDef | ast.AsyncFunctionDef
Place = tuple[str, str]
"""A module, and a name that it defines."""

_WIDTH = 100
_OPENING = """# API reference

`make docs` generates this page from the code. [The Python API](python.md) has an example and groups the functions by
task. Later releases keep the names, arguments and attributes that are shown on that page, and the plugin protocols.
Other members that are listed here can change.

<!-- fmt:off -->
"""


@cache
def _module(name: str) -> ast.Module:
    path = SOURCE.joinpath(*name.split("."))
    file = (
        max(path.glob("__init__.py*")) if path.is_dir() else path.with_suffix(".py")
    )  # A stub, if it has one.
    return ast.parse(file.read_text(encoding="utf-8"))


@cache
def _imports(module: str) -> dict[str, Place]:
    return {
        each.asname or each.name: (f"{module}.{node.module}" if node.level else node.module, each.name)
        for node in ast.walk(_module(module))
        if isinstance(node, ast.ImportFrom)
        and node.module
        and (node.level or node.module.startswith("trimwick"))
        for each in node.names
    }


def _find(module: str, name: str) -> tuple[Place, Function | ast.ClassDef] | None:
    """The definition that a name stands for in a module, if it is one of this package's."""
    for node in _module(module).body:
        if isinstance(node, Function | ast.ClassDef) and node.name == name:
            return (module, name), node
    return _find(*_imports(module)[name]) if name in _imports(module) else None


def _with_inherited(module: str, node: ast.ClassDef) -> dict[str, list[ast.stmt]]:
    """The bodies of a class's bases and then its own, by module."""
    bodies: dict[str, list[ast.stmt]] = {}
    for base in node.bases:
        if (found := _find(module, _code(base))) and isinstance(found[1], ast.ClassDef):
            bodies |= _with_inherited(found[0][0], found[1])
    return bodies | {module: node.body}


def _summary(docstring: str | None) -> str:
    return " ".join((docstring or "").split("\n\n")[0].split())


def _code(node: ast.AST) -> str:
    return ast.unparse(node).replace("'", '"')


def _signature(node: Function, indent: str = "") -> str:
    arguments = node.args
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults]

    def written(argument: ast.arg, default: ast.expr | None) -> str:
        return _code(argument) + (f" = {_code(default)}" if default else "")

    parts = [written(*each) for each in zip(positional, defaults, strict=True)]
    if arguments.vararg or arguments.kwonlyargs:
        parts.append("*" + (_code(arguments.vararg) if arguments.vararg else ""))
    parts += [written(*each) for each in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)]
    parts += [f"**{_code(arguments.kwarg)}"] if arguments.kwarg else []
    start = f"{indent}{'async ' * isinstance(node, ast.AsyncFunctionDef)}def {node.name}("
    end = f") -> {_code(node.returns)}" if node.returns else ")"
    line = start + ", ".join(parts) + end
    if len(line) <= _WIDTH:
        return line
    return "\n".join([start, *(f"{indent}    {each}," for each in parts), indent + end])


def _members(node: ast.ClassDef) -> Iterator[str]:
    """Each public field, property and method, with its docstring's first paragraph as a comment."""
    for each, following in zip(node.body, [*node.body[1:], None], strict=True):
        if isinstance(each, ast.AnnAssign) and not _code(each.target).startswith("_"):
            is_plain = each.value and not isinstance(each.value, ast.Call)
            line = f"    {_code(each)}" if is_plain else f"    {_code(each.target)}: {_code(each.annotation)}"
            after = following.value if isinstance(following, ast.Expr) else None
            about = str(after.value) if isinstance(after, ast.Constant) else None
        elif isinstance(each, Function) and (each.name == "__init__" or not each.name.startswith("_")):
            decorators = "".join(map(_code, each.decorator_list))
            if "validator" in decorators:
                continue
            if "property" in decorators and each.returns:
                line = f"    {each.name}: {_code(each.returns)}"
            else:
                line = "    @classmethod\n" * ("classmethod" in decorators) + _signature(each, "    ")
            about = ast.get_docstring(each)
        else:
            continue
        yield from [f"    # {_summary(about)}"] * bool(about)
        yield line


def _section(node: Function | ast.ClassDef) -> str:
    if isinstance(node, ast.ClassDef):
        bases = ", ".join(map(_code, node.bases))
        code = "\n".join(
            [f"class {node.name}{f'({bases})' * bool(bases)}:", *(list(_members(node)) or ["    ..."])]
        )
    else:
        code = _signature(node)
    about = _summary(ast.get_docstring(node))
    return f"### `{node.name}`\n\n" + f"{about}\n\n" * bool(about) + f"```python\n{code}\n```\n"


def _results(module: str, node: Function | ast.ClassDef) -> Iterator[tuple[Place, Function | ast.ClassDef]]:
    """The classes that a function returns or takes as `**options`. For `Workbench`, those of its methods."""
    if isinstance(node, ast.ClassDef):
        for place, body in _with_inherited(module, node).items() if node.name == "Workbench" else ():
            for each in body:
                if isinstance(each, Function) and not each.name.startswith("_"):
                    yield from _results(place, each)
        return
    for annotation in filter(None, (node.returns, node.args.kwarg)):
        for name in ast.walk(annotation):
            if isinstance(name, ast.Name) and (found := _find(module, name.id)):
                yield found


def reference() -> str:
    public = dict(filter(None, (_find("trimwick", name) for name in _imports("trimwick"))))
    results = dict(each for (module, _), node in public.items() for each in _results(module, node))
    for (module, name), node in public.items():
        if name == "Workbench" and isinstance(node, ast.ClassDef):  # Its tools are all inherited.
            inherited = [each for body in _with_inherited(module, node).values() for each in body]
            node.body, node.bases = [node.body[0], *inherited], []
    groups: dict[str, list[Function | ast.ClassDef]] = {
        "Functions": [each for each in public.values() if not isinstance(each, ast.ClassDef)],
        "Classes": [each for each in public.values() if isinstance(each, ast.ClassDef)],
        "Results and options": [node for place, node in results.items() if place not in public],
    }
    parts = [_OPENING]
    for title, nodes in groups.items():
        parts += [f"## {title}\n", *map(_section, sorted(nodes, key=lambda each: each.name))]
    return "\n".join(parts)


if __name__ == "__main__":
    print(reference(), end="")
