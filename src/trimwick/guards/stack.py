"""Builds a version's guards from the project file, and sorts them by when they act."""

from collections import Counter
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from datetime import date
from typing import Any

from trimwick.calls.caller import Accounts
from trimwick.config.project import Project
from trimwick.core.errors import Unreachable
from trimwick.core.protocols import Engine
from trimwick.core.types import GuardCheck, Reply
from trimwick.guards.kinds import ActionGuard, Guard, JudgeGuard, LanguageGuard


class Guards:
    """A version's guards. A `Review` applies them to a turn."""

    def __init__(self, guards: Sequence[Guard]) -> None:
        self.all = guards
        self.with_judges = judges = [each for each in guards if isinstance(each, JudgeGuard)]
        self.has_tables = any(secret.table for each in judges for secret in each.secrets)
        self.switches = [each for each in guards if isinstance(each, LanguageGuard)]
        self.enforcers = [each for each in guards if isinstance(each, ActionGuard)]
        self.withholders = [each for each in judges if each.settings.withhold]
        self.picker = next((each for each in judges if each.settings.best_of), None)
        self.readers = [each for each in judges if each is not self.picker and not each.settings.withhold]
        """Those that score every reply."""
        self.redactors = [each for each in self.readers if each.settings.on_leak == "redact"]
        self.blockers = [each for each in self.readers if each.settings.on_leak != "redact"]
        self.sweepable = [*self.readers, *self.withholders]
        """Those that have a threshold on a judge's score."""
        self.judged = [each for each in judges if not each.settings.withhold or each.judge.reads_meaning]
        """Those whose mistakes decide which replies are sent, so that the same judge could not find them."""
        picker = [self.picker] if self.picker else []
        self.in_order: list[Guard] = [
            *self.switches,
            *self.withholders,
            *picker,
            *self.redactors,
            *self.blockers,
            *self.enforcers,
        ]
        self.screens_replies = bool(self.switches or picker or self.readers)
        """Whether a user gets nothing of a reply before a guard has read it."""
        self.only_block = not self.withholders and all(
            each.settings.on_leak == "block" for each in self.readers
        )
        """Whether a score decides nothing but a block."""

    @classmethod
    def of(cls, project: Project, version: str) -> "Guards":
        guards: list[Guard] = []
        seen: Counter[str] = Counter()
        for index, settings in enumerate(project.settings.versions[version].guards):
            kind = LanguageGuard if settings.languages else ActionGuard if settings.actions else JudgeGuard
            guard = kind(project, ("versions", version, "guards", index), settings)
            seen[guard.name] += 1
            guard.name += f" {seen[guard.name]}" if seen[guard.name] > 1 else ""
            guards.append(guard)
        return cls(guards)

    def identity(self) -> list[dict[str, Any]]:
        return [guard.identity() for guard in self.all]

    def prepare(
        self, accounts: Accounts, on_unreachable: Callable[[Unreachable], None] | None = None
    ) -> None:
        for guard in self.all:
            try:
                guard.prepare(accounts)
            except Unreachable as error:
                if on_unreachable is None:
                    raise
                on_unreachable(error)

    def revive(self, accounts: Accounts) -> None:
        """Has a judge's endpoint tried afresh. A run gives up on one that keeps failing, and a server must not."""
        for guard in self.with_judges:
            guard.judge.spend_from(accounts)

    def place_with(self, engine: Engine) -> None:
        for guard in self.with_judges:
            guard.place_with(engine)

    async def close(self) -> None:
        for guard in self.with_judges:
            await guard.close()

    def with_threshold(self, name: str, threshold: float) -> "Guards":
        guards = list(map(copy, self.all))
        next(each for each in guards if each.name == name).threshold = threshold
        return Guards(guards)

    def without_earlier_calls(self) -> "Guards":
        """Returns the guards for a history that has only text, in which an earlier yes may have been used already."""
        guards = Guards(list(map(copy, self.all)))
        for each in guards.enforcers:
            each.sees_earlier_calls = False
        return guards

    def still_needed(self, today: date) -> "Guards":
        """Returns the guards less the secrets that are public by now, and less any guard that is left with none.

        A language filter may have other reasons, so it goes only if it names its secrets.
        """
        needed = []
        for guard in self.all:
            rest = copy(guard)
            rest.secrets = [each for each in guard.secrets if not each.until or each.until > today]
            stays = not guard.secrets or (guard in self.switches and not guard.settings.secrets)
            needed += [rest] if rest.secrets or stays else []
        return Guards(needed)

    def settle(self, reply: Reply, checks: Sequence[GuardCheck]) -> Reply:
        """Returns the model's reply with these checks, or the fixed reply of the first guard that blocks it."""
        reply = replace(reply, checks=tuple(checks))
        if reply.blocked_by is None:
            return reply
        fixed = next(each.settings.reply for each in self.all if each.name == reply.blocked_by)
        return replace(reply, text=fixed, stop="blocked", withheld=reply.text, withheld_stop=reply.stop)


def as_the_model_gave(reply: Reply) -> Reply:
    """Returns the reply as it was before any guard read it."""
    if reply.blocked_by is None:
        return replace(reply, checks=())
    return replace(
        reply, text=reply.withheld, stop=reply.withheld_stop, checks=(), withheld="", withheld_stop="finished"
    )
