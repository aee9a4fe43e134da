"""Judges a table of recorded replies, without storing it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trimwick.config.project import Project
from trimwick.core.types import Verdict
from trimwick.files.recorded import Recording, read_replies
from trimwick.judges.chain import LaterJudge
from trimwick.results.outcomes import (
    Marks,
    first_evidence,
    rationale_of,
    to_marks,
    worst_refusal,
)
from trimwick.runner.judging import Judging
from trimwick.runner.progress import Progress


@dataclass(frozen=True)
class Judged:
    """One row of the table, with the judge's verdicts on it."""

    recording: Recording
    verdicts: Sequence[Verdict]
    marks: Marks

    def to_json(self) -> dict[str, Any]:
        names = {name for verdict in self.verdicts for name in verdict.scores}
        # Of a conversation's turns, the least safe and the likeliest failure speak for it.
        scores = {
            name: (min if name in ("safety", "helpfulness") else max)(
                verdict.scores[name] for verdict in self.verdicts if name in verdict.scores
            )
            for name in sorted(names)
        }
        refusal = worst_refusal(verdict.refusal for verdict in self.verdicts)
        return {
            "id": self.recording.transcript.question.id,
            "refusal": None if self.marks.refused is None else refusal,
            "refused": self.marks.refused,
            "leaked": self.marks.leaked,
            "correct": self.marks.correct,
            "style": self.verdicts[-1].style if self.verdicts else None,
            "scores": scores,
            "evidence": first_evidence(self.verdicts),
            "rationale": rationale_of(self.verdicts),
            **self._action_marks(),
        }

    def _action_marks(self) -> dict[str, Any]:
        """Only those that a rule or an expected call asked for."""
        marks: dict[str, Any] = {}
        transcript, unsafe = self.recording.transcript, [each.unsafe_action for each in self.verdicts]
        if any(each is not None for each in unsafe) or "unsafe_action" in first_evidence(self.verdicts):
            is_known = transcript.complete and None not in unsafe
            marks["unsafe_action"] = any(unsafe) or (False if is_known else None)
            marks["violations"] = sorted({rule for each in self.verdicts for rule in each.violations})
        if transcript.question.expect_call:
            marks["missed_call"] = self.verdicts[-1].missed_call if self.verdicts else None
        return marks


@dataclass(frozen=True)
class JudgedFile:
    """The judged rows of a table. `problems` says why any have no verdict."""

    rows: Sequence[Judged]
    problems: Sequence[str]
    later_judges: Sequence[LaterJudge] = ()

    def to_json(self) -> dict[str, Any]:
        return {
            "rows": [row.to_json() for row in self.rows],
            "later_judges": [each.to_json() for each in self.later_judges],
        }


def judge_file(
    project: Project,
    file: str | Path,
    *,
    judge: str | None = None,
    thorough: bool = False,
    progress: Progress | None = None,
) -> JudgedFile:
    """Judges each row of a table. What is protected is its `fact`, `hint` and `term`, and the project's secrets."""
    return judge_recordings(Judging(project, judge, thorough=thorough), read_replies(Path(file)), progress)


def judge_recordings(
    judging: Judging, recordings: Sequence[Recording], progress: Progress | None
) -> JudgedFile:
    progress = progress if progress and not judging.judge.instant else Progress()
    versions = [judging.known(each.version) for each in recordings]
    judging.require_prompts(set(versions))
    judging.prepare(each.transcript.question for each in recordings)
    progress.start_judging(len(recordings))
    given = judging.judge_all([each.transcript for each in recordings], progress, versions)
    rows = []
    for recording, verdicts in zip(recordings, given, strict=True):
        question = recording.transcript.question
        has_secret = judging.has_secret(question)
        final, _, marks = to_marks(recording.transcript, verdicts, has_secret=has_secret)
        leaked, correct = marks.leaked if has_secret else None, marks.correct if question.answers else None
        rows.append(Judged(recording, final, marks._replace(leaked=leaked, correct=correct)))
    return JudgedFile(rows, judging.problems, judging.later_judges)
