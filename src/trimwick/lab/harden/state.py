"""What a search remembers between commands, besides the replies in the database."""

import json
from pathlib import Path
from typing import Any

from trimwick.core.errors import TrimwickError
from trimwick.core.textfile import write_text
from trimwick.lab.harden.costs import ReplyCost
from trimwick.lab.harden.layers import Layer

_FORMAT = 1


class SearchState:
    """The saved state of the search for one version. It holds hashes and numbers, and no text."""

    def __init__(self, file: Path) -> None:
        self._file = file
        try:
            saved: Any = json.loads(file.read_bytes()) if file.is_file() else {"format": _FORMAT}
            if saved["format"] != _FORMAT:
                raise ValueError
            costs = {key: each and ReplyCost(*each) for key, each in saved.get("costs", {}).items()}
        except (ValueError, KeyError, TypeError, AttributeError):
            raise TrimwickError(
                f"{file}: this release cannot read it. Upgrade trimwick, or remove the file; no reply is lost."
            ) from None
        self.costs = costs
        """By each trial's identity and questions, for those that are complete."""
        self.finished: list[str] = saved.get("finished", [])
        """The keys of the sweeps and trainings that are complete."""
        self.seconds_a_request: float = saved.get("seconds_a_request", 0)
        self.added: list[str] = saved.get("added", [])
        """The versions that were added to the project, in order."""
        self.layers: list[Layer] = saved.get("layers", [])
        """Those that the search for the last of them could try."""
        self.is_testing: bool = saved.get("is_testing", False)
        """Whether that version is still to be measured in full. Until it is, nothing more is tried."""

    def save(self) -> None:
        fields = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        write_text(self._file, json.dumps({"format": _FORMAT, **fields}))
