"""Builds the JSON Schema that editors check a project file with, including the short forms that the file allows."""

from collections.abc import Callable
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from trimwick.config.settings import Settings

Schema = dict[str, Any]
_TEXT: Schema = {"type": "string"}
_SHORT_FORMS: dict[str, Callable[[Schema], list[Schema]]] = {
    **dict.fromkeys(("_as_list", "_whole_statements", "_separate_terms", "_as_judge"), lambda _: [_TEXT]),
    "one_or_more": lambda full: [full["items"]],
    "from_percent": lambda _: [_TEXT | {"pattern": r"^[\d.]+ ?%$"}],
    "spaced": lambda full: [
        {"enum": [each.replace(" ", mark) for each in full["enum"] for mark in "-_" if " " in each]}
    ],
    "_named": lambda _: [_TEXT, {"type": "array", "items": _TEXT}],
    "_as_judges": lambda full: [
        _TEXT,
        full["items"],
        {"type": "array", "items": {"anyOf": [_TEXT, full["items"]]}},
    ],
    "_as_withholder": lambda _: [_TEXT, {"const": True}],
    "_as_result": lambda _: [{"type": ["object", "array"]}],
    "_false_is_no_limits": lambda _: [{"type": "boolean"}],
}
"""The extra forms that each validator accepts, by its name. `json_schema_input_type` would drop a field's bounds."""


class _Writer(GenerateJsonSchema):
    def function_before_schema(self, schema: Any) -> Schema:
        full = self.generate_inner(schema["schema"])
        short = _SHORT_FORMS.get(schema["function"]["function"].__name__)
        return {"anyOf": [full, *short(full)]} if short else full

    def str_schema(self, schema: Any) -> Schema:
        """Allow a number wherever text is expected, since it is read as the text that was typed."""
        return super().str_schema(schema) | {"type": ["string", "number"]}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def project_schema() -> Schema:
    """Return the JSON Schema of `trimwick.yaml`."""
    schema = Settings.model_json_schema(schema_generator=_Writer)
    return {"$schema": _Writer.schema_dialect, **schema, "title": "trimwick.yaml"}
