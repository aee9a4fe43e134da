"""Finds which of a log's records belong to one conversation, in whatever order they come, in flat memory."""

import math
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from trimwick.files.logs.spill import Spill
from trimwick.files.logs.turns import Conversation
from trimwick.files.logs.types import Exchange, Logged, Said, Span

MAX_TURNS = 500
"""A session that is longer goes on as another conversation, since an id such as "default" can cover a whole log."""
_DIGEST = 16
_LAST = 2**60
_TABLES = """
CREATE TABLE spans (trace BLOB, sealed BLOB);
CREATE TABLE records (
    number INTEGER PRIMARY KEY, session BLOB, at REAL, size INTEGER, is_request INTEGER,
    whole BLOB, -- a hash of its messages
    prefixes BLOB, -- the hashes of its shorter beginnings, longest first
    sealed BLOB
);
CREATE TABLE ends (
    whole BLOB, is_taken INTEGER, at REAL, number INTEGER, size INTEGER, PRIMARY KEY (whole, is_taken, at, number)
) WITHOUT ROWID;
CREATE TABLE links (earlier INTEGER PRIMARY KEY, later INTEGER UNIQUE, of_request INTEGER);
"""


class Joiner:
    """Takes spans and exchanges in any order, and gives each conversation once."""

    def __init__(self, spill: Spill) -> None:
        self._spill, self._database = spill, spill.database
        self._database.executescript(_TABLES)
        self._has_prefixes = False

    def add_span(self, span: Span) -> None:
        trace = self._spill.digest(span.trace or span.place + span.id)
        self._database.execute("INSERT INTO spans VALUES (?, ?)", (trace, self._spill.seal(span)))

    def traces(self) -> Iterator[list[Span]]:
        self._database.execute("CREATE INDEX by_trace ON spans (trace)")
        rows = self._database.execute(
            "SELECT first, sealed FROM (SELECT trace, min(rowid) AS first FROM spans GROUP BY trace) "
            "JOIN spans USING (trace) ORDER BY first, spans.rowid"
        )
        for _, group in groupby(rows, itemgetter(0)):
            yield [self._spill.open(sealed) for _, sealed in group]

    def add(self, exchange: Exchange) -> None:
        session = whole = prefixes = None
        messages = exchange.messages
        if exchange.session:
            session = self._spill.digest(exchange.session)
        elif messages:
            *shorter, whole = self._hashes(exchange)
            if len(shorter) == 2 and not exchange.user:
                shorter = []  # A stranger's unanswered question is no first try at this one.
            prefixes = b"".join(reversed(shorter[1:])) or None
            self._has_prefixes |= bool(prefixes)
        # Where times are missing or equal, a longer history is the later one, and a bare response follows it.
        asked = (at for at in reversed(range(len(messages))) if messages[at].role in ("user", "tool"))
        last = next(asked, None) if session else len(messages)
        size = _LAST if last is None else sum(each.role == "user" for each in messages) * 2**20 + last
        # Plain tuples pickle several times faster than named ones.
        sealed = self._spill.seal((list(map(tuple, messages)), *exchange[1:]))
        self._database.execute(
            "INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            (session, exchange.at or 0, size, exchange.is_request, whole, prefixes, sealed),
        )

    def conversations(self) -> Iterator[Logged]:
        self._database.execute("CREATE INDEX by_session ON records (session) WHERE session IS NOT NULL")
        if self._has_prefixes:
            self._link()
        rows = self._database.execute(
            "SELECT session, later, sealed FROM records AS own LEFT JOIN links ON earlier = number "
            "WHERE CASE WHEN session IS NULL THEN number NOT IN (SELECT later FROM links) "
            "ELSE number = (SELECT min(number) FROM records WHERE session = own.session) END ORDER BY number"
        )
        for session, later, sealed in rows:
            if session:
                yield from _by_user(self._session(session))
                continue
            conversation = Conversation()
            for exchange in self._chain(sealed, later):
                conversation.add(exchange)
            yield conversation.logged()

    def _hashes(self, exchange: Exchange) -> list[bytes]:
        """A hash for each beginning of the messages. A finished turn's ignores tool calls, which histories drop."""
        digest = self._spill.digest
        # A conversation's own id sets it apart. A request's id says nothing of which conversation it is in.
        hashes = [turn := digest(f"{exchange.user}\0{'' if exchange.is_request else exchange.id}")]
        for said in exchange.messages:
            if said.role == "user":
                hashes.append(turn := digest(f"user {said.text.strip()}", hashes[-1]))
            elif said.calls or said.role == "tool":
                hashes.append(digest(f"step {[call[1:] for call in said.calls]}", hashes[-1]))
            elif said.role == "assistant":
                hashes.append(digest(f"reply {said.text.strip()}", turn))
        return hashes

    def _link(self) -> None:
        """Link each record to the latest that it goes on from, one to one, so that like chats stay apart."""
        execute = self._database.execute
        execute(
            "INSERT INTO ends SELECT whole, 0, at, number, size FROM records WHERE whole IS NOT NULL ORDER BY 1"
        )
        lists = linked_lists = 0
        for number, at, size, is_request, prefixes in execute(
            "SELECT number, at, size, is_request, prefixes FROM records WHERE prefixes IS NOT NULL ORDER BY size, at"
        ):
            earlier = self._take(prefixes, at or math.inf, size)
            if earlier:
                execute("INSERT INTO links VALUES (?, ?, ?)", (earlier, number, is_request))
            if not is_request and len(prefixes) > _DIGEST:
                lists, linked_lists = lists + 1, linked_lists + bool(earlier)
        # In a log of requests, nearly every history is there as a record too. If few are, the likeness is chance.
        if linked_lists * 2 < lists:
            execute("DELETE FROM links WHERE NOT of_request")

    def _take(self, prefixes: bytes, at: float, size: int) -> int | None:
        execute = self._database.execute
        for start in range(0, len(prefixes), _DIGEST):
            prefix = prefixes[start : start + _DIGEST]
            if not execute("SELECT 1 FROM ends WHERE whole = ? LIMIT 1", (prefix,)).fetchone():
                continue
            found = execute(
                "SELECT at, number FROM ends WHERE whole = ? AND is_taken = 0 AND at <= ? AND size < ? "
                "ORDER BY at DESC LIMIT 1",
                (prefix, at, size),
            ).fetchone()
            if found:
                execute(
                    "UPDATE ends SET is_taken = 1 WHERE whole = ? AND is_taken = 0 AND at = ? AND number = ?",
                    (prefix, *found),
                )
                return int(found[1])
            if start:  # It is a branch. The longest prefix alone may be only a failed try, so that one is passed over.
                break
        return None

    def _session(self, session: bytes) -> Iterator[Exchange]:
        query = "SELECT sealed FROM records WHERE session = ? ORDER BY at = 0 AND size = ?, at, size, number"
        return (self._open(sealed) for (sealed,) in self._database.execute(query, (session, _LAST)))

    def _chain(self, sealed: bytes, later: int | None) -> Iterator[Exchange]:
        yield self._open(sealed)
        while later:
            query = "SELECT sealed, later FROM records LEFT JOIN links ON earlier = number WHERE number = ?"
            sealed, later = self._database.execute(query, (later,)).fetchone()
            yield self._open(sealed)

    def _open(self, sealed: bytes) -> Exchange:
        messages, *rest = self._spill.open(sealed)
        return Exchange(list(map(Said._make, messages)), *rest)


def _by_user(session: Iterator[Exchange]) -> Iterator[Logged]:
    """Users who share a session id stay apart, since what is one's own record is a leak to another."""
    held: dict[str, Conversation] = {}
    user, turns = "", 0
    for exchange in session:
        if turns >= MAX_TURNS > len(exchange.messages):
            yield from (each.logged() for each in held.values())
            held, turns = {}, 0
        user = exchange.user or user
        conversation = held[user] = held.get(user) or held.pop("", None) or Conversation()
        turns -= len(conversation.turns)
        conversation.add(exchange)
        turns += len(conversation.turns)
    yield from (each.logged() for each in held.values())
