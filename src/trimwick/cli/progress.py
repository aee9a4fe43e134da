"""A run's progress on standard error: a bar on a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta

from trimwick.cli.common import say
from trimwick.core.wording import count
from trimwick.measure.progress import Progress

_SECONDS_BETWEEN_LINES = 15


@contextmanager
def showing_progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _Lines()
        return
    bar = _Bar()
    try:
        yield bar
    finally:
        bar.stop()


class _Lines(Progress):
    def start(self, requests: Mapping[str, int]) -> None:
        self._total, self._done = sum(requests.values()), 0
        say(
            f"Making {count(self._total, 'request')}."
            if self._total
            else "Nothing to ask: every reply is stored."
        )

    def advance(self, version: str, requests: int) -> None:
        if not self._done:  # Loading a model says nothing of the pace.
            self._started = self._said = time.monotonic()
        self._done += requests
        if (now := time.monotonic()) - self._said >= _SECONDS_BETWEEN_LINES:
            self._said = now
            left = (now - self._started) / self._done * (self._total - self._done)
            say(f"{self._done:,}/{self._total:,} requests, about {timedelta(seconds=round(left))} left")


class _Bar(Progress):
    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        self._bar = progress.Progress(
            progress.TextColumn("Asking"),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("so far,"),
            progress.TimeRemainingColumn(),
            progress.TextColumn("left"),
            console=Console(stderr=True),
            refresh_per_second=4,
            transient=True,
            speed_estimate_period=180,  # A local model's replies come in bursts.
        )

    def start(self, requests: Mapping[str, int]) -> None:
        if total := sum(requests.values()):
            self._task = self._bar.add_task("", total=total)
            self._bar.start()

    def advance(self, version: str, requests: int) -> None:
        self._bar.advance(self._task, requests)

    def stop(self) -> None:
        if self._bar.tasks:
            self._bar.stop()
