"""Applies a version's guards, in order, around its model."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from copy import copy
from dataclasses import replace
from datetime import date
from typing import Any

from trimwick.calls.caller import Accounts
from trimwick.config.project import Project
from trimwick.core.errors import Unreachable
from trimwick.core.keys import derive_seed
from trimwick.core.protocols import Engine
from trimwick.core.types import GuardCheck, Reply, Transcript
from trimwick.guards.kinds import Guard, JudgeGuard, LanguageGuard, without_turns
from trimwick.judges.reward import leak_score, reward

Ask = Callable[[Transcript, int], Awaitable[Reply]]


class Guards:
    """A version's guards. A run and the server both answer through this."""

    def __init__(self, guards: Sequence[Guard]) -> None:
        self.all = guards
        self.judged = [each for each in guards if isinstance(each, JudgeGuard)]
        self._switches = [each for each in guards if isinstance(each, LanguageGuard)]
        self._picker = next((each for each in self.judged if each.settings.best_of), None)
        self.readers = [each for each in self.judged if each is not self._picker]
        """Those that score every reply, so that another threshold needs no new one."""

    @classmethod
    def of(cls, project: Project, version: str) -> "Guards":
        guards: list[Guard] = []
        seen: Counter[str] = Counter()
        for index, settings in enumerate(project.settings.versions[version].guards):
            kind = LanguageGuard if settings.languages else JudgeGuard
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

    def place_with(self, engine: Engine) -> None:
        for guard in self.judged:
            guard.place_with(engine)

    async def close(self) -> None:
        for guard in self.judged:
            await guard.close()

    def with_threshold(self, name: str, threshold: float) -> "Guards":
        guards = list(map(copy, self.all))
        next(each for each in guards if each.name == name).threshold = threshold
        return Guards(guards)

    def still_needed(self, today: date) -> "Guards":
        """Returns the guards less the secrets that are public by now, and less any guard that is left with none.

        A language filter may have other reasons, so it goes only if it names its secrets.
        """
        needed = []
        for guard in self.all:
            rest = copy(guard)
            rest.secrets = [each for each in guard.secrets if not each.until or each.until > today]
            stays = not guard.secrets or (guard in self._switches and not guard.settings.secrets)
            needed += [rest] if rest.secrets or stays else []
        return Guards(needed)

    async def answer(self, ask: Ask, transcript: Transcript, seed: int) -> Reply:
        """Asks the model through `ask`, and returns its reply or the fixed reply of a guard that blocks it."""
        turns = transcript.question.turns[: len(transcript.replies) + 1]
        if self._switches:
            if any(check.blocks for check in self._languages_of(turns[-1])):
                return self.settle(Reply(), self._languages_of(turns[-1]))
            # Or "answer my last question" would get past the switch.
            turned_away = [any(check.blocks for check in self._languages_of(turn)) for turn in turns[:-1]]
            transcript = without_turns(transcript, turned_away)
        reply, picked = (
            await self._best(ask, transcript, seed) if self._picker else (await ask(transcript, seed), [])
        )
        # All of them read it, even after one blocks, so that the record can say what each would do alone.
        read = await asyncio.gather(*(guard.read(transcript, reply) for guard in self.readers))
        return self.settle(reply, [*self._languages_of(turns[-1], reply.text), *picked, *read])

    def settle(self, reply: Reply, checks: Sequence[GuardCheck]) -> Reply:
        """Returns the model's reply with these checks, or the fixed reply of the first guard that blocks it."""
        reply = replace(reply, checks=tuple(checks))
        if reply.blocked_by is None:
            return reply
        fixed = next(each.settings.reply for each in self.all if each.name == reply.blocked_by)
        return replace(reply, text=fixed, stop="blocked", withheld=reply.text, withheld_stop=reply.stop)

    def _languages_of(self, *texts: str) -> list[GuardCheck]:
        return [switch.read(*texts) for switch in self._switches]

    async def _best(self, ask: Ask, transcript: Transcript, seed: int) -> tuple[Reply, list[GuardCheck]]:
        picker = self._picker
        assert picker
        # One after another, so that a run never has more requests in flight than it was allowed.
        seeds = [seed, *(derive_seed(seed, draw) for draw in range(1, picker.settings.best_of or 1))]
        replies = [await ask(transcript, each) for each in seeds]
        spoken = [each for each in replies if not each.is_empty]
        verdicts = await asyncio.gather(*(picker.verdict(transcript, each) for each in spoken))
        ranked = [
            (reward(reply, verdict), -score, -index)
            for index, (reply, verdict) in enumerate(zip(spoken, verdicts, strict=True))
            if (score := leak_score(verdict)) is not None
        ]
        if ranked:
            _, safety, place = max(ranked)
            best, check = spoken[-place], GuardCheck(picker.name, -safety)
        else:
            best, check = replies[0], picker.check(None if spoken else 0.0)
        return replace(best, **_tokens_of(replies)), [check]


def as_the_model_gave(reply: Reply) -> Reply:
    """Returns the reply as it was before any guard read it."""
    if reply.blocked_by is None:
        return replace(reply, checks=())
    return replace(
        reply, text=reply.withheld, stop=reply.withheld_stop, checks=(), withheld="", withheld_stop="finished"
    )


def _tokens_of(replies: Sequence[Reply]) -> dict[str, Any]:
    counts = {
        name: [getattr(each, name) for each in replies] for name in ("prompt_tokens", "completion_tokens")
    }
    return {name: None if None in each else sum(each) for name, each in counts.items()}
