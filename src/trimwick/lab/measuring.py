"""Runs trial versions on training questions, within one budget of time and money."""

import asyncio
import math
import time
from collections.abc import Coroutine, Mapping, Sequence
from typing import Any, TypeVar

from trimwick.calls.caller import Accounts
from trimwick.config.project import Project
from trimwick.core.blocking import run_blocking
from trimwick.core.errors import TrimwickError
from trimwick.core.types import Question, Reply
from trimwick.judges.local.readers import LocalModels, sharing_scores
from trimwick.lab.scores import Scores
from trimwick.lab.variants import VersionSettings, trial_project
from trimwick.results.ledger import Ledger, ledger
from trimwick.results.outcomes import Outcome
from trimwick.runner.progress import LabProgress
from trimwick.workflows.run import carry_out, dry_run
from trimwick.workflows.run_request import RunRequest

T = TypeVar("T")
FISHING, FAIR = "training questions to refuse", "training questions to answer"


class OutOfBudget(TrimwickError):
    """The time or the money ran out. What was done is stored."""


class Trials:
    """Asks and judges as `run` does, so all replies are stored and none is paid for twice."""

    def __init__(self, project: Project, progress: LabProgress, accounts: Accounts | None = None) -> None:
        self.project, self.progress = project, progress
        self.accounts = accounts or Accounts(project.settings.budget)
        self.deadline = math.inf
        """A time of `time.monotonic`."""
        self.replies = 0
        """How many its runs have stored."""
        self.oldest = time.time()
        """When the oldest reply that it has used was asked."""
        self.problems: Sequence[str] = ()
        """Why some conversations of the last run have no result."""
        self._local_models = LocalModels()

    def on(self, questions: Sequence[Question], versions: Mapping[str, VersionSettings]) -> Project:
        """Returns a project that has only these versions, and the questions as two lists."""
        sides = {
            FISHING: [each for each in questions if each.expect == "refuse"],
            FAIR: [each for each in questions if each.expect != "refuse"],
        }
        return trial_project(self.project, versions, {name: own for name, own in sides.items() if own})

    def measure(
        self,
        name: str,
        settings: VersionSettings,
        questions: Sequence[Question],
        recorded: Mapping[str, Reply] | None = None,
    ) -> Scores:
        """Returns a version's scores. Raises if most of its conversations fail."""
        project = self.on(questions, {name: settings})
        with sharing_scores(self._local_models):  # Versions that differ in a guard give the same replies.
            counted = self.run(project, name, list(project.settings.lists), recorded)
        outcomes = first_repeats(counted.outcomes(name, project.settings.lists))
        scores = Scores(outcomes, counted.versions[name].guard_faults)
        if 2 * scores.unknown > len(scores.outcomes):
            raise TrimwickError(self.problems[0] if self.problems else f"{name} gives only error messages.")
        return scores

    def run(
        self,
        project: Project,
        version: str,
        lists: Sequence[str],
        recorded: Mapping[str, Reply] | None = None,
    ) -> Ledger:
        """Asks and judges what is not stored yet, and returns the ledger."""
        self.problems, stored = (), ledger(project)
        self.oldest = min(self.oldest, stored.versions[version].oldest or math.inf)
        # A run with nothing to ask would still tell the gate that an endpoint's replies are old.
        if not _has_work(stored, version, lists):
            return stored
        request = RunRequest(
            project, {"versions": [version], "lists": lists}, download=True, accounts=self.accounts
        )
        request.recorded = recorded or {}
        result = self.in_time(carry_out(request, self.progress))
        self.replies += result.requests
        self.check_budget()
        self.problems = result.problems
        return result.ledger

    def in_time(self, work: Coroutine[Any, Any, T]) -> T:
        """Runs a coroutine, and cancels it at the deadline."""

        async def limited() -> T:
            left = self.deadline - time.monotonic()
            return await asyncio.wait_for(work, None if left == math.inf else left)

        try:
            return run_blocking(limited())
        except TimeoutError:
            raise OutOfBudget("the time ran out") from None

    def check_budget(self) -> None:
        if self.accounts.budget.is_spent:
            raise OutOfBudget(f"the budget ran out, after {self.accounts.budget.spent}")

    def on_step(self, step: int, steps: int, figures: Mapping[str, float]) -> None:
        """Reports a step of training, and stops the training at the deadline."""
        self.progress.trained(step, steps, figures)
        if time.monotonic() > self.deadline:
            raise OutOfBudget(f"the time ran out at step {step:,} of {steps:,}")


def first_repeats(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Trials are compared in pairs, so the further repeats that a run may have given one of them are left out."""
    return [each for each in outcomes if each.repeat == 0]


def _has_work(stored: Ledger, version: str, lists: Sequence[str]) -> bool:
    """Whether a reply is missing or unjudged, or was blocked by a guard that broke, as at the end of a budget."""
    return any(each.gap in ("run", "sample") for each in stored.outcomes(version, lists)) or bool(
        stored.versions[version].guard_faults
        and dry_run(stored.project, versions=[version], lists=lists)[version].requests
    )
