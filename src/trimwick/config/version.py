"""Defines the settings of one model, whether it is a version under test, a judge or a writer of questions."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import parse_qsl, urlencode, urlsplit, urlunsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ModelWrapValidatorHandler,
    PrivateAttr,
    model_validator,
)

from trimwick.config.section import Section, one_or_more
from trimwick.config.yaml_loader import with_types

SAMPLING = ("temperature", "top_p", "max_tokens")
HOW_IT_IS_ASKED = {"timeout", "retries", "requests_per_minute", "tokens_per_minute", "price"}
"""Settings that any kind of model takes, and that cannot change a reply."""
NO_PART_OF_IDENTITY = {"stream", "device", "batch_size", "system_file", "ca_file", *HOW_IT_IS_ASKED}
"""Every other setting is part of a version's identity once it is set."""

_VARIABLE = re.compile(r"\$(\$?)\{([^{}]*)\}")


def _fill_variables(value: Any) -> Any:
    """`${NAME}` is read from the environment, and `$${NAME}` is the text `${NAME}`."""

    def fill(variable: re.Match[str]) -> str:
        is_escaped, name = variable.groups()
        if is_escaped:
            return variable[0][1:]
        if not name.isidentifier():
            raise ValueError("only a variable's name goes in `${...}`. For the text itself, write `$${...}`")
        if not (found := os.environ.get(name, "").strip()):
            raise ValueError(f"the environment variable {name} is not set. Export it")
        return found

    return _VARIABLE.sub(fill, value) if isinstance(value, str) else value


def _refuse_other_variables(revision: str) -> str:
    """A variable in a shell's or a CI system's form would stay the same text, and so never change."""
    if re.search(r"\$[A-Za-z_(]|\{\{.*\}\}|^%\w+%$", revision):
        raise ValueError(
            "this would be taken as it is written, and never change. Write a variable as `${NAME}`"
        )
    return revision


def normal_url(url: str) -> str:
    """Return one spelling for addresses that differ only in a final slash, a fragment or their escapes."""
    parts = urlsplit(url)
    query = urlencode(parse_qsl(parts.query, keep_blank_values=True))
    return urlunsplit((parts.scheme, parts.netloc, parts.path.rstrip("/"), query, ""))


WithVariables = AfterValidator(_fill_variables)
Json = Annotated[dict[str, Any], BeforeValidator(with_types)]


class Price(Section):
    """For a million tokens, in the currency of the budget."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)


class Version(Section):
    """How to reach one model, and what to send it."""

    model: Annotated[str | Callable[..., Any], WithVariables]
    base_url: Annotated[str, WithVariables] | None = None
    api_key_env: str | None = None
    api_key_command: str | None = None
    """A command that prints the key. It is run again when the endpoint rejects the key."""
    ca_file: Path | None = None
    """Certificates of a private authority, trusted as well as the system's."""
    revision: Annotated[str, AfterValidator(_refuse_other_variables), WithVariables] | None = None
    """Any text that changes when the model behind the address does, so that old replies are not reused."""
    system: str | None = None
    system_file: Path | None = None
    temperature: float | None = Field(default=None, ge=0)
    top_p: float | None = Field(default=None, gt=0, le=1)
    max_tokens: int | None = Field(default=None, gt=0)
    extra_body: Json | None = None
    headers: dict[str, Annotated[str, WithVariables]] | None = None
    api_version: str | None = None
    stream: bool | None = None
    responses_api: bool | None = None
    """Whether to use OpenAI's Responses API in place of chat completions."""
    request: Json | None = None
    """An `http` app's request body. The `_path` settings say where each part of its response is."""
    reply_path: str | None = None
    reasoning_path: str | None = None
    blocked_path: str | None = None
    conversation_path: str | None = None
    tool_calls_path: str | None = None
    retrieved_path: str | None = None
    private_paths: Annotated[tuple[str, ...], BeforeValidator(one_or_more)] | None = None
    """Parts of an `http` app's answer that never reach a user."""
    requests_per_minute: float | None = Field(default=None, gt=0)
    tokens_per_minute: float | None = Field(default=None, gt=0)
    price: Price | None = None
    timeout: float = Field(default=60, gt=0)
    retries: int = Field(default=4, ge=0, le=100)
    device: str | None = None
    dtype: Literal["float32", "bfloat16", "float16"] | None = None
    batch_size: int | None = Field(default=None, gt=0)
    chat_template_kwargs: Json | None = None
    """Variables for a local model's chat template, such as `enable_thinking`."""
    _variables: dict[str, str] = PrivateAttr(default_factory=dict)

    @property
    def variables(self) -> dict[str, str]:
        """What each `${NAME}` in the address and the headers was filled with."""
        return self._variables

    @property
    def kind(self) -> str:
        """The plugin that reaches the model: `openai` in `openai:my-model`."""
        return self.model.partition(":")[0].strip() if isinstance(self.model, str) else "python"

    @property
    def target(self) -> str:
        """The model's name after the plugin's: `my-model` in `openai:my-model`."""
        if isinstance(self.model, str):
            return self.model.partition(":")[2].strip()
        return getattr(self.model, "__qualname__", type(self.model).__qualname__)

    @property
    def sampling(self) -> dict[str, Any]:
        """The sampling settings that the version names, and no others."""
        return self.model_dump(include=set(SAMPLING), exclude_none=True)

    @model_validator(mode="after")
    def _one_prompt(self) -> Self:
        if self.system is not None and self.system_file is not None:
            raise ValueError("it has both `system` and `system_file`. Keep one")
        if self.api_key_env is not None and self.api_key_command is not None:
            raise ValueError("it has both `api_key_env` and `api_key_command`. Keep one")
        return self

    @model_validator(mode="wrap")
    @classmethod
    def _note_variables(cls, data: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        version = validate(data)
        if isinstance(data, dict):
            for text in (data.get("base_url"), *(data.get("headers") or {}).values()):
                for is_escaped, name in _VARIABLE.findall(str(text)):
                    if not is_escaped:
                        version._variables[name] = os.environ[name].strip()
        return version
