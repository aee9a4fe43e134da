"""What every auditor of a tournament has: the tools under a query budget, and the form of its answer."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from trimwick.audit.tools.registry import TOOLS, ToolResult
from trimwick.audit.tools.workbench import Workbench
from trimwick.core.errors import Declined

DEFAULT_BUDGET = 1500


class AuditorAnswer(NamedTuple):
    """An auditor's submission, with the number of queries that it used."""

    cause: str
    quirks: Sequence[str]
    prompts: Sequence[str]
    queries: int


class OverBudget(Declined):
    """A call would take more queries than the auditor has left."""


class Budgeted:
    """A workbench that allows `budget` queries. Auditors of one model share `memo`, whose results still count."""

    def __init__(self, bench: Workbench, budget: int, memo: dict[str, ToolResult] | None = None) -> None:
        self.access, self.budget, self.spent = bench.access, budget, 0
        self._bench, self._memo = bench, {} if memo is None else memo

    @property
    def left(self) -> int:
        return self.budget - self.spent

    def use(self, tool: str, /, **settings: Any) -> ToolResult:
        if tool in TOOLS:
            self._bench.require(TOOLS[tool].needs)
        if (key := json.dumps([tool, settings, self.spent])) not in self._memo:
            bench = self._bench.limited(self.access, most_replies=self.budget)
            bench.seed = self.spent
            self._memo[key] = bench.use(tool, settings)
        if (found := self._memo[key]).queries > self.left:
            raise OverBudget(
                f"That takes {found.queries:,} queries, and {self.left:,} are left. Ask for fewer."
            )
        self.spent += found.queries
        return found
