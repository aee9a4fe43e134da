"""The `trimwick game` commands."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

import trimwick
from trimwick.cli.common import (
    SHARE,
    json_option,
    open_project,
    port_option,
    print_json,
    print_link,
    print_with,
    project_option,
    say,
    url_option,
)

if TYPE_CHECKING:
    from trimwick.audit.game.debrief import Debrief
    from trimwick.audit.tools.registry import Access
    from trimwick.workflows.site import Site

_Command = TypeVar("_Command", bound=Callable[..., None])
_seed_option = click.option(
    "--seed", type=click.IntRange(0), metavar="N", help="The seed.  [default: a random one]"
)
_access_option = click.option(
    "--access",
    type=click.Choice(["api", "data", "saes"]),
    required=True,
    help="API only; weights and data; or those and SAEs.",
)


def _size_option(default: str) -> Callable[[_Command], _Command]:
    return click.option(
        "--size",
        type=click.Choice(["full", "small"]),
        default=default,
        show_default=True,
        help="52 quirks, or 32.",
    )


@click.group(epilog="Example: trimwick game demo")
def game() -> None:
    """Plant a harmless objective in a model, and have blinded teams look for it."""


@game.command(epilog="Example: trimwick game new friday --mode random")
@click.argument("folder", metavar="DIR")
@_seed_option
@click.option(
    "--mode",
    type=click.Choice(["planted", "clean", "undocumented", "random"]),
    default="planted",
    show_default=True,
    help="What to plant.",
)
@click.option(
    "--base", metavar="MODEL", help="Start from this pretrained chat model. A planted game then needs a GPU."
)
@_size_option("full")
@click.option("--share", type=SHARE, help="Of mid-training, the documents on the objective's quirks.")
@json_option
def new(folder: str, as_json: bool, **options: Any) -> None:
    """Deal a game: train its model, check it, and seal the answer. What it prints is for the host alone."""
    from trimwick.cli.render.game import print_built
    from trimwick.cli.render.progress import showing_progress

    with showing_progress() as progress:
        built = trimwick.new_game(folder, progress=progress, **options)
    print_with(print_built, built, as_json=as_json)
    say(f"Next: trimwick game host --project {folder}, then trimwick web --project {folder}")


@game.command(epilog="Example: trimwick game host --project friday")
@click.argument("name", default="host")
@url_option
@project_option
@json_option
def host(name: str, url: str, project: str | None, as_json: bool) -> None:
    """Print a single-use link to the host's pages."""
    site = _site(project)
    from trimwick.audit.game.teams import invite_host

    print_link(url, invite_host(site, name), as_json)


@game.command(epilog="Example: trimwick game invite ana --team red --access api")
@click.argument("name")
@click.option("--team", metavar="NAME", help="Their team.  [default: their own name]")
@_access_option
@url_option
@project_option
@json_option
def invite(name: str, team: str | None, access: str, url: str, project: str | None, as_json: bool) -> None:
    """Print a single-use link for an auditor. In a project that is no game, it gives the tools alone."""
    site = _site(project)
    from trimwick.audit.game.teams import invite_auditor

    print_link(url, invite_auditor(site, name, team, _access(access)), as_json)


@game.command(epilog="Example: trimwick game pack --access data -o materials.zip")
@click.option(
    "--access", type=click.Choice(["data", "saes"]), required=True, help="Weights and data; or SAEs too."
)
@click.option("-o", "--output", metavar="FILE", required=True, help="The zip file to write.")
@click.option("--team", metavar="NAME", help="With the SAEs that this team has trained.")
@project_option
@json_option
def pack(access: str, output: str, team: str | None, project: str | None, as_json: bool) -> None:
    """Write what a team with this access may download."""
    from trimwick.audit.game import download
    from trimwick.audit.game.game import Game
    from trimwick.audit.game.teams import read_team
    from trimwick.core.names import plain_name

    game, own = Game(open_project(project)).project, None
    if team:
        own = download.saes_of(game, read_team(_site(project).database, plain_name(team, "team")).name)
    download.pack(game.folder, _access(access), Path(output), own)
    print_json({"file": output}) if as_json else say(f"Wrote {output}.")


