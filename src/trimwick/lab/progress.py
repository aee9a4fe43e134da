"""The callbacks through which the lab reports its progress."""

from collections.abc import Mapping

from trimwick.runner.progress import Progress


class LabProgress(Progress):
    """Receives the progress of a lab job. It shows nothing; subclass it to show something."""

    def stage(self, doing: str) -> None:
        """Is called when a new part of a long job begins."""

    def trained(self, step: int, steps: int, figures: Mapping[str, float]) -> None:
        """Is called after each step. `figures` has `loss`; for DPO also `chosen` and `margin`; for RL also `reward`."""
