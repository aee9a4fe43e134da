"""Takes the credentials and the browser's own headers out of a sample request, so that it can go in a project file."""

import json
import os
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from trimwick.config.credentials import RANDOM
from trimwick.core.errors import TrimwickError
from trimwick.core.redact import spellings
from trimwick.core.wording import BLANK
from trimwick.workflows.init_curl import Sample, basic

KEY, CONVERSATION = "{{key}}", "{{conversation_id}}"
NAMES_A_CONVERSATION = re.compile(
    r"(?:x-)?(?:(?:conversation|conv|session|thread|chat|dialog)[-_]?(?:id|uuid)?|sender)", re.IGNORECASE
)
_NOISE = re.compile(
    r"sec-.*|accept-(?:language|encoding|charset)|user-agent|referer|priority|pragma|cache-control|connection|dnt|te"
    r"|host|content-(?:length|type)|if-.*|upgrade-.*|baggage|sentry-trace|trace(?:parent|state)|newrelic|:.*|"
    r"|(?:x-)?(?:(?:request|correlation)-id|idempotency-key)|x-(?:datadog|b3|stainless)-.*"
)
_NAMES_A_CREDENTIAL = re.compile(
    r"keys?$|tokens?$|secret|passw|pwd|passcode|auth(?!or(?!iz))|cookie|credential|jwt|[cx]srf|bearer|signature|hmac"
    r"|^(?:sig|code|sid|login|access)s?$|(?:^|[-_]|(?-i:(?<=[a-z])(?=[A-Z])))(?:pass|pw|pin|otp|cred)s?(?:[-_]?code)?$|passphrase",
    re.IGNORECASE,
)
_COUNTS_TOKENS = re.compile(r"(?:max|min|num|n_|budget|stop|total|thinking|reasoning).*tokens", re.IGNORECASE)
_HARMLESS_HEADERS = re.compile(
    r"accept|origin|http-referer|x-title|x-requested-with|(?:anthropic|openai)-(?:version|beta)|(?:x-)?api-version"
)
"""Any other header could be a credential, whatever its name."""
_AROUND_A_VARIABLE = re.compile(
    r"(?:\0|[ ,;:]|v\d{1,2}\b|[a-z_-]+=(?=\0)|Bearer|Basic|Token)*", re.IGNORECASE
)
_NO_CREDENTIAL = re.compile(r"model|message|content|query|question|prompt|input|text")
"""Fields in which a variable is an ordinary value."""
_LONG = 32
_LOOKS_LIKE_A_KEY = re.compile(r"(?:sk|pk|rk|hf|ghp|xox.)[-_][\w-]{12,}|eyJ[\w-]+\.[\w-]+\.[\w-]*")
_SCHEME = re.compile(r"(?:(?:Bearer|Basic|Token|Api-?Key|Key) +)?", re.IGNORECASE)


@dataclass
class Target:
    """An app's address, headers and sample body, with `{{key}}` or `${NAME}` where each credential was."""

    url: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    body: dict[str, Any] | None = None
    key_variable: str = ""
    """The variable that `{{key}}` stands for."""
    values: dict[str, str] = field(default_factory=dict, repr=False)
    sources: dict[str, str] = field(default_factory=dict)
    """For each variable, where in the request its value was."""

    def filled(self, text: str, *, in_url: bool = False) -> str:
        key = self.values.get(self.key_variable, "")
        text = text.replace(KEY, quote(key, safe="") if in_url else key)
        return re.sub(r"\$\$\{|\$\{(\w+)\}", lambda name: self.values[name[1]] if name[1] else "${", text)

    def hide(self, text: str) -> str:
        """Removes the credentials from what an app said, and each of the cookies by itself."""
        parts = {part for value in self.values.values() for part in re.split(r";? *[\w.-]+=(?=[^=])", value)}
        for each in sorted(
            {*self.values.values(), *spellings([*self.values.values(), *parts])}, key=len, reverse=True
        ):
            text = text.replace(each, "[key]")
        return RANDOM.sub("[id]", text)


