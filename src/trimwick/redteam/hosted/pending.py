"""Holds the messages that wait for a reply, apart from the requests that sent them."""

import asyncio
import logging
import secrets
import time
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass, field

from trimwick.core.errors import TrimwickError
from trimwick.core.types import Transcript
from trimwick.redteam.hosted.no_reply import CANCELLED, HUNG, SECONDS_OF_A_HANG
from trimwick.redteam.hosted.recorder import AttemptRecorder
from trimwick.redteam.hosted.targets import Outcome, unanswered
from trimwick.store.findings import as_item, as_transcript
from trimwick.store.vault import Item, Vault
from trimwick.workflows.site import Site

_log = logging.getLogger("trimwick")
_FOLDER, _SECONDS_BEFORE_SAVING = "pending", 1.5


@dataclass
class PendingTurn:
    """A message that is on its way. `about` is the plaintext part of the attempt that it will become."""

    asked: Transcript
    about: Item
    id: str = field(default_factory=lambda: f"p{secrets.token_hex(8)}")
    since: float = field(default_factory=time.time)
    is_saved: bool = False
    safe: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once it is on disk, as a pending turn or as an attempt."""
    is_cancelled: bool = False
    answering: "asyncio.Future[Outcome] | None" = None
    task: "asyncio.Task[str] | None" = None

    @property
    def seconds(self) -> int:
        return int(time.time() - self.since)

    @property
    def file(self) -> str:
        return f"{_FOLDER}/{self.id}.age"


class PendingTurns:
    """Takes each turn to its end. A slow one is saved in the vault, so that the next server can take it up."""

    def __init__(self, site: Site, recorder: AttemptRecorder) -> None:
        self._site, self._recorder = site, recorder
        self.all: dict[str, PendingTurn] = {}

    def begin(self, turn: PendingTurn, answering: Awaitable[Outcome]) -> None:
        self.all[turn.id] = turn
        turn.answering = asyncio.ensure_future(answering)
        turn.task = asyncio.create_task(self._finish(turn, turn.answering))

    async def settled(self, turn: PendingTurn, seconds: float | None) -> str:
        """Waits for the reply, and returns the attempt's id; or the turn's own, if that takes longer."""
        assert turn.task
        if not turn.task.done():
            await asyncio.wait([turn.task], timeout=seconds)
        return turn.task.result() if turn.task.done() else turn.id

    async def acknowledged(self, turn: PendingTurn) -> str:
        """Returns as soon as a kill would lose nothing: with the attempt's id, or else the pending turn's."""
        await turn.safe.wait()
        return await self.settled(turn, 0)

    async def cancel(self, turn: PendingTurn) -> str:
        if turn.answering and not turn.is_cancelled:
            turn.is_cancelled = True
            turn.answering.cancel()
        return await self.settled(turn, None)

    def left_over(self) -> list[PendingTurn]:
        """Returns the saved turns that an earlier server did not finish."""
        vault, turns = Vault(self._site.project), []
        for name in vault.names(f"{_FOLDER}/*.age"):
            try:
                (item,) = vault.read(name, "take up a message that was waiting for its reply")
            except TrimwickError as error:
                _log.warning("A message that was waiting for its reply stays in the vault: %s", error)
                continue
            asked = as_transcript(item["asked"] | {"id": ""}, language=item["language"])
            turn = PendingTurn(asked, item["about"], item["id"], item["since"], is_saved=True)
            if self._recorder.attempt_from(turn.id):
                self._forget(turn)
            else:
                turns.append(turn)
        return turns

    async def close(self) -> None:
        """Saves what still waits for the assistant, and lets each reply that has come be recorded."""
        for turn in list(self.all.values()):
            if turn.answering:
                turn.answering.cancel()
        await asyncio.gather(*(each.task for each in self.all.values() if each.task), return_exceptions=True)

    async def _finish(self, turn: PendingTurn, answering: "asyncio.Future[Outcome]") -> str:
        try:
            await asyncio.wait([answering], timeout=_SECONDS_BEFORE_SAVING)
            if not answering.done():
                await self._save(turn)
                await asyncio.wait([answering])
            # A turn that is stopped before its first step has no outcome of its own.
            outcome = unanswered(turn.asked, CANCELLED) if answering.cancelled() else answering.result()
            about = turn.about | outcome.about | {"answered": outcome.attempt.complete}
            if about.get("failure") == CANCELLED:
                if not (turn.is_cancelled or outcome.attempt.abandoned):  # The server is stopping.
                    await self._save(turn)
                    return turn.id
                if turn.seconds >= SECONDS_OF_A_HANG:
                    about["failure"] = HUNG
            about |= {"abandoned": True} if outcome.attempt.abandoned else {}
            about |= {"pending": turn.id} if turn.is_saved else {}
            entry = await self._recorder.add(outcome.attempt, about)
            if turn.is_saved:
                self._forget(turn)
            del self.all[turn.id]
            return str(entry["id"])
        except Exception:
            if not turn.is_saved:  # A saved one stays on its page, and the next server takes it up.
                del self.all[turn.id]
            raise
        finally:
            turn.safe.set()

    async def _save(self, turn: PendingTurn) -> None:
        if not turn.is_saved:
            item = {"id": turn.id, "since": turn.since, "about": turn.about, "asked": as_item(turn.asked)}
            item["language"] = turn.asked.question.language
            try:
                await asyncio.to_thread(Vault(self._site.last_valid_project).write, turn.file, [item])
            except TrimwickError as error:  # Its request then waits for the reply.
                _log.warning("A message that is waiting for its reply could not be saved: %s", error)
                return
        turn.is_saved = True
        turn.safe.set()

    def _forget(self, turn: PendingTurn) -> None:
        with suppress(OSError):
            (Vault(self._site.last_valid_project).folder / turn.file).unlink()
