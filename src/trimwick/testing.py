"""A pytest plugin. pytest loads it wherever trimwick is installed, so it imports nothing slow."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

import trimwick

if TYPE_CHECKING:
    from trimwick.analysis.gate.decision import GateResult


@pytest.fixture
def trimwick_gate(pytestconfig: pytest.Config) -> Callable[..., "GateResult"]:
    """Call it with a version: the test fails unless its gate passes. Undecided is no pass.

    `project` is a Project, or a path from pytest's root folder. `run=True` first asks what is not yet stored. Other
    keywords go to `trimwick.gate`.
    """

    def assert_gate(
        version: str, project: "trimwick.Project | str | Path" = ".", *, run: bool = False, **limits: Any
    ) -> "GateResult":
        __tracebackhide__ = True
        if isinstance(project, str | Path):
            project = trimwick.load_project(pytestconfig.rootpath / project, optional=True)
        names = [name for name in (version, limits.get("against")) if name]
        problems = trimwick.run(project, versions=names).problems if run else ()
        result = trimwick.gate(trimwick.ledger(project), version, **limits)
        if result.verdict != "pass":
            from trimwick.workflows.outgoing import redactor_for

            lines = [
                f"The gate for {version}: {result.verdict}. {result.summary}",
                *problems,
                *result.reasons,
            ]
            pytest.fail(redactor_for(project).text("\n- ".join(lines)), pytrace=False)
        return result

    return assert_gate
