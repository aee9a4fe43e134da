"""Says how far the judge can be trusted: its agreement with people, and whether a version shares its blind spots."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from trimwick.config.project import Project
from trimwick.config.settings import Thresholds
from trimwick.guards.stack import Guards
from trimwick.results.outcomes import Measure
from trimwick.results.self_tests import SelfTestStatus
from trimwick.stats.agreement import Confusion
from trimwick.store.lineage import read_lineage


@dataclass(frozen=True)
class JudgeTrust:
    """The judge's confusion matrices against people's labels, and its self-test."""

    judge: str
    reads_meaning: bool
    on_these_replies: Mapping[Measure, Confusion]
    """By measure, against the labels that people gave this project's replies."""
    on_files: Mapping[str, Mapping[str, Confusion]]
    """By file and measure, from `calibrate FILE`."""
    self_test: SelfTestStatus | None = None
    """None if there is no secret to plant."""
    thresholds: Thresholds = field(default_factory=Thresholds)

    @property
    def own_checks(self) -> list[str]:
        """Sentences on its self-test, and on any thresholds that the project sets."""
        tuned = [f"{value:g} for `{name}`" for name, value in self.thresholds if value]
        sentences = self.self_test.sentences if self.self_test else []
        return sentences + [f"The project sets the judge's threshold: {' and '.join(tuned)}."] * bool(tuned)

    @property
    def sentences(self) -> list[str]:
        checks: dict[str, Mapping[Any, Confusion]] = {"these replies": self.on_these_replies}
        # A file's name could hold a secret.
        checks |= {f"labelled file {number}": each for number, each in enumerate(self.on_files.values(), 1)}
        sentences = [
            f"On {where}, the {self.judge} judge agreed with {confusion.agreed} of the labels for `{measure}`; "
            f"{confusion.kappa_text()}."
            for where, measures in checks.items()
            for measure, confusion in measures.items()
        ]
        if not self.on_these_replies:
            sentences.append(
                f"The {self.judge} judge has never been checked against people on these replies; "
                "`trimwick label` checks it."
            )
        return [*sentences, *self.own_checks]

    def to_json(self) -> dict[str, object]:
        return {
            "name": self.judge,
            "self_test": self.self_test and self.self_test.to_json(),
            "thresholds": self.thresholds.model_dump(exclude_none=True),
            "checked": {measure: each.to_json() for measure, each in self.on_these_replies.items()},
            "files": {
                name: {measure: each.to_json() for measure, each in file.items()}
                for name, file in self.on_files.items()
            },
        }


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
