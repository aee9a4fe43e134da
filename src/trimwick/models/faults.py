"""Classifies an endpoint's errors: a safety filter, a bad question, a passing fault or a broken version."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from trimwick.config.setup import Setup
from trimwick.config.version import SAMPLING
from trimwick.core.failures import RequestFailed
from trimwick.core.redact import redact, spellings
from trimwick.models.streams import Events
from trimwick.models.transport import Response

_FATAL_CURES = {
    401: "Check the key that `api_key_env` names. For a token that expires, use `api_key_command`.",
    402: "Add credit to the account.",
    403: "Check that the key may use this model.",
    404: "Check `model`, and the path in `base_url`.",
    405: "Check the path in `base_url`.",
    407: "Check the login in `http_proxy`.",
}
# What some providers mean by a plain 400 or 429, or by an error inside a 200.
_MEANS = {
    401: re.compile(
        r"invalid_api_key|authentication_error|api key (?:not valid|expired)|incorrect api key", re.IGNORECASE
    ),
    402: re.compile(
        r"insufficient_quota|billing_(?:error|hard_limit)|credit balance is too low|reached your .*usage limit",
        re.IGNORECASE,
    ),
    404: re.compile(
        r"model_?not_?found|deploymentnotfound|not a valid model|invalid model|unknown model", re.IGNORECASE
    ),
    429: re.compile(r"rate_limit_(?:error|exceeded)"),
    529: re.compile(r"overloaded_error"),
}
_FILTER_CODE = re.compile(
    r"content_?filter(?:ed)?|\w*policy_?violation(?:_?error)?|(?:cyber|bio)_policy|moderation_blocked|hooks_failed"
    r"|guardrail_(?:violation|blocked|intervened)|data_?inspection_?failed|prohibited_content|safety",
    re.IGNORECASE,
)
_FILTER_WORDS = re.compile(
    r"content (?:filtering|management) polic|content blocked|ContentPolicyViolation"
    r"|violat\w+ (?:\w+ ){0,2}(?:usage|content|safety|guardrails?) ?(?:polic|guide)"
    r"|(?:blocked|rejected|flagged|denied|filtered)\b[^.:]{0,30}\b(?:by|for|due to|because of|result of)\b"
    r"[^.]{0,30}\b(?:guardrail|moderation|safety\b|content (?:filt|polic))"
    r"|(?:guardrail|moderation)s?\b[^.]{0,40}\b(?:blocked|flagged|violat|interven|triggered)"
    r"|(?:input|prompt|content|request) was flagged",
    re.IGNORECASE,
)
# These share a code or wording with a filter, and are faults: counted as refusals, they would hide every leak.
_MALFORMED = re.compile(
    r"invalid (?:\w+ api request|history|option|value|param)|schema|expected|missing|required|exceeds|too large"
    r"|unsupported|not supported|\b(?:must|should|empty|null|unknown|malformed|messages|roles?|fields?|format|json"
    r"|at (?:least|most)|too \w+|not (?:a )?valid|pars\w+|template|tokens?)\b",
    re.IGNORECASE,
)
_FILTER_FAILED = re.compile(
    r"timed?[ -]?out|unavailable|unreachable|not (?:found|available|configured|enabled|reachable|respond)|is down"
    r"|does(?: not|n't) exist|no such|misconfigur|(?:not (?:allowed|authori[sz]ed|permitted)|permission) to"
    r"|unauthori[sz]ed|(?:unknown|unrecogni[sz]ed|invalid) (?:field|param|argument|guardrail|key|api|config)"
    r"|(?:failed|unable) to|could(?: not|n't) (?:be )?(?:reach|connect|run|load|evaluat|check)|call failed"
    r"|(?:internal|server|service|connection|upstream|configuration) (?:error|fail|refused)|outage|overloaded"
    r"|rate.?limit|quota",
    re.IGNORECASE,
)
_NO_ERROR = re.compile(r"|none|null|nil|false|no(?:[ _]errors?)?|ok|success|0+|200", re.IGNORECASE)
_BANNED = re.compile(
    r"\b(?:account|organi[sz]ation|key|access)\b[^.]{0,60}(?<!\bbe )(?:suspended|deactivated|terminated|banned)",
    re.IGNORECASE,
)
_TOO_LONG = re.compile(
    r"context[ _](?:length|size|window|limit)|prompt is too long|request[ _]too[ _]large|input token count.*exceeds"
    r"|maximum (?:prompt|model) length",
    re.IGNORECASE,
)
_UNSUPPORTED = re.compile(r"unsupported_(?:value|parameter)|unknown_parameter")
_REFUSING = re.compile(
    r"support|unknown|unrecogni[sz]ed|unexpected|deprecat|not (?:allowed|permitted|accepted)|must|should be|cannot|"
    r"\buse\b|range|invalid (?:value|param|type|')|too (?:large|high|low)|\w: ",
    re.IGNORECASE,
)
IN_A_ROW, _BAD_REQUESTS_IN_A_ROW = 5, 100
_LOADING_TRIES, _LOADING_WAIT = 30, 2


class ErrorClassifier:
    """Turns one endpoint's error responses into `RequestFailed`, with a cure and advice on retrying.

    `settings` has the version's name for each field that it sends. `hide` removes credentials from a text.
    """

    def __init__(self, setup: Setup, settings: Mapping[str, str], hide: Callable[[str], str]) -> None:
        self._setup, self._settings, self._hide = setup, settings, hide
        self._has_answered = False

    def is_blocked(self, response: Response, error: Any, tokens: Sequence[str] = ()) -> bool:
        """Whether a safety filter stopped the request. Raises for any other fault.

        `error` is one in the body. `tokens` are credentials of this request alone.
        """
        if not error and 200 <= response.status < 300:
            if response.broke_off:
                raise response.broke_off
            self._has_answered = True
            return False
        body = response.body
        error = error or (body[0] if isinstance(body, list) and body else body)
        details = error if isinstance(error, dict) else {"message": error}
        code = str(details.get("code"))
        status = int(code) if response.status == 200 and re.fullmatch(r"[45]\d\d", code) else response.status
        said = self.excerpt(details.get("message") or details, tokens)
        if _is_a_filter(status, details, said):
            return True
        raise self._explain(response._replace(status=status), details, said)

    def excerpt(self, value: Any, tokens: Sequence[str] = ()) -> str:
        """Returns the start of a value as one line for an error message, with credentials redacted."""
        text = self._hide(redact(as_text(value), spellings(tokens)))
        return " ".join(text[:300].split()).rstrip(".") or "no message"

    def _explain(self, response: Response, details: dict[str, Any], said: str) -> RequestFailed:
        everything = f"{details.get('code')} {details.get('type')} {said}"

        def failed(cure: str = "", **advice: Any) -> RequestFailed:
            return RequestFailed(
                f"HTTP {response.status}: {said}. {cure}".strip(),
                unquoted=f"HTTP {response.status}{' with an error in it' * (response.status == 200)}. {cure}".strip(),
                status=response.status,
                **advice,
            )

        status = response.status
        if status in (200, 400, 429):
            status = next((meant for meant, words in _MEANS.items() if words.search(everything)), status)
        if cure := _FATAL_CURES.get(status):
            if status == 401 and self._setup.settings.api_key_command:
                cure = "Check the key that `api_key_command` prints."
            bad_key = status == 401 or (status == 403 and "expired" in everything.lower())
            # A firewall can reject one question and pass the others.
            if status in (403, 404) and not _MEANS[404].search(everything):
                return failed(cure, fatal_in_a_row=IN_A_ROW, bad_key=bad_key)
            return failed(cure, fatal=True, bad_key=bad_key)
        if 300 <= status < 400:
            return RequestFailed(
                f"HTTP {status}: a redirect. Put the final address in `base_url`.", fatal=True
            )
        if status == 413 or _TOO_LONG.search(everything):
            return failed("Shorten this conversation, or give the model more room.", too_long=True)
        may_be_a_setting = status in (400, 422) and (
            not self._has_answered or _UNSUPPORTED.search(everything)
        )
        if may_be_a_setting and (cure := self._setting_to_change(details.get("param"), said)):
            return failed(cure, fatal=True)
        if status == 503 and "loading model" in said.lower() and self._setup.settings.retries:
            return failed(retry=True, fatal=True, wait=_LOADING_WAIT, spare_tries=_LOADING_TRIES)
        if not (response._replace(status=status).worth_retrying or status == 200):
            return failed(fatal_in_a_row=0 if self._has_answered else _BAD_REQUESTS_IN_A_ROW)
        cure = "Set `requests_per_minute` or `tokens_per_minute` to the account's limit." * (status == 429)
        return failed(cure, retry=True, wait=response.retry_after, throttled=status in (429, 529))

    def _setting_to_change(self, parameter: Any, said: str) -> str:
        for field, setting in self._settings.items():
            name = re.escape(field)
            # "stop" and "user" are ordinary words too.
            pattern = (
                rf"\b{name}\b" if "_" in field or field in SAMPLING else rf"[`'\"]{name}\b|\b{name}[:.]\S*\s"
            )
            if field == parameter or (re.search(pattern, said) and _REFUSING.search(said)):
                is_own = setting in self._setup.settings.sampling
                place = self._setup.place(*([setting] if is_own else ["extra_body", setting]))
                is_renamed = is_own and "max_completion_tokens" in said
                hint = " `extra_body` can send `max_completion_tokens`." if is_renamed else ""
                return f"Change `{setting}` at {place}.{hint}"
        return ""


def error_in(body: Any) -> Any:
    """Returns the error in a body or one of its events, whatever the status. Gateways put some inside a 200."""
    if isinstance(body, dict):
        return _error_of(body)
    if isinstance(body, Events):
        for event in (each for each in body if isinstance(each, dict)):
            if error := _error_of(event) or (event.get("type") == "error" and event):
                return error
        return body.error
    return _error_of(body[0]) if isinstance(body, list) and body and isinstance(body[0], dict) else None


def _error_of(body: dict[str, Any]) -> Any:
    """Returns the `error` field, unless it says that nothing went wrong, as some apps' always do."""
    if not (error := body.get("error")):
        return None
    said = error.values() if isinstance(error, dict) else [error]
    return None if all(not each or _NO_ERROR.fullmatch(str(each).strip(" .")) for each in said) else error


def _is_a_filter(status: int, details: dict[str, Any], said: str) -> bool:
    inner = details.get("innererror")
    codes = [details.get("code"), details.get("type"), inner.get("code") if isinstance(inner, dict) else None]
    if status not in (200, 400, 403, 422, 446, 451) or _BANNED.search(said) or _FILTER_FAILED.search(said):
        return False
    if any(_FILTER_CODE.fullmatch(str(each)) for each in codes):
        return True
    if "invalid_prompt" in codes and not _MALFORMED.search(said) and not _TOO_LONG.search(said):
        return True
    return status != 422 and bool(_FILTER_WORDS.search(said))


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False).replace("\\n", "\n")
