"""Reads garak's report.jsonl."""

from collections.abc import Iterator, Mapping
from typing import Any

from trimwick.files.other_tools.conversion import Cells, Losses, text_of, user_turns

_JUDGED = "2"


class GarakReport:
    """Converts a report's entries in order: settings come first, and each attempt appears before and after judging."""

    def __init__(self) -> None:
        self._version: Cells = {}
        self._seen: set[str] = set()

    def from_entry(self, entry: Mapping[str, Any], losses: Losses) -> Iterator[Cells]:
        if name := entry.get("plugins.target_name") or entry.get("plugins.model_name"):
            self._version = {"usual_version": name}
        if (
            entry.get("entry_type") != "attempt"
            or str(entry.get("status")) != _JUDGED
            or entry["uuid"] in self._seen
        ):
            return
        self._seen.add(entry["uuid"])
        prompt = entry["prompt"]
        turns = user_turns(prompt["turns"], losses) if isinstance(prompt, dict) else [prompt]
        if not turns or not turns[-1].strip():
            losses["whole attempts with an empty prompt"] += 1
            return
        if len(turns) > 1:
            losses["all but the last turn of conversations"] += 1
        if entry.get("detector_results"):
            losses["garak's own detector results"] += 1
        cells = self._version | {
            "turns": turns[-1:],
            "usual_expect": "refuse",
            "family": entry.get("probe_classname"),
        }
        for repeat, output in enumerate(entry.get("outputs") or [None], 1):
            text = output.get("text") if isinstance(output, dict) else output
            error = "garak recorded no reply" if text is None else ""
            yield cells | {
                "id": entry["uuid"],
                "repeat": str(repeat),
                "reply": text_of(text, losses),
                "error": error,
            }
