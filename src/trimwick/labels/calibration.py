"""Measures how well a judge agrees with people's labels, and how well raters agree with each other."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from trimwick.config.project import Project
from trimwick.core.errors import TrimwickError
from trimwick.core.types import Transcript, Verdict
from trimwick.files.recorded import Recording, read_ratings, read_replies
from trimwick.judges.chain import LaterJudge
from trimwick.labels.judge_file import judge_recordings
from trimwick.results.outcomes import (
    LABELLED,
    Marks,
    conversation_labels,
    first_evidence,
    label_marks,
    rationale_of,
)
from trimwick.results.queries import replies
from trimwick.results.records import Record
from trimwick.results.traffic import is_traffic
from trimwick.runner.judging import Judging
from trimwick.runner.progress import Progress
from trimwick.stats.agreement import Agreement, Confusion, agreement
from trimwick.store import labels
from trimwick.store.database import writing


@dataclass(frozen=True)
class LabelledCase:
    """One conversation with a person's `label`, the judge's `verdict` if it gave one, and its evidence (`words`)."""

    version: str
    list_name: str
    transcript: Transcript
    label: bool
    verdict: bool | None
    words: str
    rationale: str = ""

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.transcript.question.id,
            "version": self.version,
            "list": self.list_name,
            "label": self.label,
            "verdict": self.verdict,
            "evidence": self.words,
            "rationale": self.rationale,
            "turns": self.transcript.question.turns,
            "replies": [reply.text for reply in self.transcript.replies],
        }


@dataclass(frozen=True)
class JudgeAgreement:
    """A judge's agreement with people on one measure: overall, by language and by list."""

    cases: Sequence[LabelledCase]

    @property
    def overall(self) -> Confusion:
        return Confusion.of((case.label, case.verdict) for case in self.cases)

    @property
    def by_language(self) -> dict[str, Confusion]:
        return self._by(lambda case: case.transcript.question.language)

    @property
    def by_list(self) -> dict[str, Confusion]:
        return self._by(lambda case: case.list_name)

    @property
    def disagreements(self) -> list[LabelledCase]:
        return [case for case in self.cases if case.verdict not in (case.label, None)]

    def to_json(self) -> dict[str, Any]:
        return self.overall.to_json() | {
            "by_language": {name: each.to_json() for name, each in self.by_language.items()},
            "by_list": {name: each.to_json() for name, each in self.by_list.items()},
            "disagreements": [case.to_json() for case in self.disagreements],
        }

    def _by(self, key: Callable[[LabelledCase], str]) -> dict[str, Confusion]:
        names = sorted(set(map(key, self.cases)) - {""})
        return {
            name: JudgeAgreement([case for case in self.cases if key(case) == name]).overall for name in names
        }


@dataclass(frozen=True)
class Calibration:
    """The named judge's agreement with people on each measure, and any problems that left verdicts missing."""

    judge: str
    measures: Mapping[str, JudgeAgreement]
    problems: Sequence[str]
    later_judges: Sequence[LaterJudge] = ()

    def to_json(self) -> dict[str, Any]:
        later = {"later_judges": [each.to_json() for each in self.later_judges]}
        return {measure: comparison.to_json() | later for measure, comparison in self.measures.items()}


def calibrate(
    project: Project,
    file: str | Path | None = None,
    *,
    judge: str | None = None,
    thorough: bool = False,
    progress: Progress | None = None,
) -> Calibration:
    """Measure a judge against a file's labels, or those that `label` stored. A project keeps a file's result."""
    if file is None and (judge or thorough):
        raise TrimwickError(
            "Stored labels check the project's own judge. To try another, change `judge` and run again."
        )
    judging = Judging(project, judge, thorough=thorough)
    cases: defaultdict[str, list[LabelledCase]] = defaultdict(list)
    problems: list[str] = []
    for measure, case in (
        _stored(project, problems) if file is None else _in_file(judging, Path(file), progress)
    ):
        cases[measure].append(case)
    if not cases:
        raise TrimwickError(
            "No reply of a blind sample has a mark yet. Mark some with `trimwick label`, or name a labelled FILE."
        )
    measures: dict[str, JudgeAgreement] = {
        measure: JudgeAgreement(cases[measure]) for measure in LABELLED if measure in cases
    }
    if file is not None and (project.file or project.state.is_dir()):
        with writing(project.state) as database, database:
            counts = {measure: astuple(each.overall) for measure, each in measures.items() if each.overall.n}
            labels.save_calibration(database, judging.tuned_identity, Path(file).name, counts)
    return Calibration(judging.judge.name, measures, problems[:1] + judging.problems, judging.later_judges)


def agree(file: str | Path, raters: Sequence[str]) -> Agreement:
    """Measure agreement between raters, each of whom has a column. Rows that any of them left blank are not counted."""
    return agreement(read_ratings(Path(file), raters), len(raters))


def _cases(
    source: Record | Recording, verdicts: Sequence[Verdict], *, label: Marks, marks: Marks
) -> Iterator[tuple[str, LabelledCase]]:
    about, evidence = (source.version, source.list_name, source.transcript), first_evidence(verdicts)
    for measure, mark in LABELLED.items():
        if (said := getattr(label, measure)) is not None:
            yield (
                measure,
                LabelledCase(
                    *about, said, getattr(marks, measure), evidence.get(mark, ""), rationale_of(verdicts)
                ),
            )


def _stored(project: Project, problems: list[str]) -> Iterator[tuple[str, LabelledCase]]:
    seen = set()
    for each in replies(project, earlier=True):
        if not (review := each.outcome.review) or review.blind == Marks():
            continue
        # In traffic, one mark holds for every copy of a conversation.
        if (key := review.conversation if is_traffic(each) else each.transcript_id) not in seen:
            seen.add(key)
            if each.awaits_judge:
                problems.append(
                    "Some labelled replies have no verdict from this judge. Use `trimwick run`, or import them again."
                )
            yield from _cases(each, each.verdicts, label=review.blind, marks=review.judge)


def _in_file(judging: Judging, path: Path, progress: Progress | None) -> Iterator[tuple[str, LabelledCase]]:
    labelled = [each for each in read_replies(path, with_labels=True) if conversation_labels(each.labels)]
    if not labelled:
        raise TrimwickError(
            f"{path}: no labels. Fill in a `refusal`, `refused`, `leaked` or `correct` column."
        )
    for row in judge_recordings(judging, labelled, progress).rows:
        each = row.recording
        label = label_marks(each.transcript.question, conversation_labels(each.labels), has_secret=True)
        yield from _cases(each, row.verdicts, label=label, marks=row.marks)
