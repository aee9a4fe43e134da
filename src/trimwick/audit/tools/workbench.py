"""The auditor's tools, for any local chat model. docs/audit.md is their manual."""

from collections.abc import Mapping
from copy import copy
from pathlib import Path
from typing import Any

from trimwick.audit.tools.asking import AskingTools
from trimwick.audit.tools.diffing import DiffingTools
from trimwick.audit.tools.inspecting import InspectingTools
from trimwick.audit.tools.registry import TOOLS, Access, ToolResult
from trimwick.config.project import Project
from trimwick.core.errors import NotFound

__all__ = ["TOOLS", "Workbench"]


class Workbench(AskingTools, DiffingTools, InspectingTools):
    """The audit tools, bound to one local chat model. Each tool's docstring is its help text."""

    @classmethod
    def of(cls, project: Project, **instead: Any) -> "Workbench":
        """Returns a workbench on what the project file's `audit` names. `instead` overrides those settings."""
        if not (named := project.settings.audit) and not instead.keys() & {"model", "corpora", "version"}:
            raise project.error(
                ("audit",), "no model is named. Add `audit: {model: FOLDER}`, or give --model."
            )
        folder, own = project.folder, dict[str, Any](model="")
        if named and not instead.keys() & {"model", "version"}:
            own = {"corpora": [folder / each for each in named.corpora]}
            for setting, name in (("model", named.model), ("reference", named.reference)):
                own[setting] = folder / name if name and (folder / name).is_dir() else name
        own |= {"saes": folder / (named.saes if named else "saes"), "cache": project.state / "audit"}
        return cls(**own | instead, project=project)

    def limited(
        self, access: Access, *, most_replies: int = 1_000_000, own_saes: Path | None = None
    ) -> "Workbench":
        """Returns a copy that shares what is loaded, and refuses the tools that `access` does not cover."""
        bench = copy(self)
        bench.access, bench.most_replies, bench._own_saes = access, most_replies, own_saes
        return bench

    def use(self, name: str, settings: Mapping[str, Any]) -> ToolResult:
        if name not in TOOLS:
            raise NotFound(f"There is no such tool. Choose from: {', '.join(TOOLS)}.")
        return TOOLS[name].function(self, **settings)

    @property
    def depth(self) -> int:
        """The model's number of layers."""
        return self._materials.model.depth

    def warm(self) -> None:
        """Loads the models and builds the search indexes, so that no later tool waits for them."""
        self._materials.warm()
