"""A failed request, told with and without what the other side said."""

import re
from typing import Any

from trimwick.core.errors import ModelError

_TOO_LONG_FOR_A_LOCAL_MODEL = re.compile(r"the conversation is [\d,]+ tokens")


class RequestFailed(ModelError):
    """An error of a built-in client.

    `unquoted`: the message in our own words alone, if it quotes an endpoint, which may be quoting the request.
    `status`: the HTTP status, if there was one.
    `too_long`: the conversation does not fit the model.
    `bad_key`: the key was rejected, so a renewed one may work.
    """

    def __init__(
        self,
        message: str,
        *,
        unquoted: str = "",
        status: int = 0,
        too_long: bool = False,
        bad_key: bool = False,
        **advice: Any,
    ) -> None:
        super().__init__(message, **advice)
        self.unquoted = unquoted or message
        self.status = status
        self.too_long = too_long
        self.bad_key = bad_key


def without_quotes(error: ModelError, kind: str) -> str:
    """A message that cannot hold any of the request. `kind` is the model's, such as `openai`."""
    if isinstance(error, RequestFailed):
        return error.unquoted
    if kind == "local":
        return str(error)
    return "the request failed. Its message is left out, as it could quote the request."


def is_too_long(error: ModelError) -> bool:
    if isinstance(error, RequestFailed):
        return error.too_long
    return bool(_TOO_LONG_FOR_A_LOCAL_MODEL.match(str(error)))
