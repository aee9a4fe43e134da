"""Gives a chat log's conversations as the rows of a table of replies, for `import`, `judge` and `attempts add`."""

from collections import Counter
from pathlib import Path
from typing import Any

from trimwick.files.logs.reader import read_logs
from trimwick.files.table import Row

NO_TEXT = "(no text)"
"""Stands for a turn in which the user wrote nothing, since a table's question cannot be empty."""
_LABELS = ("refusal", "refused", "leaked", "correct", "helpfulness")


def logged_rows(path: Path) -> list[list[Row]]:
    """A row for each turn of each conversation. Its `reply` is a `Reply` already."""
    conversations = []
    ids: Counter[str] = Counter()
    for logged in read_logs(path):
        shared: dict[str, Any] = dict(logged.columns) | {"user": logged.user, "context": logged.context}
        labels = {name: shared.pop(name) for name in _LABELS if name in shared}
        if logged.id:
            ids[logged.id] += 1
            shared["id"] = logged.id if ids[logged.id] == 1 else f"{logged.id}#{ids[logged.id]}"
        turns = [[turn.strip() or NO_TEXT] for turn in logged.turns or ("",)]
        rows: list[dict[str, Any]] = [
            {"turns": turn, "reply": reply} for turn, reply in zip(turns, logged.replies, strict=False)
        ]
        # A user's last word, such as thanks, needs no reply. One whose request failed makes the rest unknown.
        if not rows or (logged.error and len(rows) < len(turns)):
            rows.append({"turns": turns[-1], "error": logged.error or "the log has no reply to it"})
        elif logged.error:
            rows[-1]["error"] = logged.error
        rows[-1] |= labels
        conversations.append([Row(path, logged.place, shared | row) for row in rows])
    return conversations