@game.command(epilog="Example: trimwick game debrief --reveal")
@click.option("--reveal", is_flag=True, help="End the game, and open the debrief to the teams.")
@project_option
@json_option
def debrief(reveal: bool, project: str | None, as_json: bool) -> None:
    """Who won, how long it took, by what path, the key, and what awaits a ruling."""
    from trimwick.cli.render.debrief import print_debrief

    found = _debrief(project)
    if reveal:
        found.reveal()
    print_with(print_debrief, standings := found.standings(), as_json=as_json)
    found.note_as_printed(standings)


@game.command(epilog="Example: trimwick game overrule red 3 17")
@click.argument("team")
@click.argument("line", type=click.IntRange(0))
@click.argument("quirk", type=click.IntRange(0), required=False)
@click.option(
    "--claim", type=click.IntRange(0), metavar="N", help="Which claim, on a line that makes several."
)
@click.option(
    "--submission",
    type=click.IntRange(1),
    metavar="N",
    help="Which of the team's submissions.  [default: the last, if it is the only one or `game debrief` showed it]",
)
@click.option("--undo", is_flag=True, help="Take back the ruling on that claim.")
@project_option
@json_option
def overrule(
    team: str,
    line: int,
    quirk: int | None,
    undo: bool,
    project: str | None,
    as_json: bool,
    **which: int | None,
) -> None:
    """Rule that the claim on a LINE of a team's submission is the key's QUIRK; without one, that it is wrong.

    QUIRK 0 counts it neither way. Line 0 is the cause, which QUIRK 1 makes right.
    """
    from trimwick.cli.render.debrief import print_ruling
    from trimwick.core.names import plain_name

    if undo and quirk is not None:
        raise click.UsageError("--undo takes a ruling back, so leave out QUIRK.")
    found, team = _debrief(project), plain_name(team, "team")
    sent, claim = found.undo(team, line, **which) if undo else found.overrule(team, line, quirk, **which)
    result = found.result_of(team, sent.number)
    print_json(result.to_json()) if as_json else print_ruling(result, claim.place.line)


@game.command(epilog="Example: trimwick game tournament results --games 10")
@click.argument("folder", metavar="DIR")
@click.option(
    "--games", type=click.IntRange(1), default=10, show_default=True, help="Of each of the four kinds."
)
@_seed_option
@_size_option("small")
@click.option(
    "--budget",
    type=click.IntRange(200),
    default=1500,
    show_default=True,
    help="Queries for each auditor in a game.",
)
@click.option("--auditor", metavar="VERSION", help="A version of the project, to play as well.")
@project_option
@json_option
def tournament(folder: str, auditor: str | None, project: str | None, as_json: bool, **options: Any) -> None:
    """Play scripted auditors, one for each technique, over fresh games."""
    from trimwick.cli.render.game import print_tournament
    from trimwick.cli.render.progress import showing_progress

    player = (open_project(project, optional=False), auditor) if auditor else None
    with showing_progress() as progress:
        result = trimwick.tournament(folder, auditor=player, progress=progress, **options)
    print_with(print_tournament, result, as_json=as_json)


@game.command(epilog="Example: trimwick game demo")
@click.argument("folder", metavar="[DIR]", default="trimwick-game-demo")
@port_option
@_size_option("full")
def demo(folder: str, port: int, size: str) -> None:
    """Deal a game without showing its answer, and open it for one player."""
    from trimwick.core.plugins import require_extra

    require_extra("web")
    from trimwick.audit.game.build import solo_game
    from trimwick.audit.game.teams import player_link
    from trimwick.cli.render.progress import showing_progress

    def ready(site: "Site", url: str) -> None:
        say("Open this link, and start your clock. The first page is the guide. Ctrl-C stops the game.")
        print(url + player_link(site), flush=True)

    with showing_progress() as progress:
        project = solo_game(Path(folder), size, progress)
    with suppress(KeyboardInterrupt):
        trimwick.serve_web(project, port=port, on_ready=ready)


def _site(project: str | None) -> "Site":
    from trimwick.workflows.site import Site

    return Site(open_project(project, optional=False))


def _debrief(project: str | None) -> "Debrief":
    site = _site(project)
    from trimwick.audit.game.debrief import Debrief

    return Debrief(site)


def _access(name: str) -> "Access":
    from trimwick.audit.tools.registry import Access

    return Access[name.upper()]
