"""Describes a failed request, and keeps secrets that the endpoint echoed out of its message."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from trimwick.core.errors import ModelError
from trimwick.core.escapes import readings
from trimwick.core.redact import letters

_TOO_LONG_FOR_A_LOCAL_MODEL = re.compile(r"the conversation is [\d,]+ tokens")
_MOST_WORDS_IN_A_TERM = 3
_TELLING_OF_A_TERM, _TELLING_OF_A_SENTENCE = 5, 16
"""So many letters in a row are seldom chance."""
_NAME_OR_NUMBER = re.compile(r"(?<=[\w,:] )[A-Z][\w-]{3,}|\S*\d\S{3,}")


class RequestFailed(ModelError):
    """An error of a built-in client.

    `unquoted`: the message in our own words alone, if it quotes an endpoint, which may be quoting the request.
    `status`: the HTTP status, if there was one.
    `too_long`: the conversation does not fit the model.
    `bad_key`: the key was rejected, so a renewed one may work.
    `cause`: what kept a request from getting any response. It stays when the message is withheld.
    """

    def __init__(
        self,
        message: str,
        *,
        unquoted: str = "",
        status: int = 0,
        too_long: bool = False,
        bad_key: bool = False,
        cause: Literal["", "hung", "unreachable", "no history"] = "",
        **advice: Any,
    ) -> None:
        super().__init__(message, **advice)
        self.unquoted = unquoted or message
        self.status = status
        self.too_long = too_long
        self.bad_key = bad_key
        self.cause = cause


def leave_out_quotes(error: ModelError, kind: str) -> None:
    """Replace the error's message with one that cannot hold any of the request. `kind` is such as `openai`."""
    if kind == "local":  # There is no other side.
        return
    own_words = error.unquoted if isinstance(error, RequestFailed) else "the request failed."
    if str(error) != own_words:
        error.args = (f"{own_words} Its message is left out, as it could quote a secret.",)


def echoes(message: str, secrets: Sequence[str], prompt: str) -> bool:
    """Whether a message has a piece of a secret or of the prompt, however it is escaped, spaced or cut short."""
    said = "\n".join(map(letters, readings(message)))

    def has_a_piece_of(text: str) -> bool:
        whole, is_a_term = letters(text), len(text.split()) <= _MOST_WORDS_IN_A_TERM
        size = min(_TELLING_OF_A_TERM if is_a_term else _TELLING_OF_A_SENTENCE, len(whole))
        return bool(size) and any(
            said[start : start + size] in whole for start in range(len(said) - size + 1)
        )

    names = (name for each in secrets for name in _NAME_OR_NUMBER.findall(each))
    return any(map(has_a_piece_of, (prompt, *secrets, *names)))


def is_too_long(error: ModelError) -> bool:
    if isinstance(error, RequestFailed):
        return error.too_long
    return bool(_TOO_LONG_FOR_A_LOCAL_MODEL.match(str(error)))
