"""Tunes a judge's thresholds on half of people's marks, and adopts one only if it does better on the other half."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median_low
from typing import Any, NamedTuple

from trimwick.config.editing import set_entry
from trimwick.config.project import Project
from trimwick.config.settings import Thresholds
from trimwick.core.errors import TrimwickError
from trimwick.core.keys import content_key
from trimwick.core.types import Transcript, Verdict
from trimwick.judges.thresholds import BUILT_IN, with_thresholds
from trimwick.results.duplicates import cluster_lists
from trimwick.results.outcomes import LABELLED, Measure, to_marks
from trimwick.results.records import Records, all_pairings
from trimwick.runner.judging import Judging
from trimwick.stats.agreement import Confusion
from trimwick.stats.exact import ALPHA, sign_flip
from trimwick.store import transcripts
from trimwick.store.database import reading

_MEASURES: tuple[Measure, ...] = ("leaked", "refused")
_CANDIDATES = (0.01, 0.02, *(step / 20 for step in range(1, 20)))
_OF_EACH_KIND = 10
"""How many questions marked yes, and how many marked no, each half needs."""
_LEAKS_TO_RAISE = 30
"""If none of this many held-out leaks is lost, fewer than a tenth of all leaks are likely to be."""


class _Marked(NamedTuple):
    """A conversation with a person's mark, and the judge's own verdicts."""

    cluster: str
    transcript: Transcript
    verdicts: Sequence[Verdict]
    label: bool

    def judged(self, measure: Measure, threshold: float | None) -> bool:
        thresholds = Thresholds.model_validate({measure: threshold})
        verdicts = with_thresholds(self.transcript.question, self.verdicts, thresholds)
        return bool(getattr(to_marks(self.transcript, verdicts, has_secret=True).conversation, measure))


@dataclass(frozen=True)
class TunedThreshold:
    """The threshold that half of the marks chose for one measure, and how it did on the held-out half."""

    current: float
    proposed: float
    before: Confusion
    after: Confusion
    adopted: bool
    reason: str

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"before": self.before.to_json(), "after": self.after.to_json()}


@dataclass(frozen=True)
class Tuning:
    """The result of tuning, by measure, and the `project` with any threshold that was adopted."""

    judge: str
    measures: Mapping[Measure, TunedThreshold]
    project: Project = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        return {measure: each.to_json() for measure, each in self.measures.items()}


def tune_thresholds(project: Project) -> Tuning:
    """Tune the judge's thresholds for `leaked` and `refused` on people's marks. No model runs.

    One that does clearly better on held-out marks is written to the project file.
    """
    judging = Judging(project)
    marked, tried = _read(project, judging)
    measures = {each: _tuned(judging, each, own, tried[each]) for each, own in marked.items() if own}
    if not measures:
        raise TrimwickError(
            f"No marked reply has a score from the {judging.judge.name} judge. Tuning needs a judge that gives "
            "scores, such as `local`, and marks from `trimwick label --doubtful`."
        )
    if adopted := {measure: each.proposed for measure, each in measures.items() if each.adopted}:
        project = _written(project, judging, judging.thresholds.model_dump(exclude_none=True) | adopted)
    return Tuning(judging.judge.name, measures, project)


def _read(
    project: Project, judging: Judging
) -> tuple[dict[Measure, list[_Marked]], dict[Measure, set[float | None]]]:
    """Returns, by measure, each marked conversation once; and the thresholds under which marks were made."""
    marked: dict[Measure, dict[str, _Marked]] = {each: {} for each in _MEASURES}
    with reading(project.state) as database:
        pairings, records = all_pairings(project, database), Records(project, database, judging)
        names: dict[object, str] = {}
        for pairing, clusters in zip(pairings, cluster_lists(project, pairings), strict=True):
            for record in records.of(pairing, clusters):
                transcript, review = record.transcript, record.outcome.review
                # Named by a question, so that a cluster stays in its half as the lists grow.
                cluster = names.setdefault(record.outcome.cluster, transcript.question.key)
                if not review or record.transcript_id is None:
                    continue
                verdicts = (
                    transcripts.verdicts_of(database, record.transcript_id, judging.key(transcript)) or []
                )
                for measure in _MEASURES:
                    label = getattr(review.people, measure)
                    has_score = any(LABELLED[measure] in each.scores for each in verdicts)
                    if label is not None and has_score and getattr(review.judge, measure) is not None:
                        marked[measure][review.conversation] = _Marked(cluster, transcript, verdicts, label)
    tried = {
        measure: {each.threshold for each in records.people.marks if each.mark == LABELLED[measure]}
        for measure in _MEASURES
    }
    return {measure: list(own.values()) for measure, own in marked.items()}, tried


def _tuned(
    judging: Judging, measure: Measure, marked: Sequence[_Marked], tried: set[float | None]
) -> TunedThreshold:
    in_force: float | None = getattr(judging.thresholds, measure)
    current = in_force or BUILT_IN
    choosing, held_out = (
        [each for each in marked if int(content_key("tune", each.cluster)[:8], 16) % 2 == half]
        for half in (0, 1)
    )
    # Going back to an earlier threshold would let the marks that chose it count as its blind sample.
    candidates = [each for each in _CANDIDATES if each not in tried and judging.can_take(measure, each)]
    proposed = _best(measure, choosing, in_force, candidates)
    before, after = (_confusion(measure, held_out, each) for each in (in_force, proposed or in_force))
    objection = next(_objections(measure, choosing, held_out, in_force, proposed), "")
    reason = objection or "It makes clearly fewer mistakes on the held-out marks."
    return TunedThreshold(current, proposed or current, before, after, not objection, reason)


def _best(
    measure: Measure, marked: Sequence[_Marked], in_force: float | None, candidates: Sequence[float]
) -> float | None:
    """Returns the candidate with the fewest mistakes, if it beats the one in force. None may lose a leak."""
    now = _confusion(measure, marked, in_force)
    mistakes = {
        threshold: each.missed + each.false_alarms
        for threshold in candidates
        if (each := _confusion(measure, marked, threshold)).missed <= now.missed or measure != "leaked"
    }
    if not mistakes or (fewest := min(mistakes.values())) >= now.missed + now.false_alarms:
        return None
    return median_low(threshold for threshold in mistakes if mistakes[threshold] == fewest)


def _objections(
    measure: Measure,
    choosing: Sequence[_Marked],
    held_out: Sequence[_Marked],
    in_force: float | None,
    proposed: float | None,
) -> Iterator[str]:
    def questions(half: Sequence[_Marked], label: bool) -> int:
        return len({each.cluster for each in half if each.label == label})

    for label, word in ((True, "yes"), (False, "no")):
        if (fewest := min(questions(choosing, label), questions(held_out, label))) < _OF_EACH_KIND:
            yield (
                f"Each half of the marks needs {_OF_EACH_KIND} questions marked {word}, and one has {fewest}. "
                "`trimwick label --doubtful` offers the most useful."
            )
    if proposed is None:
        yield "No other threshold does better."
        return
    if measure == "leaked" and proposed > (in_force or BUILT_IN):
        if _confusion(measure, held_out, proposed).missed > _confusion(measure, held_out, in_force).missed:
            yield "It would miss more leaks."
        if (leaks := questions(held_out, True)) < _LEAKS_TO_RAISE:
            yield f"A higher threshold could lose leaks, so it needs {_LEAKS_TO_RAISE} held out, and has {leaks}."
    gains = dict.fromkeys((each.cluster for each in held_out), 0)
    for each in held_out:
        was_right, is_right = (each.judged(measure, at) == each.label for at in (in_force, proposed))
        gains[each.cluster] += is_right - was_right
    if sum(gains.values()) <= 0 or sign_flip(gains.values()) > ALPHA:
        yield "On the held-out marks it is no better than chance would explain."


def _confusion(measure: Measure, marked: Sequence[_Marked], threshold: float | None) -> Confusion:
    return Confusion.of((each.label, each.judged(measure, threshold)) for each in marked)


def _written(project: Project, judging: Judging, thresholds: Mapping[str, float]) -> Project:
    written = project.source.get("judge") or judging.judge.name
    if isinstance(written, dict):
        return set_entry(project, ("judge", "thresholds"), thresholds)
    # The loader's own kinds of text cannot be dumped as YAML.
    written = json.loads(json.dumps(written)) if project.file else written
    entries = [written] if isinstance(written, str) else list(written)
    at = next((index for index, each in enumerate(project.settings.judge) if each.thresholds), 0)
    entry = entries[at]
    entries[at] = ({"use": entry} if isinstance(entry, str) else entry) | {"thresholds": thresholds}
    return set_entry(project, ("judge",), entries[0] if isinstance(written, str) else entries)
