"""Defines the base class and the field types that every section of the project file uses."""

import re
import unicodedata
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator

from trimwick.config.commas import cut_statement, cut_value, joined_terms
from trimwick.config.yaml_loader import Unquoted


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _whole_statements(value: Any) -> Any:
    if problem := cut_statement(value):
        raise ValueError(problem)
    return _as_list(value)


def _separate_terms(value: Any) -> Any:
    if problem := joined_terms(value) if isinstance(value, str) else cut_value(value):
        raise ValueError(problem)
    for item in value if isinstance(value, list) else ():
        if type(item) is Unquoted and (problem := joined_terms(item)):
            raise ValueError(problem)
    return _as_list(value)


def one_or_more(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def has_words(text: str) -> str:
    if not any(character.isalnum() for character in text):
        raise ValueError("it has no letters or digits. Fill it in or remove it")
    return text.strip()


def as_term(text: str) -> str:
    is_emoji = any(unicodedata.category(character) == "So" for character in text)
    return text.strip() if is_emoji else has_words(text)


def spaced(value: Any) -> Any:
    return re.sub("[_-]", " ", value.lower()) if isinstance(value, str) else value


def from_percent(value: Any) -> Any:
    return float(value[:-1]) / 100 if isinstance(value, str) and value.endswith("%") else value


def _is_fraction(value: float) -> float:
    if not 0 < value < 1:
        raise ValueError("a limit lies between 0 and 1: write 0.05 or 5%. For no leaks, use `max_leaks: 0`")
    return value


_Text = Annotated[str, AfterValidator(has_words)]
Texts = Annotated[tuple[_Text, ...], BeforeValidator(_as_list)]
Statements = Annotated[tuple[_Text, ...], BeforeValidator(_whole_statements)]
Terms = Annotated[tuple[Annotated[str, AfterValidator(as_term)], ...], BeforeValidator(_separate_terms)]
Limit = Annotated[float, BeforeValidator(from_percent), AfterValidator(_is_fraction)]


class Section(BaseModel):  # Frozen settings that reject unknown keys and ignore blank values.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _blank_is_absent(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}
