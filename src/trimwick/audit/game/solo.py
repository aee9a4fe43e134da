"""Runs a game for one player, who is not shown the answer until they submit."""

from pathlib import Path

from trimwick.audit.game.build import new_game
from trimwick.audit.game.debrief import Debrief
from trimwick.audit.game.game import GAME_FILE
from trimwick.audit.game.teams import invite_auditor
from trimwick.audit.tools.registry import Access
from trimwick.config.editing import set_entry
from trimwick.config.project import Project, load_project
from trimwick.core.errors import TrimwickError
from trimwick.runner.progress import LabProgress
from trimwick.workflows.site import Site


def deal_solo(folder: Path, size: str, progress: LabProgress) -> Project:
    """Builds a solo game in `folder`, or reopens the one that is there."""
    if not (folder / GAME_FILE).is_file():
        new_game(folder, size=size, progress=progress)
        set_entry(load_project(folder), ("game",), {"hours": 4, "submissions": 1, "solo": True})
    if not (project := load_project(folder)).settings.game.solo:
        raise TrimwickError(f"{folder}: it holds a game for teams. Name another folder.")
    return project


def player_link(site: Site) -> str:
    return invite_auditor(site, "player", None, Access.SAES, needs_password=False)


def end_if_solo(site: Site) -> bool:
    """Reveals the answer after a solo submission, as there is no host to wait for. Returns whether it did."""
    if is_solo := site.project.settings.game.solo:
        Debrief(site).reveal()
    return is_solo
