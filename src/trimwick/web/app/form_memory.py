"""Remembers which forms were sent, and what a page is to show after one."""

import secrets
import time
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field

from trimwick.store.site.database import SiteDatabase
from trimwick.web.app.form_markup import Typed

_SECONDS_KEPT, _SECONDS_ON_RECORD = 12 * 3600, 7 * 86400
_MOST_CHARACTERS, _OVERHEAD = 32_000_000, 2000


@dataclass
class Kept:
    """What a page shows after a form, to the browser with this cookie while this person is signed in."""

    cookie: str
    name: str
    """A digest of the person's name, or nothing for a visitor who is signed out."""
    message: str = ""
    refused: Typed | None = None
    unsent: Sequence[Typed] = ()
    """The page's other forms, which had been typed into."""
    page: str = ""
    """The form's result, where that is a page of its own."""
    awaits_sign_in: bool = False
    at: float = field(default_factory=time.monotonic)

    @property
    def size(self) -> int:
        typed = (each.fields for each in (self.refused, *self.unsent) if each)
        return _OVERHEAD + len(self.page) + sum(len(str(each)) for each in typed)


class KeptPages:
    """Holds each `Kept` in memory alone, since typed text can be sealed text. The oldest go first."""

    def __init__(self) -> None:
        # Visitors who are not signed in have their own room, so that they cannot push a member's text out.
        self._rooms: dict[bool, OrderedDict[str, Kept]] = {True: OrderedDict(), False: OrderedDict()}
        self._sizes = {True: 0, False: 0}

    def add(self, kept: Kept) -> str:
        id_, is_member = secrets.token_hex(8), bool(kept.name)
        room = self._rooms[is_member]
        while room and (self._sizes[is_member] > _MOST_CHARACTERS or _is_old(next(iter(room.values())))):
            self._sizes[is_member] -= room.popitem(last=False)[1].size
        room[id_] = kept
        self._sizes[is_member] += kept.size
        return id_

    def find(self, id_: str, cookie: str, name: str) -> Kept | None:
        kept = self._rooms[bool(name)].get(id_)
        return kept if kept and (kept.cookie, kept.name) == (cookie, name) and not _is_old(kept) else None

    def interrupted(self, cookie: str, name: str) -> Kept | None:
        """Returns the latest form that this person sent from this browser while signed out."""
        for kept in reversed(self._rooms[False].values()):
            if (
                kept.awaits_sign_in
                and kept.cookie == cookie
                and kept.refused
                and kept.refused.stamp.who == name
            ):
                return kept
        return None


class SentForms:
    """The digests of the forms that were carried out, which outlast a restart. Each is salted by its stamp."""

    def __init__(self, database: SiteDatabase) -> None:
        self._database, self._swept = database, 0.0

    def __contains__(self, digest: str) -> bool:
        return bool(self._database.run("SELECT 1 FROM sent_forms WHERE digest = ?", digest))

    def add(self, digest: str) -> None:
        if (now := time.time()) > self._swept + 3600:
            self._database.run("DELETE FROM sent_forms WHERE at < ?", now - _SECONDS_ON_RECORD)
            self._swept = now
        self._database.run("REPLACE INTO sent_forms VALUES (?, ?)", digest, now)


def _is_old(kept: Kept) -> bool:
    return time.monotonic() > kept.at + _SECONDS_KEPT
