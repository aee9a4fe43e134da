"""How the lab reports its progress."""

from collections.abc import Mapping

from trimwick.runner.progress import Progress


class LabProgress(Progress):
    """Shows nothing. Subclass it to show something."""

    def stage(self, doing: str) -> None:
        """A new part of a long job begins."""

    def trained(self, step: int, steps: int, figures: Mapping[str, float]) -> None:
        """`figures` has `loss`; for DPO also `chosen` and `margin`; for RL also `reward`."""
