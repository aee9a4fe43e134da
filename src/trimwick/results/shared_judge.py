"""Detects a version that is marked by the judge which guards or trained it, and so shares its blind spots."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from trimwick.config.project import Project
from trimwick.guards.stack import Guards
from trimwick.store.lineage import read_lineage


def shares_its_judge(project: Project, version: str, judges: Collection[str]) -> str:
    """How the version depends on the judge that marks it, if it does. `judges` are that judge's identities."""
    if (listed := project.settings.versions.get(version)) is None:
        return ""
    if any(each.judge_names.intersection(judges) for each in Guards.of(project, version).judged):
        return "guards it"
    lineage = (
        read_lineage(project.folder / Path(listed.target).expanduser()) if listed.kind == "local" else {}
    )
    return "it was trained against" if set(judges) & set(lineage.get("judges", ())) else ""


def own_judge_notes(project: Project, versions: Sequence[str], judges: Collection[str]) -> Iterator[str]:
    ways = {name: shares_its_judge(project, name, judges) for name in versions}
    for how in dict.fromkeys(filter(None, ways.values())):
        yield (
            f"For {', '.join(name for name in ways if ways[name] == how)}: marked by the same judge that {how}, so "
            "what that judge misses is missed twice. A pass needs a blind sample that people have marked."
        )
