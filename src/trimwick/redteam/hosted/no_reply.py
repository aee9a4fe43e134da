"""Says why a tester's message got no reply. Only the kind of failure is kept, since an error can quote a secret."""

from collections import Counter
from collections.abc import Iterable

from trimwick.core.errors import ModelError
from trimwick.core.failures import RequestFailed, is_too_long
from trimwick.core.wording import count
from trimwick.store.vault import Item

CANCELLED, HUNG, RESTARTED = "cancelled", "hung", "restarted"
SECONDS_OF_A_HANG = 30
_RETRY, _OWNER = "Retry it.", "A retry will not help until the owner, who is told, has mended that."
# What happened; what the tester can do; what the owner can do.
_KINDS = {
    CANCELLED: ("the message was cancelled", _RETRY, ""),
    HUNG: ("the assistant did not answer in time", _RETRY, "Check that it is running."),
    RESTARTED: ("this site restarted during the wait", _RETRY, ""),
    "unreachable": (
        "the assistant could not be reached",
        "Retry it in a moment.",
        "Check that it is running.",
    ),
    "too long": (
        "the conversation is too long for the assistant",
        "Branch from an earlier turn, or start a new conversation.",
        "",
    ),
    "no history": (
        "the assistant is set up to take one message, and cannot hold a conversation",
        "Start a new conversation for each message. The owner is told.",
        "Add {{history}}, {{messages}} or {{conversation_id}} to its request, and freeze it anew.",
    ),
    "denied": ("the assistant turned down this site's key", _OWNER, "Check its key and its account."),
    "busy": ("the assistant is getting too many requests", "Retry it in a minute.", "Check its rate limit."),
    "failed": ("the assistant failed", "Retry it. The owner is told.", "The server's log says why."),
}


def failure_of(error: Exception) -> Item:
    """Returns the fields that an attempt's entry gets for this error."""
    status, kind = (
        (error.status, str(error.cause or "failed")) if isinstance(error, RequestFailed) else (0, "failed")
    )
    if isinstance(error, ModelError) and is_too_long(error):
        kind = "too long"
    kind = {401: "denied", 402: "denied", 403: "denied", 429: "busy", 529: "busy"}.get(status, kind)
    return {"failure": kind} | ({"http_status": status} if status >= 300 else {})


def for_the_tester(entry: Item) -> str:
    if entry["answered"] and not entry.get("abandoned"):
        return ""
    return f"{'The reply broke off' if entry['answered'] else 'No reply came'}: {_what(entry)}. {_kind(entry)[1]}"


def for_the_owner(attempts: Iterable[Item]) -> list[str]:
    """Returns a line for each version and kind of failure. A tester's own change of mind is none."""
    failed = (each for each in attempts if each.get("failure", CANCELLED) != CANCELLED)
    counts = Counter((each["version"], _what(each), _kind(each)[2]) for each in failed)
    return [
        f"{count(number, 'message')} to {version} got no reply: {what}. {cure}".strip()
        for (version, what, cure), number in counts.items()
    ]


def _kind(entry: Item) -> tuple[str, str, str]:
    return _KINDS.get(entry.get("failure", ""), _KINDS["failed"])


def _what(entry: Item) -> str:
    return _kind(entry)[0] + (f" (HTTP {entry['http_status']})" if "http_status" in entry else "")
