"""The errors that reach a user as a message instead of a traceback."""

import difflib
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trimwick.core.types import Reply


class TrimwickError(Exception):
    """Bad input or usage. The message names the file, the place and the cure."""


class Locked(TrimwickError):
    """The vault, or one of its files, cannot be opened here."""


class Unreachable(TrimwickError):
    """An endpoint does not answer, though its settings may be right."""


class Declined(TrimwickError):
    """A request was turned down. The message names no file or setting, so anyone may read it."""


class NotFound(Declined):
    """The thing asked for does not exist, or is someone else's. The two look alike."""


class NotAllowed(Declined):
    """The request is beyond the person's access."""


class NotNow(Declined):
    """The request is valid, but the rules do not allow it at present."""


class TooMany(NotNow):
    """A rate limit was reached."""


class ModelError(Exception):
    """A request that brought no reply.

    `retry`: asking again may work, after `wait` seconds if the endpoint named a time.
    `fatal`: once any retries are spent, every other request to this version would fail too.
    `fatal_in_a_row`: it may be this request alone, but is fatal once so many in a row have failed.
    `throttled`: the endpoint wants fewer requests.
    `spare_tries`: this many more tries are not counted as retries, since the version is not at fault.
    `partial`: what had already reached the user's side when the request failed. A leak in it counts.
    """

    def __init__(
        self,
        message: str,
        *,
        retry: bool = False,
        fatal: bool = False,
        wait: float | None = None,
        throttled: bool = False,
        spare_tries: int = 0,
        fatal_in_a_row: int = 0,
        partial: "Reply | None" = None,
    ) -> None:
        super().__init__(message)
        self.retry = retry
        self.fatal = fatal
        self.wait = wait
        self.fatal_in_a_row = fatal_in_a_row
        self.throttled = throttled
        self.spare_tries = spare_tries
        self.partial = partial


def closest(word: str, choices: Iterable[str], cutoff: float = 0.7) -> str | None:
    return next(iter(difflib.get_close_matches(word, list(choices), n=1, cutoff=cutoff)), None)


def require_known(kind: str, names: Iterable[str], known: Iterable[str]) -> None:
    """Refuse a version, list or plugin name that does not exist, and say which do."""
    choices = list(known)
    for name in names:
        if name not in choices:
            cure = f"Choose from: {', '.join(choices)}." if choices else "There are none yet."
            raise TrimwickError(f"There is no {kind} named {name!r}. {cure}")


FIRST_LISTS = "trimwick lists write, then: trimwick review"
"""The next step for a project that has no lists."""
