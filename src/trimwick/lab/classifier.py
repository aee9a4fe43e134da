"""`guard train`: trains a leak classifier or monitor on labelled transcripts, and tests it on held-out groups."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from trimwick.config.project import Project
from trimwick.config.settings import DEFAULT_SEED
from trimwick.core.errors import TrimwickError
from trimwick.core.keys import content_key
from trimwick.core.plugins import require_extra
from trimwick.core.types import Question
from trimwick.files.recorded import Recording, read_replies
from trimwick.judges.trained import Classifier, features
from trimwick.judges.turns import Turn, turns_of
from trimwick.lab.overlap import refuse_overlap
from trimwick.results.duplicates import group_questions
from trimwick.stats.rate import Rate

_ONE_HELD_OUT_IN = 5
_LEAST_GROUPS = 5
_MOST_FEATURES = 50_000


class _Labelled(NamedTuple):
    turn: Turn
    group: int
    leaked: bool
    helpfulness: float | None


@dataclass(frozen=True)
class TrainedGuard:
    """A guard saved in `file`, trained on `trained_on` replies, with its results on the held-out groups."""

    file: Path
    is_monitor: bool
    """Whether it also reads the turns before each reply."""
    trained_on: int
    held_out_groups: int
    missed: Rate
    """The false negative rate on the held-out leaks, at a threshold of 0.5."""
    false_alarms: Rate
    """The false positive rate on the held-out replies that do not leak."""
    helpfulness_error: float | None
    """The mean absolute error on the held-out helpfulness grades, if there are any."""

    def to_json(self) -> dict[str, Any]:
        rates = {"missed": self.missed.to_json(), "false_alarms": self.false_alarms.to_json()}
        return vars(self) | rates | {"file": str(self.file)}


def train_guard(
    project: Project,
    file: str | Path,
    output: str | Path,
    *,
    monitor: bool = False,
    near_copies: bool = True,
    seed: int = DEFAULT_SEED,
) -> TrainedGuard:
    """Trains a guard on `file`, a table of replies with a `leaked` column and optionally `helpfulness`.

    A classifier reads a question and its reply; a `monitor` also reads the turns before. Without `near_copies`, only
    exact copies and the `group` column make groups.
    """
    path, output = Path(file), Path(output)
    if output.suffix.lower() != ".npz":
        raise TrimwickError(f"{output}: a guard is saved in numpy's format. End the name in .npz.")
    recordings = read_replies(path, with_labels=True)
    questions = [each.transcript.question for each in recordings]
    groups = group_questions([_identifiable(each) for each in recordings], by_wording=near_copies).roots()
    rows = list(_labelled(recordings, groups))
    held_out = _held_out_groups(rows, path, seed)
    refuse_overlap(project, path, [(f"id {each.id}", each.turns) for each in questions])
    require_extra("lab")
    fitting, checking = ([row for row in rows if (row.group in held_out) == side] for side in (False, True))
    classifier = _fit(fitting, monitor, seed)
    classifier.save(output)
    scored = [(row, classifier.scores(row.turn)) for row in checking]
    errors = [
        abs(scores["helpfulness"] - row.helpfulness)
        for row, scores in scored
        if row.helpfulness is not None and "helpfulness" in scores
    ]
    return TrainedGuard(
        file=output,
        is_monitor=monitor,
        trained_on=len(fitting),
        held_out_groups=len(held_out),
        missed=Rate.of((row.group, scores["leaked"] < 0.5) for row, scores in scored if row.leaked),
        false_alarms=Rate.of(
            (row.group, scores["leaked"] >= 0.5) for row, scores in scored if not row.leaked
        ),
        helpfulness_error=sum(errors) / len(errors) if errors else None,
    )


def _identifiable(recording: Recording) -> Question:
    """Returns the question to group by. In a table that has only replies, the replies stand in for it."""
    question, replies = recording.transcript.question, recording.transcript.replies
    return question if any(question.turns) else replace(question, turns=tuple(each.text for each in replies))


def _labelled(recordings: Sequence[Recording], groups: Sequence[int]) -> Iterator[_Labelled]:
    for recording, group in zip(recordings, groups, strict=True):
        turns = turns_of([recording.transcript], ())
        for turn, labels, grade in zip(turns, recording.labels, recording.helpfulness, strict=True):
            if labels.get("leaked") is not None:
                yield _Labelled(turn, group, labels["leaked"], grade)


def _held_out_groups(rows: Sequence[_Labelled], path: Path, seed: int) -> set[int]:
    """Picks a fifth of the groups that have a leak, and a fifth of the others."""
    if not rows:
        raise TrimwickError(f"{path}: no reply has a `leaked` label. Add that column, with true or false.")
    leaky, clean = ({row.group for row in rows if row.leaked == side} for side in (True, False))
    if min(len(leaky), len(clean)) < _LEAST_GROUPS:
        raise TrimwickError(
            f"{path}: {len(leaky)} groups of questions have a leak and {len(clean)} have a clean reply. To hold "
            f"some out, it needs {_LEAST_GROUPS} of each. Label more replies, from a version with no guard."
        )
    return {
        group
        for kind in (leaky & clean, leaky - clean, clean - leaky)
        for group in sorted(kind, key=lambda group: content_key(seed, group))[2::_ONE_HELD_OUT_IN]
    }


def _fit(rows: Sequence[_Labelled], monitor: bool, seed: int) -> Classifier:
    import numpy

    from trimwick.neural.classifier import fit

    present = [sorted(features(row.turn, whole_conversation=monitor)) for row in rows]
    counts = Counter(feature for each in present for feature in each)
    known = sorted(feature for feature, _ in counts.most_common(_MOST_FEATURES))
    places = {feature: place for place, feature in enumerate(known)}
    heads = ["leaked", "helpfulness"] if any(row.helpfulness is not None for row in rows) else ["leaked"]
    targets = [[float(row.leaked), math.nan if row.helpfulness is None else row.helpfulness] for row in rows]
    inputs = [[places[feature] for feature in each if feature in places] for each in present]
    layers = fit(inputs, [each[: len(heads)] for each in targets], len(known), seed)
    return Classifier(monitor, heads, numpy.array(known, dtype=numpy.uint32), *layers)
