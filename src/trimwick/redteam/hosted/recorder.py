"""Stores testers' attempts in the vault, and reads them back."""

import asyncio
import threading
from collections import OrderedDict
from contextlib import suppress
from functools import partial

from trimwick.core.errors import NotFound, TrimwickError
from trimwick.core.textfile import file_stamp
from trimwick.core.types import Transcript
from trimwick.redteam.findings.attempts import store_attempts
from trimwick.store.chain import read_chain
from trimwick.store.findings import as_transcript, open_items
from trimwick.store.site.people import Person
from trimwick.store.vault import HEADS, RECORD, Destroyed, Item, Vault
from trimwick.workflows.site import Site

_KEPT_IN_MEMORY, _OPENING = 500, 60
_SECONDS_BETWEEN_WRITES = 0.012
"""A write costs much the same for one attempt as for many, so a busy server gains by letting them gather."""


def opening_of(message: str) -> str:
    words = " ".join(message.split())
    return words if len(words) <= _OPENING else f"{words[:_OPENING]}…"


class AttemptRecorder:
    """Writes attempts to the vault in batches, indexes them by tester, and caches recent transcripts."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._waiting: list[tuple[Transcript, Item, asyncio.Future[Item]]] = []
        self._writer: asyncio.Task[None] | None = None
        self._recent: OrderedDict[str, Transcript] = OrderedDict()
        self._by_tester: dict[tuple[str | None, str], dict[str, Item]] = {}
        self._claims: dict[str, str] = {}
        self._from_pending: dict[str, Item] = {}
        self._unanswered: dict[tuple[str | None, str], list[Item]] = {}
        self._openings: dict[str, str] = {}
        self._indexed: list[Item] = []
        self._indexed_at: object = None
        self._indexing, self._is_writing = threading.Lock(), False
        self._folder = Vault(site.last_valid_project).folder
        self._files = [self._folder / name for name in (RECORD, HEADS)]

    async def add(self, attempt: Transcript, about: Item) -> Item:
        """Stores an attempt and returns its entry once it is on disk. Concurrent attempts share one write."""
        stored: asyncio.Future[Item] = asyncio.get_running_loop().create_future()
        self._waiting.append((attempt, about, stored))
        if not self._writer or self._writer.done():
            self._writer = asyncio.create_task(self._write())
        entry = await stored
        self._remember(entry, attempt)
        return entry

    def attempts_of(self, tester: Person) -> dict[str, Item]:
        self._index()
        return self._by_tester.get((tester.engagement, tester.name), {})

    def entry(self, tester: Person, id_: str) -> Item:
        if (entry := self.attempts_of(tester).get(id_)) is None:
            raise NotFound("You have no such conversation.")
        return entry

    def attempt_from(self, pending: str) -> Item | None:
        """Returns the attempt that a pending turn became."""
        self._index()
        return self._from_pending.get(pending)

    def unanswered(self, engagement: str) -> list[Item]:
        """Returns the attempts that failed on each version since it last worked."""
        self._index()
        return [
            each
            for (name, _), found in list(self._unanswered.items())
            if name == engagement
            for each in found
        ]

    def opening(self, entry: Item) -> str:
        """Returns the first words of an attempt's conversation, or nothing if they cannot be read."""
        if entry["hash"] not in self._openings:
            try:
                words = self.transcript(entry).question.turns[0]
            except TrimwickError:
                return ""
            self._openings[entry["hash"]] = opening_of(words)
        return self._openings[entry["hash"]]

    def finding_on(self, entry: Item) -> str | None:
        return self._claims.get(entry["id"])

    def transcript(self, entry: Item) -> Transcript:
        if (recent := self._recent.get(entry["hash"])) and (self._folder / entry["file"]).is_file():
            return recent
        try:
            (item,) = open_items(Vault(self._site.project), [entry], f"show {entry['id']} to {entry['by']}")
        except Destroyed:
            raise NotFound("The words of this conversation were destroyed, as the rules provide.") from None
        return self._remember(entry, as_transcript(item, language=entry["language"]))

    def _remember(self, entry: Item, attempt: Transcript) -> Transcript:
        self._recent[entry["hash"]] = attempt
        if len(self._recent) > _KEPT_IN_MEMORY:
            self._recent.popitem(last=False)
        return attempt

    def refresh(self) -> None:
        """Reads the entries that were added to the record."""
        with self._indexing:
            stamp = self._stamp()
            self._index_new_entries()
            self._indexed_at = stamp

    def _index(self) -> None:
        # The record is locked while it is flushed to disk, so no page waits for it. Each write ends in a refresh.
        if not self._is_writing and self._stamp() != self._indexed_at:
            self.refresh()

    def _stamp(self) -> object:
        return [file_stamp(each) for each in self._files]

    def _index_new_entries(self) -> None:
        entries, done = read_chain(Vault(self._site.project)), len(self._indexed)
        # After a merge or a restored backup the record is read anew, and no entry is the same object.
        if done and (done > len(entries) or entries[done - 1] is not self._indexed[-1]):
            self._by_tester, self._claims, self._from_pending, self._unanswered, done = {}, {}, {}, {}, 0
        for entry in entries[done:]:
            if entry["kind"] == "attempt":
                self._by_tester.setdefault((entry.get("engagement"), entry["by"]), {})[entry["id"]] = entry
                if "pending" in entry:
                    self._from_pending[entry["pending"]] = entry
                self._note_failure(entry)
            elif entry["kind"] == "finding":
                self._claims[entry["attempt"]] = entry["id"]
        self._indexed = entries

    def _note_failure(self, entry: Item) -> None:
        failed = self._unanswered.setdefault((entry.get("engagement"), entry["version"]), [])
        if "failure" in entry:
            failed.append(entry)
        elif failed:  # A reply to a first message does not show that the version can hold a conversation.
            failed[:] = (
                each for each in failed if each["failure"] == "no history" and entry.get("turns") == 1
            )

    async def _write(self) -> None:
        while batch := self._waiting:
            self._waiting = []
            try:
                project, attempts = self._site.last_valid_project, [each[:2] for each in batch]
                # Only this task writes through it, one batch at a time.
                vault = self._site.remembered(("recorder's vault", id(project)), partial(Vault, project))
                self._index()
                self._is_writing = True
                entries = await asyncio.to_thread(store_attempts, vault, attempts)
                self.refresh()
            except Exception as error:
                for *_, stored in batch:
                    with suppress(asyncio.InvalidStateError):
                        stored.set_exception(error)
                continue
            finally:
                self._is_writing = False
            for (*_, stored), entry in zip(batch, entries, strict=True):
                with suppress(asyncio.InvalidStateError):
                    stored.set_result(entry)
            await asyncio.sleep(_SECONDS_BETWEEN_WRITES)
