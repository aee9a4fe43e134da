"""Carries out what teams do: clocks, notebooks, tools, drafts and submissions. It never reads the answer key."""

import logging
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from trimwick.audit.game.download import pack, saes_of
from trimwick.audit.game.drafts import Draft, Drafts, tidy
from trimwick.audit.game.evidence import Evidence
from trimwick.audit.game.game import Game, is_game
from trimwick.audit.game.kept_results import KeptResult, log_use, read_result
from trimwick.audit.game.submissions import checked_claims, save_submission
from trimwick.audit.game.teams import Team, read_team, revealed_at
from trimwick.audit.tools.workbench import Workbench
from trimwick.core.errors import Declined, NotFound, NotNow, TrimwickError
from trimwick.core.keys import content_key
from trimwick.core.plugins import has_extra
from trimwick.store.site.people import Person
from trimwick.store.site.throttle import Throttle
from trimwick.workflows.site import Site

MOST_REPLIES, _USES_A_MINUTE = 2000, 120
_log = logging.getLogger("trimwick")


class TeamService:
    """Carries out teams' actions within the game's limits. Outside a game it gives the same tools, with no clock."""

    def __init__(self, site: Site) -> None:
        self._site, self._database = site, site.database
        self._bench: Workbench | None = None
        self._opening, self._uses = threading.Lock(), Throttle()
        self._turns: dict[str, threading.Lock] = {}

    @property
    def is_game(self) -> bool:
        return is_game(self._site.project)

    def warm(self) -> None:
        """Starts to load the models and indexes, so that the first team to need them does not lose time."""

        def load() -> None:
            try:
                self._workbench().warm()
            except TrimwickError as error:
                _log.warning("The auditors' tools could not be loaded: %s", error)

        if self._site.last_valid_project.settings.audit and has_extra("local"):
            # transformers replaces its own module as it starts up, so two threads that import it can get a bare one.
            for each in ("probe", "encoders"):
                import_module(f"trimwick.neural.{each}")
            threading.Thread(target=load, name="warming the tools", daemon=True).start()

    def team(self, person: Person) -> Team:
        return read_team(self._database, person.engagement)

    def seconds_left(self, team: Team) -> float:
        return max(
            0, 3600 * self._site.project.settings.game.hours - (time.time() - (team.started or time.time()))
        )

    def stopped(self, team: Team) -> str | None:
        if not self.is_game:
            return None
        if revealed_at(self._database):
            return "The game is over."
        if not team.started:
            return "Start your clock first."
        return None if self.seconds_left(team) else "Your time is up."

    def start(self, person: Person) -> None:
        with self._database.together():
            if revealed_at(self._database):
                raise NotNow("The game is over.")
            self._database.run(
                "UPDATE teams SET started = ? WHERE name = ? AND started IS NULL",
                time.time(),
                person.engagement,
            )

    def note(self, person: Person, text: str) -> None:
        """Appends to the team's notebook. It is append-only, so that members cannot overwrite each other."""
        entry = f"{text.strip()}\n\n" if text.strip() else ""
        self._database.run(
            "UPDATE teams SET notebook = notebook || ? WHERE name = ?", entry, person.engagement
        )

    def use(self, person: Person, tool: str, settings: Mapping[str, Any]) -> int:
        """Runs a tool, and returns the number under which its result is kept."""
        with self._turn(person) as team:
            self._uses.admit(
                [(team.name, _USES_A_MINUTE, 60)], f"A team may use {_USES_A_MINUTE} tools a minute."
            )
            own = saes_of(self._site.project, team.name)
            bench = self._workbench().limited(team.access, most_replies=MOST_REPLIES, own_saes=own)
            bench.seed = len(team.uses)
            return log_use(self._database, team.name, tool, settings, bench.use(tool, settings))

    def result(self, person: Person, number: int) -> KeptResult:
        return read_result(self._database, self.team(person), number)

    def download(self, person: Person) -> Path:
        with self._turn(person) as team:
            project = Game(self._site.project).project
            file = project.state / "downloads" / f"{content_key(team.name)}.zip"
            pack(project.folder, team.access, file, saes_of(project, team.name))
            log_use(self._database, team.name, "download", {})
            return file

    def draft(self, person: Person) -> Draft:
        return Drafts(self._database, person.engagement).read()

    def edit(self, person: Person, typed: Mapping[str, str], base: Mapping[str, str]) -> Draft:
        """Saves a member's edits of the draft. `base` has its fields as they were shown to that member."""
        return self._drafts(person).edit(typed, base)

    def collect(self, person: Person, result: int, names: Sequence[str]) -> int:
        """Adds a claim to the draft for each named item of a kept result, and returns how many are new."""
        drafts, items = self._drafts(person), self._items(person, result, names)
        return drafts.collect({f"claim-{result}-{name}": each for name, each in items.items()})

    def collect_prompts(self, person: Person, result: int, names: Sequence[str]) -> int:
        """Adds to the draft the prompts that the named items answer, and returns how many are new."""
        drafts, items = self._drafts(person), self._items(person, result, names)
        if not (prompts := [each.prompt for each in items.values() if each.prompt]):
            raise Declined("None of those is a reply to a prompt. Tick one that is.")
        return drafts.add_prompts(prompts)

    def submit(self, person: Person, typed: Mapping[str, str], base: Mapping[str, str]) -> bool:
        """Saves the edits and submits the draft. Only the last submission counts, and none gets any feedback.

        It submits nothing, and returns False, if the draft has a teammate's edit that this member has not seen.
        """
        # Reading the claims is slow, so it is done before the database is held.
        meant = self._drafts(person).read().edited(typed, base)
        claims = checked_claims(meant.cause, meant.lines, meant.prompts)
        with self._database.together():
            draft, team = self.edit(person, typed, base), self.team(person)
            if len(team.submissions) >= self._site.project.settings.game.submissions:
                raise NotNow("You have used all your submissions.")
            is_unseen = base and any(text != tidy(typed.get(name, "")) for name, text in draft.texts.items())
            if is_unseen or draft != meant:
                return False
            lines = [words for words, _ in draft.lines]
            save_submission(self._database, team.name, draft.cause, lines, draft.prompts, claims)
        return True

    def _workbench(self) -> Workbench:
        with self._opening:  # This loads nothing, so nobody waits.
            self._bench = self._bench or Workbench.of(self._site.project)
            return self._bench

    @contextmanager
    def _turn(self, person: Person) -> Iterator[Team]:
        """Holds the team's own lock. A second request is refused, since one that waited would hold a thread."""
        lock = self._turns.setdefault(person.engagement, threading.Lock())
        if not lock.acquire(blocking=False):
            raise NotNow("Your team is running a tool. Try again when that has finished.")
        try:
            yield self._playing(person)
        finally:
            lock.release()

    def _playing(self, person: Person) -> Team:
        if reason := self.stopped(team := self.team(person)):
            raise NotNow(reason)
        return team

    def _drafts(self, person: Person) -> Drafts:
        Game(self._site.project)
        return Drafts(self._database, self._playing(person).name)

    def _items(self, person: Person, result: int, names: Sequence[str]) -> dict[str, Evidence]:
        if not names:
            raise Declined("Tick at least one result.")
        if not (known := self.result(person, result).evidence()).keys() >= set(names):
            raise NotFound("That result has no such item.")
        return {name: known[name] for name in names}
