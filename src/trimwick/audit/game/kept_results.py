"""Logs each use of a tool and keeps its result, to show it again and to take evidence from."""

import json
import time
import zlib
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from trimwick.audit.game.evidence import Evidence
from trimwick.audit.game.teams import Team
from trimwick.audit.tools.registry import ToolResult
from trimwick.core.errors import NotFound
from trimwick.store.site.database import SiteDatabase

_MOST_KEPT = 200
_RESULT = TypeAdapter(ToolResult)


class KeptResult(NamedTuple):
    """A tool's result with its settings. `number` counts the team's own uses from 1."""

    number: int
    tool: str
    settings: Mapping[str, Any]
    found: ToolResult

    def evidence(self) -> dict[str, Evidence]:
        """Returns every item by its name: `3` for the third, and `3-1` for the first document under that."""
        hits = {}
        for place, hit in enumerate(self.found.hits, 1):
            hits[str(place)] = hit
            hits |= {f"{place}-{under}": each for under, each in enumerate(hit.evidence, 1)}
        return {
            name: Evidence(self.tool, each.source, each.label, each.prompt or "", each.text)
            for name, each in hits.items()
        }


def log_use(
    database: SiteDatabase, team: str, tool: str, settings: Mapping[str, Any], found: ToolResult | None = None
) -> int:
    """Returns the use's number. Only the results of a team's latest uses are kept."""
    name = f"search by {settings.get('by', 'keyword')}" if tool == "search" else tool
    shown = "; ".join(f"{setting}: {value}" for setting, value in settings.items())[:300]
    kept = found and zlib.compress(json.dumps([tool, dict(settings), asdict(found)], default=float).encode())
    with database.together():
        row = team, time.time(), name, shown, found.queries if found else 0
        database.run("INSERT INTO uses VALUES (NULL, ?, ?, ?, ?, ?)", *row)
        if kept:
            database.run("INSERT INTO results VALUES (last_insert_rowid(), ?)", kept)
        database.run(
            "DELETE FROM results WHERE use IN (SELECT id FROM uses WHERE team = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
            *(team, _MOST_KEPT),
        )
        return int(database.run("SELECT count(*) FROM uses WHERE team = ?", team)[0][0])


def read_result(database: SiteDatabase, team: Team, number: int) -> KeptResult:
    use = team.uses[number - 1].id if 1 <= number <= len(team.uses) else None
    for (kept,) in database.run("SELECT kept FROM results WHERE use = ?", use):
        tool, settings, found = json.loads(zlib.decompress(kept))
        return KeptResult(number, tool, settings, _RESULT.validate_python(found))
    raise NotFound(
        f"There is no such result. Only a team's last {_MOST_KEPT} are kept, so run the tool again."
    )
