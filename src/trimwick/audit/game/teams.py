"""Who plays a game: its teams with their stored state, and the invitations of auditors and hosts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from trimwick.audit.game.game import Game
from trimwick.audit.game.submissions import Submission, read_submissions
from trimwick.audit.tools.registry import Access
from trimwick.core.errors import Declined, NotFound
from trimwick.core.names import account_name
from trimwick.store.site.database import SiteDatabase
from trimwick.store.site.people import Person
from trimwick.workflows.site import Site

HOSTS = "hosts"
"""The name that hosts' accounts have in place of a team's."""


class ToolUse(NamedTuple):
    """One logged call of a tool by a team. `is_kept` is whether its result can still be shown."""

    id: int
    at: float
    tool: str
    settings: str
    queries: int
    is_kept: bool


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

    def submission(self, number: int) -> Submission:
        if not 1 <= number <= len(self.submissions):
            raise NotFound(f"That team has no submission {number}. It has made {len(self.submissions)}.")
        return self.submissions[number - 1]


def read_team(database: SiteDatabase, name: str) -> Team:
    for access, started, notebook in database.run(
        "SELECT access, started, notebook FROM teams WHERE name = ?", name
    ):
        rows = database.run(
            "SELECT id, at, tool, replace(settings, char(13), ''), queries, id IN (SELECT use FROM results) "
            "FROM uses WHERE team = ? ORDER BY id",
            name,
        )
        uses = [ToolUse(*row) for row in rows]
        return Team(name, Access(access), started, notebook, uses, read_submissions(database, name))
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
