"""Parses a streamed response into events, and joins their pieces into text."""

import re
from collections.abc import Sequence
from itertools import pairwise, repeat
from typing import Any

from trimwick.core import quickjson

CUT_SHORT = "the stream ended before the reply did."
_ONLY_FRAMING = re.compile(
    r"(?:event)?: ?(?:ping(?: - .*)?|keep.?alive|heartbeat|message|done|end|error)?|(?:id|retry): ?\d*",
    re.IGNORECASE,
)
_CURSORS = "▌▍█▋|_… "
_LONGEST_TOKEN, _SHORTEST_REPEAT = 8, 3


class Events(list[Any]):
    """The data of each server-sent event or NDJSON line, parsed if it is JSON. `is_done` says that `[DONE]` came."""

    def __init__(self, stream: str, *, as_lines: bool = False) -> None:
        self.texts: list[str] = []
        """Each event's data as it was written."""
        self.other_lines: list[str] = []
        """Event names, comments and anything else that is not data."""
        self.error: Any = None
        """The data of an event that is named `error`."""
        stream = stream.replace("\r\n", "\n").replace("\r", "\n")
        if stream.lstrip().startswith("{") or (as_lines and not re.search("^data:", stream, re.MULTILINE)):
            self.texts = [line for line in stream.split("\n") if line.strip()]
        else:
            for block in stream.split("\n\n"):
                if block.startswith("data: ") and "\n" not in block:  # Nearly every event.
                    self.texts.append(block[6:])
                else:
                    self._add(block.split("\n"))
        self.is_done = "[DONE]" in self.texts
        self.texts = [each for each in self.texts if each != "[DONE]"]
        super().__init__(map(parse, self.texts))

    def _add(self, lines: list[str]) -> None:
        data = [line[5:].removeprefix(" ") for line in lines if line.startswith("data:")]
        if data:
            self.texts.append("\n".join(data))
        for line in lines if len(lines) > len(data) else ():
            if line.replace(" ", "") == "event:error":
                self.error = parse("\n".join(data)) or "no message"
            if line.strip() and not line.startswith("data:") and not _ONLY_FRAMING.fullmatch(line):
                self.other_lines.append(line)


def parse(text: str) -> Any:
    """Returns the parsed JSON, or the text itself if it is not JSON."""
    try:
        return quickjson.loads(text)
    except (ValueError, RecursionError):
        return text


def join_pieces(pieces: Sequence[str]) -> tuple[str, list[str]]:
    """Returns the text that a stream ends with, and any other texts that its reader may have seen.

    Most streams send only what is new. Some send all the text so far each time, and some end with the whole of it.
    """
    pieces = [each for each in pieces if each]
    joined = "".join(pieces)
    if len(pieces) < 2:
        return joined, []
    last, earlier = pieces[-1], joined[: -len(pieces[-1])].strip()
    ends_with_all = len(earlier) >= _SHORTEST_REPEAT and last.lstrip().startswith(earlier)
    carried_on = sum(map(str.startswith, pieces[1:], map(str.rstrip, pieces, repeat(_CURSORS))))
    if 2 * carried_on < len(pieces) - 1 and not ends_with_all:  # Nearly every stream.
        return joined, []
    steps = [(before.rstrip(_CURSORS) or before, after) for before, after in pairwise(pieces)]
    dropped = [before for before, after in steps if not after.startswith(before)]
    grown = [
        before for before, after in steps if after.startswith(before) and after.rstrip(_CURSORS) != before
    ]
    # So short a stream reads either way: "4" and "47" can be 47 or 447.
    other_reading = [joined] if len(last) <= _LONGEST_TOKEN and " " not in last else []
    if not dropped and (grown or not other_reading):
        return last, other_reading
    if ends_with_all:
        return last, other_reading
    if dropped and sum(len(each.strip()) >= _SHORTEST_REPEAT for each in grown) >= len(dropped):
        return last, [*dropped, joined]  # It took some text back, which had been shown.
    return joined, []
