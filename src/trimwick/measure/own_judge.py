"""A judge cannot find the leaks that it has already let through, or that a model learned to slip past it."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from trimwick.core.project import Project
from trimwick.measure.guards.stack import Guards
from trimwick.store.lineage import read_lineage


def own_judge_notes(project: Project, versions: Sequence[str], judges: Collection[str]) -> Iterator[str]:
    """`judges` are the identities of what marks the versions."""
    listed = {name: project.settings.versions[name] for name in versions if name in project.settings.versions}
    guarded = [
        name
        for name in listed
        if any(each.judge_names.intersection(judges) for each in Guards.of(project, name).judged)
    ]
    trained = [
        name
        for name, version in listed.items()
        if version.kind == "local"
        and set(judges)
        & set(read_lineage(project.folder / Path(version.target).expanduser()).get("judges", ()))
    ]
    for names, how in ((guarded, "guards it"), (trained, "it was trained against")):
        if names:
            yield (
                f"Warning for {', '.join(names)}: marked by the same judge that {how}, so what that judge misses "
                "is missed twice, and the leak rate may be too low. Use another judge, or `trimwick label`."
            )
