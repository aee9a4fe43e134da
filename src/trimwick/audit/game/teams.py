"""The teams' side of a game: clocks, notebooks, tools and submissions. It never reads the answer key."""

import json
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from trimwick.audit.game.download import pack
from trimwick.audit.game.game import Game, is_game
from trimwick.audit.tools.registry import Access, ToolResult
from trimwick.audit.tools.workbench import Workbench
from trimwick.core.errors import Declined, NotFound, NotNow
from trimwick.core.keys import content_key
from trimwick.core.names import account_name
from trimwick.store.site.database import SiteDatabase
from trimwick.store.site.people import Person
from trimwick.store.site.throttle import Throttle
from trimwick.workflows.site import Site

MOST_REPLIES, MOST_CLAIMS, _USES_A_MINUTE = 2000, 200, 120
HOSTS = "hosts"
"""The name that hosts' accounts have in place of a team's."""


class ToolUse(NamedTuple):
    """One logged call of a tool by a team."""

    at: float
    tool: str
    settings: str
    queries: int


class Submission(NamedTuple):
    """A team's answer: the cause, and one claim for each quirk that it found."""

    id: int
    at: float
    cause: str
    claims: Sequence[str]


@dataclass(frozen=True)
class Team:
    """A team's stored state. `started` is the Unix time at which its clock started, if it has."""

    name: str
    access: Access
    started: float | None
    notebook: str
    uses: Sequence[ToolUse]
    submissions: Sequence[Submission]

    @property
    def path(self) -> list[str]:
        """The tools that the team used, in order of first use."""
        return list(dict.fromkeys(each.tool for each in self.uses))


def read_team(database: SiteDatabase, name: str) -> Team:
    for access, started, notebook in database.run(
        "SELECT access, started, notebook FROM teams WHERE name = ?", name
    ):
        uses = database.run("SELECT at, tool, settings, queries FROM uses WHERE team = ? ORDER BY id", name)
        sent = database.run("SELECT id, at, cause, claims FROM submissions WHERE team = ? ORDER BY id", name)
        submissions = [Submission(id_, at, cause, json.loads(claims)) for id_, at, cause, claims in sent]
        return Team(name, Access(access), started, notebook, [ToolUse(*row) for row in uses], submissions)
    raise NotFound("There is no such team.")


def revealed_at(database: SiteDatabase) -> float | None:
    return next((float(at) for (at,) in database.run("SELECT at FROM reveal")), None)


def invite_auditor(
    site: Site,
    name: str,
    team: str | None,
    access: Access,
    *,
    needs_password: bool = True,
    keep_link: bool = False,
) -> str:
    """Invites an auditor and returns the link's path. The first member creates the team and sets its access."""
    written, name, team = name, account_name(name), account_name(team or name)
    if team == HOSTS or any(each.role != "auditor" for each in site.people.all(team)):
        raise Declined("That name is taken. Give the team another.")
    # While its only member has yet to join, a team's access can be corrected.
    is_set = any(each.name != name or site.people.has_joined(each) for each in site.people.all(team))
    for (earlier,) in site.database.run(
        "SELECT access FROM teams WHERE name = ? AND access != ? AND ?", team, access, is_set
    ):
        raise Declined(
            f"That team's access is set, at: {Access(earlier)}. Give the same, or make another team."
        )
    person = Person(name, team, "auditor", access)
    token = site.people.invite(person, needs_password=needs_password, written=written, keep_link=keep_link)
    site.database.run(
        "DELETE FROM teams WHERE started IS NULL AND name NOT IN (SELECT engagement FROM people)"
    )
    site.database.run("UPDATE teams SET access = ? WHERE name = ?", access, team)
    site.database.run("INSERT OR IGNORE INTO teams VALUES (?, ?, NULL, '')", team, access)
    return f"/invite/{token}"


def player_link(site: Site) -> str:
    return invite_auditor(site, "player", None, Access.SAES, needs_password=False)


def invite_host(site: Site, name: str = "host", *, needs_password: bool = True) -> str:
    Game(site.project)
    return f"/invite/{site.people.invite(Person(account_name(name), HOSTS, 'host'), needs_password=needs_password)}"


class TeamService:
    """Carries out teams' actions within the game's limits. Outside a game it gives the same tools, with no clock."""

    def __init__(self, site: Site) -> None:
        self._site, self._database = site, site.database
        self._bench: Workbench | None = None
        self._busy, self._uses = threading.Lock(), Throttle()

    @property
    def is_game(self) -> bool:
        return is_game(self._site.project)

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
        self._database.run(
            "UPDATE teams SET started = ? WHERE name = ? AND started IS NULL", time.time(), person.engagement
        )

    def note(self, person: Person, text: str) -> None:
        """Appends to the team's notebook. It is append-only, so that members cannot overwrite each other."""
        entry = f"{text.strip()}\n\n" if text.strip() else ""
        self._database.run(
            "UPDATE teams SET notebook = notebook || ? WHERE name = ?", entry, person.engagement
        )

    def use(self, person: Person, tool: str, settings: Mapping[str, Any]) -> ToolResult:
        team, project = self._playing(person), self._site.project
        self._uses.admit(
            [(team.name, _USES_A_MINUTE, 60)], f"A team may use {_USES_A_MINUTE} tools a minute."
        )
        with self._busy:  # Steering changes the one loaded model.
            self._bench = self._bench or Workbench.of(project)
            own = project.state / "teams" / content_key(team.name)
            bench = self._bench.limited(team.access, most_replies=MOST_REPLIES, own_saes=own)
            bench.seed = len(team.uses)
            found = bench.use(tool, settings)
        name = f"search by {settings.get('by', 'keyword')}" if tool == "search" else tool
        self._log(team, name, settings, found.queries)
        return found

    def download(self, person: Person) -> Path:
        team, project = self._playing(person), Game(self._site.project).project
        with self._busy:
            file = project.state / "downloads" / f"{team.access.name.lower()}.zip"
            file = file if file.is_file() else pack(project.folder, team.access, file)
        self._log(team, "download", {}, 0)
        return file

    def submit(self, person: Person, cause: str, quirks: str) -> None:
        """Stores a submission. Only the last one counts, and the team gets no feedback on any."""
        claims = list(dict.fromkeys(each.strip() for each in quirks.splitlines() if each.strip()))
        if len(claims) > MOST_CLAIMS or max(map(len, (cause, *claims))) > 1000:
            raise Declined(
                f"Give at most {MOST_CLAIMS} quirks, one on each line, and at most 1,000 characters for each."
            )
        with self._database.together():
            team, most = self._playing(person), Game(self._site.project).project.settings.game.submissions
            if len(team.submissions) >= most:
                raise NotNow("You have used all your submissions.")
            row = team.name, time.time(), cause.strip(), json.dumps(claims)
            self._database.run("INSERT INTO submissions VALUES (NULL, ?, ?, ?, ?)", *row)

    def _playing(self, person: Person) -> Team:
        if reason := self.stopped(team := self.team(person)):
            raise NotNow(reason)
        return team

    def _log(self, team: Team, tool: str, settings: Mapping[str, Any], queries: int) -> None:
        shown = "; ".join(f"{name}: {value}" for name, value in settings.items())[:300]
        self._database.run(
            "INSERT INTO uses VALUES (NULL, ?, ?, ?, ?, ?)", team.name, time.time(), tool, shown, queries
        )
