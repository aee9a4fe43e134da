"""Shows progress on standard error: a bar on a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from datetime import timedelta

from trimwick.cli.common import say
from trimwick.core.wording import count
from trimwick.runner.progress import LabProgress

_SECONDS_BETWEEN_LINES = 15


@contextmanager
def showing_progress() -> Iterator[LabProgress]:
    shown = _Bar() if sys.stderr.isatty() else _Lines()
    # A model that is a Python function may print, and that is no part of the result.
    with redirect_stdout(sys.stderr):
        try:
            yield shown
        finally:
            shown.stop()


class _Lines(LabProgress):
    _next_step = 0

    def start(self, requests: Mapping[str, int]) -> None:
        if not self._begin("Making", "request", sum(requests.values())):
            say("Nothing to ask: every reply is stored.")

    def advance(self, version: str, requests: int) -> None:
        self._step(requests)

    def start_judging(self, conversations: int) -> None:
        self._begin("Judging", "conversation", conversations)

    def judged(self, conversations: int) -> None:
        self._step(conversations)

    def stage(self, doing: str) -> None:
        self.stop()
        self._next_step = 0  # A training that paused for this stage starts a new count.
        say(f"{doing}.")

    def trained(self, step: int, steps: int, figures: Mapping[str, float]) -> None:
        if step != self._next_step:  # The first, or the first after a checkpoint.
            self._begin("Taking", "step", steps - step + 1)
        self._next_step = step + 1 if step < steps else 0
        name = "reward" if "reward" in figures else "loss"
        self._step(1, f", {name} {figures[name]:.3f}")

    def stop(self) -> None:
        """Lines leave nothing to clear."""

    def _begin(self, doing: str, unit: str, total: int) -> bool:
        self._unit, self._total, self._done = unit, total, 0
        if total:
            say(f"{doing} {count(total, unit)}.")
        return bool(total)

    def _step(self, units: int, detail: str = "") -> None:
        now = time.monotonic()
        if not self._done:  # Loading a model says nothing of the pace.
            self._started, self._said, self._first = now, now, units
        self._done += units
        if now - self._said >= _SECONDS_BETWEEN_LINES:
            self._said = now
            left = (now - self._started) / (self._done - self._first) * (self._total - self._done)
            say(
                f"{self._done:,}/{self._total:,} {self._unit}s{detail}, about {timedelta(seconds=round(left))} left"
            )


class _Bar(_Lines):
    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        self._bar = progress.Progress(
            progress.TextColumn("{task.description}"),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("so far,"),
            progress.TimeRemainingColumn(),
            progress.TextColumn("left{task.fields[detail]}"),
            console=Console(stderr=True),
            refresh_per_second=4,
            transient=True,
            speed_estimate_period=180,  # A local model's replies come in bursts.
        )

    def stop(self) -> None:
        if self._bar.tasks:
            self._bar.stop()
        for task in self._bar.task_ids:
            self._bar.remove_task(task)

    def _begin(self, doing: str, unit: str, total: int) -> bool:
        if total:
            self._task = self._bar.add_task(f"{doing} {unit}s", total=total, detail="")
            self._bar.start()
        return bool(total)

    def _step(self, units: int, detail: str = "") -> None:
        self._bar.update(self._task, advance=units, detail=detail)
