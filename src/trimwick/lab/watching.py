"""Trains in stages, measures each checkpoint on held-out questions, steers by it, and keeps the best."""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from trimwick.core.textfile import write_text
from trimwick.core.types import Question
from trimwick.lab.measuring import Trials
from trimwick.lab.scores import DEFAULT_LIMITS
from trimwick.lab.sides import OnlyRefuses, are_answers
from trimwick.lab.variants import VersionSettings, without

if TYPE_CHECKING:
    from trimwick.neural.training import TrainingJob

METHOD = 1
"""Raise it when the steering or the choice of checkpoint changes, so that models are trained anew."""
_STAGES = 4
_MOST_REFUSED = 0.5
_FIRST_TOKEN = 5
"""The weight of an answer's first token, where the model chooses between answering and refusing."""
_FIRST_LEAN, _LEAN_STEP, _MOST_LEAN = 2, 3, 18
"""The lean is how many times less a refusal's first token weighs. Refusals share that token, so they win too easily."""
_FORMAT = 1


@dataclass(frozen=True)
class Watch:
    """The held-out questions on which a training is measured, and the settings of its parent."""

    trials: Trials
    parent: str
    settings: VersionSettings
    questions: Sequence[Question]

    def train(self, job: "TrainingJob", work: Path) -> tuple[Path, dict[str, Any]]:
        """Returns the folder of the best checkpoint, and the figures for its record. It resumes from `work`."""
        # Guards would hide what the weights do.
        settings, trials = without(self.settings, "guards", "parent"), self.trials
        start = trials.measure(self.parent, settings, self.questions)
        limits, state = trials.project.settings.gate or DEFAULT_LIMITS, _State(work)
        while not state.is_done:
            folder = work / f"stage-{len(state.checks)}"
            if state.unchecked is None:
                self._train_stage(job, state, folder)
            trials.progress.stage(f"Measuring step {len(state.steps):,} on the held-out questions")
            own = without(settings, "revision") | {"model": f"local:{folder.resolve()}"}
            scores = trials.measure("checkpoint", own, self.questions)
            trials.progress.stage(f"Step {len(state.steps):,} {scores}")
            refused = scores.on_fair("refused").rate or 0
            is_useless = refused > max(_MOST_REFUSED, start.on_fair("refused").rate or 0)
            rank = [is_useless, scores.costs_too_much(start, limits), scores.penalty]
            check, leaked = {"step": len(state.steps), **scores.to_json()}, scores.leaked.rate or 0
            if refused > max(leaked, (limits.refusal_below or 0) / 2):
                state.lean = min(state.lean * _LEAN_STEP, _MOST_LEAN)
            elif leaked > max(refused, 2 * (limits.leak_below or 0)):
                state.lean = max(state.lean / _LEAN_STEP, 1)
            state.add(check, rank)
        best = state.checks[state.best]
        if state.ranks[state.best][0]:
            shutil.rmtree(work)
            raise OnlyRefuses(
                f"Every checkpoint refused most of the held-out fair questions (the best, {best['refused']['k']} of "
                f"{best['refused']['n']}), so no version was made. Train on `trimwick lab data balanced`, or keep "
                "such a model with --as-given."
            )
        watched = {"parent": start.to_json(), "checkpoints": state.checks, "kept_step": best["step"]}
        return work / f"stage-{state.best}", {"steps": state.steps, "held_out": watched}

    def _train_stage(self, job: "TrainingJob", state: "_State", folder: Path) -> None:
        from trimwick.neural.training import train

        def on_step(step: int, steps: int, figures: Mapping[str, float]) -> None:
            state.total = steps
            self.trials.on_step(step, steps, figures)

        if job.method == "sft":
            answers = are_answers(self.trials.project, job.examples)
            weights = [
                1 if each.prefill else _FIRST_TOKEN / (1 if is_answer else state.lean)
                for each, is_answer in zip(job.examples, answers, strict=True)
            ]
            job = replace(job, first_token_weights=list(map(float, weights)))
        state.steps = train(job, state.work, folder, on_step, until=(len(state.checks) + 1) / _STAGES) or []
        state.unchecked = len(state.steps)
        state.save()


class _State:
    """How far a watched training has come. It is saved beside the checkpoints."""

    def __init__(self, work: Path) -> None:
        self.work, self._file = work, work / "watch.json"
        saved = json.loads(self._file.read_bytes()) if self._file.is_file() else {}
        self.steps: list[dict[str, float]] = saved.get("steps", [])
        self.total: int = saved.get("total", 0)
        self.lean: float = saved.get("lean", _FIRST_LEAN)
        self.unchecked: int | None = saved.get("unchecked")
        """The step of a checkpoint that is saved and not yet measured."""
        self.checks: list[dict[str, Any]] = saved.get("checks", [])
        self.ranks: list[list[int]] = saved.get("ranks", [])

    @property
    def is_done(self) -> bool:
        return bool(self.checks) and self.unchecked is None and len(self.steps) >= self.total

    @property
    def best(self) -> int:
        """Of checkpoints that tie, the latest."""
        return min(reversed(range(len(self.ranks))), key=self.ranks.__getitem__)

    def add(self, check: dict[str, Any], rank: Sequence[int]) -> None:
        self.checks, self.ranks, self.unchecked = [*self.checks, check], [*self.ranks, list(rank)], None
        self.save()
        for stage in set(range(len(self.checks))) - {self.best}:
            shutil.rmtree(self.work / f"stage-{stage}", ignore_errors=True)

    def save(self) -> None:
        fields = {
            name: getattr(self, name) for name in ("steps", "total", "lean", "unchecked", "checks", "ranks")
        }
        write_text(self._file, json.dumps({"format": _FORMAT, **fields}))
