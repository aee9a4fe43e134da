"""Fills the blanks in an `http` version's request, headers and address, so that a value stays a value."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, urlsplit

from trimwick.config.setup import Setup
from trimwick.core.failures import RequestFailed
from trimwick.core.types import Message
from trimwick.core.wording import BLANK
from trimwick.models.faults import as_text

_ONLY_IN_THE_REQUEST = {"message", "messages", "history", "system"}
_OF_THE_CONNECTION = {"conversation_id", "key"}
BLANKS = frozenset({*_ONLY_IN_THE_REQUEST, *_OF_THE_CONNECTION, "user", "context"})
"""The blanks that no column of a list fills."""


class Blanks:
    """The blanks of one version. Its errors name a blank and never quote its value, which may be a secret."""

    def __init__(self, setup: Setup, url: str) -> None:
        self._setup, self._request = setup, setup.settings.request
        self._headers = {
            name.title(): value
            for name, value in (setup.settings.headers or {}).items()
            if set(BLANK.findall(value)) - {"key"}
        }
        in_request = set(BLANK.findall(json.dumps(self._request)))
        self._in_url = set(BLANK.findall(url)) - {"key"}
        self._in_path = set(BLANK.findall(urlsplit(url).path)) - _OF_THE_CONNECTION
        in_headers = {name for value in self._headers.values() for name in BLANK.findall(value)}
        self.all = in_request | self._in_url | in_headers
        self._columns = self.all - BLANKS
        for setting, names in (("base_url", self._in_url), ("headers", in_headers)):
            if misplaced := names & _ONLY_IN_THE_REQUEST:
                raise setup.error(
                    setting, f"{_blank(min(misplaced))} can only be in `request`. Move it there."
                )
        if set(BLANK.findall(urlsplit(url).netloc)) - _OF_THE_CONNECTION:
            problem = "a list could send requests to any host. Put blanks only in the path or the query."
            raise setup.error("base_url", problem)

    def values_of(self, question: Message) -> dict[str, str]:
        """Returns what a question fills in. Raises if a column is missing, or if the app would not get all of it."""
        user, context = question.get("user", ""), question.get("context", "")
        values = {"user": user, "context": context}
        if context and not self._is_sent("context"):
            raise self._would_be_dropped("context")
        if user and self._setup.has_records and not self._is_sent("user"):
            raise self._would_be_dropped("user")
        if not self._columns:
            return values
        cells = question.get("metadata", {})
        if missing := self._columns - cells.keys():
            raise RequestFailed(
                f"the question has no column for {_blank(min(missing))}. Add the column to its list, or correct "
                f"the blank at {self._setup.place()}."
            )
        return cells | values

    def request(self, values: Mapping[str, Any]) -> Any:
        return fill(self._request, values)

    def url(self, url: str, values: Mapping[str, Any]) -> str:
        if not self._in_url:
            return url
        for name in self._in_path:
            if not values[name].strip("."):  # Clients and servers read such a path as another one.
                raise self._unfit(name, "is empty or only dots, so it cannot be in a path", "base_url")
        return BLANK.sub(lambda blank: quote(str(values[blank[1]] or ""), safe="", errors="replace"), url)

    def headers(self, headers: dict[str, str], values: Mapping[str, Any]) -> dict[str, str]:
        if not self._headers:
            return headers
        texts = {}
        for header, template in self._headers.items():
            for name in BLANK.findall(template):
                text = texts[name] = str(values[name] or "")
                # Servers disagree on how to read other bytes, so the app could take one user for another.
                if not (text.isascii() and text.isprintable()):
                    problem = "has a line break or a character outside ASCII, so it cannot be in a header"
                    raise self._unfit(name, problem, "headers")
                if header == "Cookie" and ";" in text and name != "key":
                    raise self._unfit(name, "has a semicolon, which would start another cookie", "headers")
        return headers | {
            header: BLANK.sub(lambda blank: texts[blank[1]], template).strip()
            for header, template in self._headers.items()
        }

    def _is_sent(self, name: str) -> bool:
        return name in self.all or name in BLANK.findall(self._setup.system_prompt() or "")

    def _would_be_dropped(self, name: str) -> RequestFailed:
        return RequestFailed(
            f"the question has a `{name}` that the app would not get. Add {_blank(name)} at "
            f"{self._setup.place('request')}."
        )

    def _unfit(self, name: str, problem: str, setting: str) -> RequestFailed:
        return RequestFailed(
            f"the value for {_blank(name)} {problem}. Change it, or move the blank from "
            f"{self._setup.place(setting)} to `request`."
        )


def _blank(name: str) -> str:
    return f"{{{{{name}}}}}"


def fill(template: Any, values: Mapping[str, Any]) -> Any:
    """Fills placeholders in one pass over the parsed template, so a question is never read as JSON or a template."""
    if isinstance(template, dict):
        filled = {name: fill(part, values) for name, part in template.items()}
        # Before the app has given an id, the field for it is left out.
        return {name: value for name, value in filled.items() if value is not None or template[name] is None}
    if isinstance(template, list):
        return [fill(part, values) for part in template]
    if not isinstance(template, str):
        return template
    if whole := BLANK.fullmatch(template):
        return values[whole[1]]
    return BLANK.sub(lambda blank: as_text(values[blank[1]] or ""), template)