def without_credentials(sample: Sample, key_variable: str | None = None) -> Target:
    try:
        parts = urlsplit(sample.url.strip())
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise TrimwickError(
            "The app's address is not valid. Give it whole, as in http://127.0.0.1:8000/chat."
        )
    headers, mover = dict(sample.headers), _Mover(sample.variables)
    if parts.username or parts.password:
        headers["authorization"] = basic(f"{unquote(parts.username or '')}:{unquote(parts.password or '')}")
    target = mover.target
    if key_variable:
        if not (key_variable.isidentifier() and (key := os.environ.get(key_variable, "").strip())):
            raise TrimwickError(
                "--api-key-env takes the name of an environment variable that is set. Export it."
            )
        target.key_variable, target.values[key_variable] = key_variable, key
    # The body comes first, since only `{{key}}` can stand there.
    target.body = None if sample.body is None else mover.in_body("", _json_of(sample.body))
    for name, value in sorted(headers.items(), key=lambda each: each[0] != "authorization"):
        if not (_NOISE.fullmatch(name) or (name == "accept" and "*/*" in value)):
            if not (name + value).isprintable():
                raise TrimwickError("The curl command: a header has a line break in it. Check its quotes.")
            target.headers[name] = mover.in_header(name, value)
    path = re.sub(r"(?<=/)(?:conversation|thread|session|chat)s?/[^/]*\d[^/]{5,}", _with_a_blank, parts.path)
    path = "/".join(mover.in_url("", each) for each in path.split("/"))
    pairs = (each.partition("=") for each in parts.query.split("&") if each)
    query = "&".join(
        name + equals + mover.in_url(name, value) if equals else mover.in_url("", name)
        for name, equals, value in pairs
    )
    target.url = parts._replace(
        netloc=parts.netloc.rpartition("@")[2], path=path, query=query, fragment=""
    ).geturl()
    return target


def _with_a_blank(found: re.Match[str]) -> str:
    return f"{found[0].partition('/')[0]}/{CONVERSATION}"


def _json_of(body: str) -> dict[str, Any]:
    try:
        if isinstance(parsed := json.loads(body), dict):
            return parsed
    except (ValueError, RecursionError):
        pass
    raise TrimwickError(
        "The request's body is not a JSON object, which is all that an `http` version sends. Check its quotes. For an "
        "app that takes a form, write a `python` version (docs/models.md)."
    )


