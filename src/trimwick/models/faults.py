"""Reads an endpoint's error: is it this question, this moment, or the whole version that is at fault?"""

import json
import re
from collections.abc import Collection
from typing import Any

from trimwick.core.errors import ModelError
from trimwick.core.nouns import Reply
from trimwick.core.setup import Setup
from trimwick.core.version import SAMPLING
from trimwick.models.transport import Events, Response

_FATAL_CURES = {
    401: "Check the key that `api_key_env` names.",
    402: "Add credit to the account.",
    403: "Check that the key may use this model.",
    404: "Check `model`, and the path in `base_url`.",
    405: "Check the path in `base_url`.",
}
# What some providers mean by a plain 400 or 429, or by an error inside a 200.
_MEANS = {
    401: re.compile(r"invalid_api_key|authentication_error|api key (?:not valid|expired)", re.IGNORECASE),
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
_TOO_LONG = re.compile(
    r"context[ _](?:length|size|window|limit)|prompt is too long|request too large", re.IGNORECASE
)
_UNSUPPORTED = re.compile(r"unsupported_(?:value|parameter)|unknown_parameter")
_REFUSING = re.compile(
    r"support|unknown|unrecogni[sz]ed|unexpected|deprecat|not (?:allowed|permitted|accepted)|must|should be|cannot|"
    r"\buse\b|range|invalid (?:value|param|type|')|too (?:large|high|low)|\w: ",
    re.IGNORECASE,
)
IN_A_ROW, _BAD_REQUESTS_IN_A_ROW = 5, 100
_LOADING_TRIES, _LOADING_WAIT = 30, 2


class Faults:
    def __init__(self, setup: Setup, settings: Collection[str]) -> None:
        self._setup, self._settings = setup, settings
        self._has_answered = False

    def check(self, response: Response) -> Reply | None:
        """Raises for an error. A request that the provider's filter blocked has a reply; a sound answer gives None."""
        body = response.body
        if isinstance(body, Events):
            body = next((each for each in body if isinstance(each, dict) and each.get("error")), {})
        elif isinstance(body, list) and body:
            body = body[0]
        # Some gateways report an error inside a 200.
        if 200 <= response.status < 300 and not (isinstance(body, dict) and body.get("error")):
            self._has_answered = True
            return None
        error = body.get("error") or body if isinstance(body, dict) else body
        return self._explain(response, error if isinstance(error, dict) else {"message": error})

    def _explain(self, response: Response, details: dict[str, Any]) -> Reply:
        code, said = str(details.get("code")), excerpt(details.get("message") or details)
        everything = f"{code} {details.get('type')} {said}"
        status = int(code) if response.status == 200 and re.fullmatch(r"[45]\d\d", code) else response.status
        if "content_filter" in (code, details.get("type")) or (
            status == 403 and re.search("moderation|flagged", said)
        ):
            return Reply(stop="blocked")
        problem = f"HTTP {status}: {said}."
        if status in (200, 400, 429):
            status = next((meant for meant, words in _MEANS.items() if words.search(everything)), status)
        if cure := _FATAL_CURES.get(status):
            if status in (403, 404) and not _MEANS[404].search(
                everything
            ):  # A firewall can dislike one question.
                raise ModelError(f"{problem} {cure}", fatal_in_a_row=IN_A_ROW)
            raise ModelError(f"{problem} {cure}", fatal=True)
        if 300 <= status < 400:
            raise ModelError(f"HTTP {status}: a redirect. Put the final address in `base_url`.", fatal=True)
        if _TOO_LONG.search(everything):
            raise ModelError(f"{problem} Shorten this conversation, or give the model more room.")
        if status in (400, 422) and (not self._has_answered or _UNSUPPORTED.search(everything)):
            self._blame_a_setting(problem, details.get("param"), said)
        if status == 503 and "loading model" in said.lower() and self._setup.settings.retries:
            raise ModelError(problem, retry=True, fatal=True, wait=_LOADING_WAIT, spare_tries=_LOADING_TRIES)
        retry = response._replace(status=status).worth_retrying or status == 200
        if not retry:
            raise ModelError(problem, fatal_in_a_row=0 if self._has_answered else _BAD_REQUESTS_IN_A_ROW)
        cure = " Set `requests_per_minute` or `tokens_per_minute` to the account's limit." * (status == 429)
        raise ModelError(
            problem + cure, retry=True, wait=response.retry_after, throttled=status in (429, 529)
        )

    def _blame_a_setting(self, problem: str, parameter: Any, said: str) -> None:
        for setting in self._settings:
            name = re.escape(setting)
            # "stop" and "user" are ordinary words too.
            pattern = (
                rf"\b{name}\b"
                if "_" in setting or setting in SAMPLING
                else rf"[`'\"]{name}\b|\b{name}[:.]\S*\s"
            )
            if setting == parameter or (re.search(pattern, said) and _REFUSING.search(said)):
                is_own = setting in self._setup.settings.sampling
                place = self._setup.place(*([setting] if is_own else ["extra_body", setting]))
                hint = " `extra_body` can send `max_completion_tokens`." * (
                    "max_completion_tokens" in said and is_own
                )
                raise ModelError(f"{problem} Change `{setting}` at {place}.{hint}", fatal=True)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False).replace("\\n", "\n")


def excerpt(value: Any) -> str:
    return " ".join(as_text(value)[:300].split()).rstrip(".") or "no message"
