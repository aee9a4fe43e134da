"""Checks a call's arguments against its tool's JSON Schema."""

from typing import Any

from trimwick.core.types import UNPARSED, ToolSpec
from trimwick.core.wording import shortened


class BadSchema(ValueError):
    """A tool's `parameters` are no JSON Schema."""


class Arguments:
    """The check for one tool."""

    def __init__(self, spec: ToolSpec) -> None:
        from jsonschema import Draft202012Validator, SchemaError, validators  # Slow to import.
        from referencing import Registry

        kind = validators.validator_for(spec.parameters, Draft202012Validator)
        try:
            kind.check_schema(spec.parameters)
        except SchemaError as error:
            raise BadSchema(f"{error.json_path}: {shortened(error.message, 200)}") from None
        # With no registry of its own, the library would fetch any address that a `$ref` names.
        self._validator = kind(spec.parameters, registry=Registry())

    def problem(self, arguments: dict[str, Any]) -> str:
        """Says what is wrong with the arguments, in words for the model; "" if nothing is."""
        from referencing.exceptions import Unresolvable

        # These are how `ToolCall.parse` keeps what it could not read.
        if UNPARSED in arguments:
            return "they are not a JSON object"
        if "(repeated)" in arguments:
            return "a key is given twice"
        try:
            error = next(self._validator.iter_errors(arguments), None)
        except (Unresolvable, RecursionError):
            return "they cannot be checked against the tool's schema"
        return f"{error.json_path}: {shortened(error.message, 200)}" if error else ""