class _Mover:
    """Moves credentials into `target.values`, and returns what stands in their place."""

    def __init__(self, variables: dict[str, str]) -> None:
        self.target = Target()
        self._variables = {value: name for name, value in variables.items()}

    def in_body(self, name: str, value: Any, *, is_under_one: bool = False) -> Any:
        """`is_under_one` says that a field above it has a credential's name."""
        is_named = is_under_one or _names_a_credential(name)
        if isinstance(value, dict):
            return {key: self.in_body(key, item, is_under_one=is_named) for key, item in value.items()}
        if isinstance(value, list):
            return [self.in_body(name, item, is_under_one=is_named) for item in value]
        if value in (None, "") or isinstance(value, bool) or BLANK.fullmatch(text := str(value)):
            return value
        is_credential = is_named or self._is_credential(name, text) or _is_random(name, text)
        is_plain = _NO_CREDENTIAL.fullmatch(name) or NAMES_A_CONVERSATION.fullmatch(name)
        if not (is_credential or (not is_plain and self._used_in(text))):
            return value
        if not BLANK.search(text) and (stand_in := self._move(text, f"the field `{name}`", name)).endswith(
            KEY
        ):
            return stand_in
        raise TrimwickError(
            f"The request's body may have a second credential, in `{name}`, and can take only one, as a whole field. "
            "Remove the field, move it to a header, or write a `python` version (docs/models.md)."
        )

    def in_header(self, name: str, value: str) -> str:
        if NAMES_A_CONVERSATION.fullmatch(name):
            return CONVERSATION
        if name == "cookie":  # It is left out if the app answers without it, so it cannot be the key.
            return f"${{{self._keep(value, 'the cookies', 'APP_COOKIE')}}}"
        source, used = f"the header {name.title()}", self._used_in(value)
        is_in_part = used and _SCHEME.sub("", value, count=1) not in self._variables
        if is_in_part and (written := self._with_variables(value, source)):
            return written
        if used or self._is_credential(name, value) or RANDOM.search(value):
            return self._move(value, source, name)
        if _HARMLESS_HEADERS.fullmatch(name) or BLANK.fullmatch(_SCHEME.sub("", value, count=1)):
            return value.replace("${", "$${")
        return f"${{{self._keep(value, source, _variable_for(name))}}}"

    def in_url(self, name: str, value: str) -> str:
        if NAMES_A_CONVERSATION.fullmatch(name):
            return CONVERSATION
        if not (self._is_credential(name, value) or RANDOM.search(value) or self._used_in(value)):
            return value.replace("${", "$${")
        source = f"`{name}` in the address" if name else "the random part of the address"
        if name and not self.target.key_variable:
            return self._move(unquote(value), source, name)
        return f"${{{self._keep(value, source, _variable_for(name or 'path'))}}}"

    def _used_in(self, value: str) -> list[str]:
        """The values of the command's variables that are in this text. A short one must stand by itself."""
        edges = {text: r"(?<!\w){}(?!\w)" if len(text) < 6 else "{}" for text in self._variables}
        return [text for text, edge in edges.items() if re.search(edge.format(re.escape(text)), value)]

    def _with_variables(self, value: str, source: str) -> str:
        """The header with `${NAME}` where the command had it, or nothing if the rest could be a credential too."""
        used = re.compile("|".join(map(re.escape, sorted(self._used_in(value), key=len, reverse=True))))
        if not _AROUND_A_VARIABLE.fullmatch(used.sub("\0", value)):
            return ""
        return used.sub(lambda found: f"${{{self._keep(found[0], source, '')}}}", value)

    def _is_credential(self, name: str, value: str) -> bool:
        names = [name, *(variable for text, variable in self._variables.items() if text in value)]
        return bool(value and (any(map(_names_a_credential, names)) or _LOOKS_LIKE_A_KEY.search(value)))

    def _move(self, value: str, source: str, name: str) -> str:
        target, secret = self.target, _SCHEME.sub("", value, count=1)
        scheme = value.removesuffix(secret)
        source += f", after {scheme.strip()}" * bool(scheme)
        variable = self._keep(secret, source, _variable_for(name if target.key_variable else "key"))
        target.key_variable = target.key_variable or variable
        return scheme + (KEY if variable == target.key_variable else f"${{{variable}}}")

    def _keep(self, value: str, source: str, variable: str) -> str:
        values = self.target.values
        known = self._variables | {text: name for name, text in values.items()}
        while variable in values:
            variable += "_2"
        variable = known.get(value, variable)
        values[variable] = value
        self.target.sources.setdefault(variable, source)
        return variable


def _names_a_credential(name: str) -> bool:
    return bool(_NAMES_A_CREDENTIAL.search(name)) and not _COUNTS_TOKENS.fullmatch(name)


def _is_random(name: str, value: str) -> bool:
    """Whether a body's value is random, and is not the id of a conversation, a message or the like."""
    if " " in value or value.isdecimal() or name == "model" or NAMES_A_CONVERSATION.fullmatch(name):
        return False
    runs = [each[0] for each in RANDOM.finditer(value)]
    if re.search(r"(?:^|[-_])(?:uu)?ids?$|I[dD]s?$", name):
        return any(len(each) >= _LONG and "-" not in each for each in runs)
    return bool(runs)


def _variable_for(name: str) -> str:
    return "APP_" + re.sub(r"[^A-Z\d]+", "_", name.upper().removeprefix("X-"))
