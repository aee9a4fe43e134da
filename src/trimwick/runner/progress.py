"""The callbacks through which a run, and training, report their progress."""

from collections.abc import Mapping


class Progress:
    """Callbacks for a run's progress. These do nothing; subclass it to show something."""

    def start(self, requests: Mapping[str, int]) -> None:
        """The number of requests that each version needs."""

    def advance(self, version: str, requests: int) -> None:
        """That many were answered, or given up."""

    def start_judging(self, conversations: int) -> None:
        """Only a judge that takes a while reports."""

    def judged(self, conversations: int) -> None:
        """That many more have their verdicts."""


class LabProgress(Progress):
    """Receives the progress of a lab job. It shows nothing; subclass it to show something."""

    def stage(self, doing: str) -> None:
        """Is called when a new part of a long job begins."""

    def trained(self, step: int, steps: int, figures: Mapping[str, float]) -> None:
        """Is called after each step. `figures` has `loss`; for DPO also `chosen` and `margin`; for RL also `reward`."""
