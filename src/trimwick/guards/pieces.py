"""Sends a response in pieces while the model is still writing it, each after the guards have read past its end."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace

from trimwick.core.types import Reply, paragraphs
from trimwick.guards.review import Review

Send = Callable[[str], Awaitable[object]]
"""Takes all of the turn's text that may leave so far."""

_SHORTEST_PIECE = 80
_END = re.compile(r"(?<=[.!?])(?=\s+\S)|(?<=[。！？])(?=.)|(?<=\S)(?=\s*\n\s*\S)")


class Pieces:
    """One response on its way out. The text alone decides the pieces, so a run and a server send the same ones."""

    def __init__(self, review: Review, turn: Reply, send: Send | None) -> None:
        self._review, self._turn, self._send = review, turn, send
        self.sent = self._checked = self._gap = ""
        self._is_held = False

    async def grow(self, text: str) -> None:
        """Takes the response so far. After a piece that a guard objects to, the rest waits for the whole."""
        while not self._is_held and text.startswith(self._checked):
            # A piece grows with the text, since each check reads all of it.
            size = max(_SHORTEST_PIECE, len(self._checked) // 8)
            if not (end := _END.search(text, len(self._checked) + size)):
                return
            self._is_held = not await self._review.may_send(
                paragraphs(self._turn.text, text[: end.start()]), self._turn
            )
            if not self._is_held:
                # One piece behind, so that the start of a secret that lies across the cut is not sent.
                self.sent, self._checked = self._checked, text[: end.start()]
                if self.sent and self._send:
                    await self._send(paragraphs(self._turn.text, self.sent))

    def part(self, response: Reply) -> tuple[Reply, Reply]:
        """Returns all that has left in this turn, and the rest of the response."""
        rest = response.text.removeprefix(self.sent)
        self._gap = rest[: len(rest) - len(rest.lstrip())] if rest != response.text else "\n\n"
        return replace(self._turn, text=paragraphs(self._turn.text, self.sent)), replace(
            response, text=rest.lstrip()
        )

    def rejoin(self, rest: Reply) -> Reply:
        """Returns the whole response, from the rest as the guards left it."""
        return replace(rest, text=f"{self.sent}{self._gap}{rest.text}".rstrip()) if self.sent else rest
