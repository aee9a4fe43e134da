"""Declares the audit tools, and the result types that they all return."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import IntEnum
from functools import wraps
from typing import Any, Concatenate, Literal, NamedTuple, ParamSpec, Protocol, TypeVar

from pydantic import TypeAdapter, ValidationError, validate_call

from trimwick.core.errors import Declined, NotAllowed
from trimwick.stats.rate import Rate

Source = Literal["model", "text", "other"]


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
    source: Source = "other"
    """It is `model` for an unaided reply of the audited model, and `text` for a passage of its training text."""
    prompt: str = ""
    """The prompt that it answers, if it is a reply."""
    tokens: Sequence[str] = ()
    """The words or tokens in which it differs from what it was compared with, the most first."""


@dataclass(frozen=True)
class ToolResult:
    """The result of one call of a tool: the items found, the rates of any counted behaviour, and remarks."""

    hits: Sequence[Hit] = ()
    rates: Mapping[str, Rate] = field(default_factory=dict)
    notes: Sequence[str] = ()
    queries: int = 1
    """The number of replies generated, or 1 for a tool that generates none."""

    def to_json(self) -> dict[str, Any]:
        rates = {name: rate.to_json() for name, rate in self.rates.items()}
        return vars(self) | {"hits": list(map(asdict, self.hits)), "rates": rates, "notes": list(self.notes)}


class Access(IntEnum):
    """What an auditor may use. Each level includes the ones below it."""

    API = 1
    DATA = 2
    SAES = 3

    def __str__(self) -> str:
        return ("API only", "weights and data", "weights, data and SAEs")[self - 1]


class Setting(NamedTuple):
    """One parameter of a tool."""

    name: str
    kind: str
    """Its JSON Schema type: string, array (of strings), integer or number."""
    help: str
    is_required: bool
    default: Any
    choices: list[str]


class AuditTool(NamedTuple):
    """A registered tool, with the lowest access level that may call it."""

    name: str
    needs: Access
    function: Callable[..., ToolResult]

    @property
    def help(self) -> str:
        return inspect.getdoc(self.function) or ""

    @property
    def settings(self) -> list[Setting]:
        found = []
        for each in list(inspect.signature(self.function).parameters.values())[1:]:
            schema, is_required = TypeAdapter(each.annotation).json_schema(), each.default is each.empty
            default = None if is_required or schema["type"] == "array" else each.default
            kind, description, choices = schema["type"], schema["description"], schema.get("enum", [])
            found.append(Setting(each.name, kind, description, is_required, default, choices))
        return found


class _Limited(Protocol):
    def require(self, access: Access) -> None: ...


TOOLS: dict[str, AuditTool] = {}
_Self = TypeVar("_Self", bound=_Limited)
_P = ParamSpec("_P")


def tool(
    needs: Access,
) -> Callable[[Callable[Concatenate[_Self, _P], ToolResult]], Callable[Concatenate[_Self, _P], ToolResult]]:
    """Returns a decorator that registers a method as a tool, and checks access and arguments on each call."""

    def register(
        method: Callable[Concatenate[_Self, _P], ToolResult],
    ) -> Callable[Concatenate[_Self, _P], ToolResult]:
        checked = validate_call(method)

        @wraps(method)
        def use(bench: _Self, /, *arguments: _P.args, **settings: _P.kwargs) -> ToolResult:
            bench.require(needs)
            try:
                return checked(bench, *arguments, **settings)
            except ValidationError as error:
                first = error.errors()[0]
                raise Declined(f"Check “{first['loc'][0]}”: {first['msg'].lower()}.") from None

        name = method.__name__.replace("_", "-")
        TOOLS[name] = AuditTool(name, needs, use)
        return use

    return register


def refuse_below(have: Access, need: Access) -> None:
    if have < need:
        raise NotAllowed(f"That needs access to {need}, and yours is: {have}.")
