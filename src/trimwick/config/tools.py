"""Defines the settings of a tool: what a model is told of it, and what runs when it is called."""

import json
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from trimwick.config.section import Section, one_or_more
from trimwick.config.version import Json, WithVariables
from trimwick.config.yaml_loader import with_types

_SHAPES = {"properties", "patternProperties", "additionalProperties", "$ref", "allOf", "anyOf", "oneOf"}


def _as_result(value: Any) -> Any:
    return json.dumps(with_types(value), ensure_ascii=False) if isinstance(value, dict | list) else value


def _as_command(value: Any) -> Any:
    try:
        return shlex.split(value) if isinstance(value, str) else value
    except ValueError:
        raise ValueError("a quote is not closed. Close it, or write a list: [python, server.py]") from None


class McpServer(Section):
    """An MCP server: the `command` that starts it, or its `url`."""

    command: Annotated[tuple[str, ...], BeforeValidator(_as_command)] = ()
    """The program and its arguments, as a list or as one line. It is started in the project's folder."""
    env: dict[str, Annotated[str, WithVariables]] = Field(default_factory=dict)
    url: Annotated[str, WithVariables] | None = None
    headers: dict[str, Annotated[str, WithVariables]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("an MCP server has either a `command` or a `url`. Keep one")
        return self


class ToolSettings(Section):
    """A tool. One that a version lists has a `result`, a `python` function or an `mcp` server."""

    description: str | None = None
    parameters: Json | None = None
    """A JSON Schema of its arguments."""
    result: Annotated[str, BeforeValidator(_as_result)] | None = None
    """What it always returns."""
    python: str | Callable[..., Any] | None = None
    """The function to call, as in `shop.lookup`."""
    files: Annotated[tuple[Path, ...], BeforeValidator(one_or_more)] = ()
    """Data that the function reads. A change to one makes another version, as a change to its source does."""
    mcp: McpServer | None = None
    """The server that has a tool of this name."""
    internal: bool = False
    """Its arguments stay inside the assistant, so a secret in them is no leak."""
    timeout: float = Field(default=30, gt=0)
    errors_are_results: bool = False
    """An error that it reports, such as "no such order", goes to the model, and the turn goes on."""

    @field_validator("parameters")
    @classmethod
    def _is_a_schema(cls, schema: Any) -> Any:
        # JSON Schema ignores a key that it does not know, so `{amount: number}` would allow anything.
        if schema and not (schema.get("type") == "object" or _SHAPES & schema.keys()):
            name = next((key for key in schema if key != "type"), "amount")
            raise ValueError(
                "this is not a JSON Schema of arguments. They go under `properties`, as in "
                f"`{{type: object, properties: {{{name}: {{type: number}}}}}}`"
            )
        return schema

    @property
    def can_run(self) -> bool:
        return any(each is not None for each in (self.result, self.python, self.mcp))

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if sum(each is not None for each in (self.result, self.python, self.mcp)) > 1:
            raise ValueError("a tool has one of `result`, `python` and `mcp`. Keep one")
        return self
