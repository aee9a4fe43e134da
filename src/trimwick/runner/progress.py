"""How a run reports its progress."""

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
