"""Stores the web app's accounts, invitations, sign-ins and access log."""

import hashlib
import secrets
import threading
import time
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from trimwick.core.errors import Declined, NotFound
from trimwick.store.site.database import SiteDatabase
from trimwick.store.site.throttle import Throttle

Role = Literal["owner", "tester", "rater", "client", "host", "auditor"]
State = Literal["invited", "joined", "taking part", "opted out", "removed"]

INVITATION_DAYS, SIGN_IN_HOURS = 7, 12
SHORTEST_PASSWORD, LONGEST_PASSWORD = 12, 256
_QUARTER_HOUR = 900
_COLUMNS = "name, engagement, role, tier, languages, expertise, state"


@dataclass(frozen=True)
class Person:
    """An account. In a game, `engagement` is the team's name and `tier` is its access level."""

    name: str
    engagement: str
    role: Role
    tier: int = 1
    languages: str = ""
    expertise: str = ""
    state: State = "invited"
    """It stays `joined` until they have accepted the content notice."""


class SignIn(NamedTuple):
    """An active login. `is_this_one` marks the one that made the current request."""

    id: int
    at: float
    address: str
    is_this_one: bool


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class People:
    """The table of accounts, with invitations and password authentication."""

    def __init__(self, database: SiteDatabase) -> None:
        self._database = database
        self._hashing = threading.Semaphore(2)  # Each hash takes 64 MiB.
        self._tries = Throttle()
        self._unused: dict[str, str] = {}  # By name, tokens to show again. They are never stored.

    def find(self, name: str) -> Person | None:
        return next(iter(self._where("name = ?", name)), None)

    def all(self, engagement: str | None = None) -> list[Person]:
        return self._where("?1 IS NULL OR engagement = ?1", engagement)

    def member(self, name: str, engagement: str) -> Person:
        if (person := self.find(name)) is None or person.engagement != engagement:
            raise NotFound("There is nobody of that name here.")
        return person

    def spellings(self) -> dict[str, str]:
        """Returns each person's name as it was typed, by account name."""
        query = "SELECT name, coalesce(written, name) FROM people LEFT JOIN spellings USING (name)"
        return dict(self._database.run(query))

    def spelled(self, name: str) -> str:
        """Returns a name as it was typed. One that has no account, as from a command, is returned as it is."""
        rows = self._database.run("SELECT written FROM spellings WHERE name = ?", name)
        return str(rows[0][0]) if rows else name

    def has_joined(self, person: Person) -> bool:
        """Whether they ever signed in. For someone who was removed or invited again, the access log tells."""
        query = "SELECT 1 FROM access WHERE name = ? AND status < 400 LIMIT 1"
        return person.state not in ("invited", "removed") or bool(self._database.run(query, person.name))

    def invite(
        self, person: Person, *, needs_password: bool = True, written: str = "", keep_link: bool = False
    ) -> str:
        """Creates an invitation and returns its token. Someone who has joined can set a new password with it.

        With `keep_link`, `unused_token` returns it until it is used, and inviting them again keeps it working.
        """
        expires = time.time() + INVITATION_DAYS * 86400
        with self._database.together():
            token = (keep_link and self.unused_token(person.name)) or secrets.token_urlsafe(24)
            known = self.find(person.name) or person
            if not self._may_become(known, person):
                raise Declined("That name is taken, and a name keeps its role. Choose another.")
            if known.state in ("invited", "removed"):
                self._database.run("REPLACE INTO people VALUES (?, ?, ?, ?, ?, ?, ?, NULL)", *astuple(person))
                spelling = " ".join(written.split()) or person.name
                self._database.run("REPLACE INTO spellings VALUES (?, ?)", person.name, spelling)
            row = _digest(token), person.name, expires, needs_password
            self._database.run("REPLACE INTO invitations VALUES (?, ?, ?, ?)", *row)
            if keep_link:
                self._unused[person.name] = token
        return token

    def unused_token(self, name: str) -> str | None:
        """Returns the token of an open invitation that this server made with `keep_link`."""
        token, query = self._unused.get(name, ""), "SELECT 1 FROM invitations WHERE token = ? AND expires > ?"
        return token if self._database.run(query, _digest(token), time.time()) else None

    def _may_become(self, known: Person, person: Person) -> bool:
        """Until someone joins, their role or their team can be corrected. If they are removed, the name is free."""
        if (known.engagement, known.role) == (person.engagement, person.role):
            return True
        is_correction = known.engagement == person.engagement or known.role == person.role == "auditor"
        return (is_correction or known.state == "removed") and not self.has_joined(known)

    def invitation(self, token: str) -> tuple[Person, bool]:
        """Returns whom the invitation is for, and whether they must choose a password."""
        query = "SELECT name, needs_password FROM invitations WHERE token = ? AND expires > ?"
        for name, needs_password in self._database.run(query, _digest(token), time.time()):
            return self._where("name = ?", name)[0], bool(needs_password)
        raise NotFound(
            "This link was used already, or has expired. Ask the person who invited you for a new one."
        )

    def invited(self) -> dict[str, float]:
        """Returns when each open invitation expires, by name."""
        return dict(
            self._database.run("SELECT name, expires FROM invitations WHERE expires > ?", time.time())
        )

    def accept(self, token: str, password: str, address: str) -> str:
        """Uses up an invitation, signs its person in, and returns the sign-in token."""
        hashed = self._hash(password) if self.invitation(token)[1] else None
        with self._database.together():
            person, _ = self.invitation(token)
            self._database.run("DELETE FROM invitations WHERE name = ?", person.name)
            if person.state == "invited":
                self.set_state(person, "joined")
            if hashed:
                self._set_password(person, hashed)
            return self._start(person, address)

    def sign_in(self, name: str, password: str, address: str) -> str:
        # The tightest limit is on one name from one place, so that a stranger cannot easily lock someone out.
        limits = {(name, address): 5, (name, None): 25, (None, address): 50}
        self._tries.admit(
            [(key, most, _QUARTER_HOUR) for key, most in limits.items()],
            "There were too many tries to sign in.",
        )
        if not (self._is_password(name, password) and (person := self.find(name))):
            raise Declined("That name and password do not match. Try again.")
        self._tries.take_back(limits)
        return self._start(person, address)

    def change_password(self, person: Person, old: str, new: str, address: str) -> str:
        """Sets a new password, ends every sign-in, and returns the token of a new one."""
        hashed = self._hash(new)
        self.sign_in(person.name, old, address)
        self._set_password(person, hashed)
        return self._start(person, address)

    def signed_in(self, token: str) -> Person | None:
        since = time.time() - SIGN_IN_HOURS * 3600
        found = self._where(
            "name = (SELECT name FROM sign_ins WHERE token = ? AND at > ?)", _digest(token), since
        )
        return next(iter(found), None)

    def sign_ins(self, person: Person, token: str = "") -> list[SignIn]:
        query = "SELECT id, at, address, token = ? FROM sign_ins WHERE name = ? AND at > ? ORDER BY id DESC"
        since = time.time() - SIGN_IN_HOURS * 3600
        return [SignIn(*row) for row in self._database.run(query, _digest(token), person.name, since)]

    def sign_out(self, person: Person, id_: int | None = None) -> None:
        """Ends one of the person's sign-ins or, without an id, all of them."""
        self._database.run(
            "DELETE FROM sign_ins WHERE name = ?1 AND (?2 IS NULL OR id = ?2)", person.name, id_
        )

    def end_sign_in(self, token: str) -> None:
        self._database.run("DELETE FROM sign_ins WHERE token = ?", _digest(token))

    def set_state(self, person: Person, state: State) -> None:
        self._database.run("UPDATE people SET state = ? WHERE name = ?", state, person.name)

    def set_role(self, person: Person, role: Role) -> None:
        self._database.run("UPDATE people SET role = ?, tier = 1 WHERE name = ?", role, person.name)

    def set_tier(self, person: Person, tier: int) -> None:
        self._database.run("UPDATE people SET tier = ? WHERE name = ?", tier, person.name)

    def remove(self, person: Person) -> None:
        """Disables an account. The name stays, since findings and the log refer to it."""
        with self._database.together():
            self._set_password(person, None)
            self._database.run("DELETE FROM invitations WHERE name = ?", person.name)
            self.set_state(person, "removed")

    def _where(self, condition: str, *values: object) -> list[Person]:
        rows: Sequence[tuple[str, str, Role, int, str, str, State]] = self._database.run(
            f"SELECT {_COLUMNS} FROM people WHERE {condition} ORDER BY role, name", *values
        )
        return [Person(*row) for row in rows]

    def _start(self, person: Person, address: str) -> str:
        token = secrets.token_urlsafe(32)
        row = _digest(token), person.name, time.time(), address
        self._database.run("INSERT INTO sign_ins VALUES (NULL, ?, ?, ?, ?)", *row)
        return token

    def _set_password(self, person: Person, hashed: str | None) -> None:
        self._database.run("UPDATE people SET password = ? WHERE name = ?", hashed, person.name)
        self.sign_out(person)

    def _hash(self, password: str) -> str:
        if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
            raise Declined(f"Choose a password of {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters.")
        with self._hashing:
            return str(_argon2().PasswordHasher().hash(password.encode(errors="replace")))

    @cached_property
    def _decoy(self) -> str:
        """A dummy hash to check for a name with no password, so that timing does not tell which names exist."""
        return self._hash(secrets.token_hex(16))

    def _is_password(self, name: str, password: str) -> bool:
        rows = self._database.run("SELECT password FROM people WHERE name = ? AND password NOT NULL", name)
        hashed = rows[0][0] if rows else self._decoy
        try:
            with self._hashing:
                return bool(_argon2().PasswordHasher().verify(hashed, password.encode(errors="replace")))
        except _argon2().exceptions.VerificationError:
            return False


class AccessEntry(NamedTuple):
    """One logged request. `at` is Unix time, and `name` is None for an unknown visitor."""

    id: int
    at: float
    name: str | None
    request: str
    status: int
    address: str


def log_access(database: SiteDatabase, name: str | None, request: str, status: int, address: str) -> None:
    database.run(
        "INSERT INTO access VALUES (NULL, ?, ?, ?, ?, ?)", time.time(), name, request, status, address
    )


def accesses(database: SiteDatabase, engagement: str, before: int | None, most: int) -> list[AccessEntry]:
    """Returns the requests of an engagement's members and of unknown visitors, newest first."""
    query = """
        SELECT * FROM access WHERE (?2 IS NULL OR id < ?2)
        AND (name IS NULL OR name IN (SELECT name FROM people WHERE engagement = ?1)) ORDER BY id DESC LIMIT ?3
    """
    return [AccessEntry(*row) for row in database.run(query, engagement, before, most)]


def _argon2() -> Any:
    """It comes with the `web` extra, and reports read this store without that."""
    import argon2

    return argon2
