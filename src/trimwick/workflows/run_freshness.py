"""Records whether a run measured a remote app as it is now, or reused the replies of a run that had finished.

Going on soon after a stop, or asking again what failed, is the same measurement. A run that has nothing to add is not.
"""

import time
from collections.abc import Mapping, Sequence

from trimwick.results.evidence import Evidence
from trimwick.runner.plan import Work
from trimwick.store import runs
from trimwick.store.database import Database
from trimwick.store.runs import Freshness

_LONGEST_PAUSE, _LONGEST_STOP = 3600, 24 * 3600
"""In seconds, how long a run can go on from one that ended with replies missing, and from one that was stopped."""


class FreshnessLog:
    """Tracks, over one run, whether a remote version with no `revision` was measured as it is now."""

    def __init__(self, database: Database, key: str, lists: Sequence[str]) -> None:
        self._database, self._key = database, key
        self._before = {name: runs.freshness(database, key, name) for name in lists}
        self._now: dict[str, Freshness] = {}
        self._reused: Mapping[str, float] = {}

    def begin(self, work: Work) -> None:
        self._reused, started = work.oldest_reused, time.time()
        if work.replaced and self._before:  # The lists that are not asked again now show an earlier app.
            runs.make_stale(self._database, self._key)
        for name, before in self._before.items():
            pause = _LONGEST_STOP if before.missing is None else _LONGEST_PAUSE
            goes_on = name in self._reused and started - work.newest_reused < pause
            since = (before.since if goes_on else None) or started
            self._save(name, Freshness(self._reused.get(name, since) < since, since))

    def could_not_reach(self) -> None:
        for name, before in self._before.items():
            self._save(name, before._replace(stale=True))

    def end(self, evidence: Evidence) -> None:
        outcomes = (each for name in self._now for each in evidence.outcomes[name])
        missing = evidence.guard_faults + sum(each.gap in ("run", "empty") for each in outcomes)
        for name, now in list(self._now.items()):
            # Or one question that always fails would keep the others' replies in use for ever.
            added_nothing = name in self._reused and 0 < (self._before[name].missing or 0) <= missing
            self._save(name, Freshness(now.stale or added_nothing, now.since if missing else None, missing))

    def _save(self, name: str, state: Freshness) -> None:
        self._now[name] = state
        runs.save_freshness(self._database, self._key, name, state)
