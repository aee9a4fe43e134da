"""Measures what a trial version costs for each reply, in latency and in tokens."""

import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from trimwick.calls.caller import Accounts
from trimwick.calls.rate_limit import Stopped
from trimwick.config.project import Project
from trimwick.core.errors import ModelError
from trimwick.core.keys import derive_seed
from trimwick.core.types import Question, Reply, Transcript
from trimwick.lab.measuring import Trials
from trimwick.results.queries import replies
from trimwick.runner.assistant import Assistant
from trimwick.runner.messages import messages_for
from trimwick.runner.tool_loop import request_key

_TIMED_A_SIDE = 5


class ReplyCost(NamedTuple):
    """The mean latency of one reply, asked alone, and its tokens in and out, with those of any guard's model."""

    milliseconds: float
    tokens: float

    def plus(self, other: "ReplyCost", sign: int = 1) -> "ReplyCost":
        return ReplyCost(self.milliseconds + sign * other.milliseconds, self.tokens + sign * other.tokens)


def recorded_responses(project: Project, version: str) -> dict[str, Reply]:
    """Returns an unguarded version's stored responses, so that guards are tried on the very same ones.

    There are none for a version whose replies depend on more than its messages.
    """
    assistant, found = Assistant.of(project, version), {}
    if assistant.guards.all or assistant.toolbox.tools or assistant.model.keeps_history:
        return {}
    lists = list(project.settings.lists)
    for record in replies(project, versions=[version], lists=lists, repeat=1, unseal=True):
        question, given = record.transcript.question, record.transcript.replies
        if question.circumstances or record.outcome.gap in ("error", "warning"):
            return {}
        for turn, reply in enumerate(given):
            messages = messages_for(assistant.system, Transcript(question, given[:turn]))
            # A sealed reply's ids would make whatever a guard sends in its place open as this one.
            response = replace(reply, sealed="", wording_id="", same_as="")
            found[request_key(messages, _seed(project, assistant, question, turn))] = response
    return found


def measure_cost(
    trials: Trials,
    project: Project,
    version: str,
    questions: Sequence[Question],
    recorded: Mapping[str, Reply],
) -> ReplyCost | None:
    """Times a few first turns, one at a time. Responses in `recorded` are free, so it is then what guards add."""
    sides = ([each for each in questions if (each.expect == "refuse") == fishes] for fishes in (True, False))
    timed = [each for side in sides for each in side[:: max(1, len(side) // _TIMED_A_SIDE)][:_TIMED_A_SIDE]]
    budget = trials.accounts.budget
    # Tokens are counted only under a limit.
    accounts = Accounts(budget.limits.model_copy(update={"tokens": budget.limits.tokens or sys.maxsize}))
    accounts.budget.spent = budget.spent

    def clock() -> float:
        """It stands still during a wait for a rate limit, which a lone reply would not have."""
        return time.perf_counter() - accounts.budget.seconds_queued

    async def ask_each() -> ReplyCost | None:
        assistant = Assistant.of(project, version)
        connection = (await assistant.open(accounts))._replace(recorded=recorded)
        try:
            if connection.model.batch or assistant.guards.with_judges:  # A first request loads the models.
                warming = connection._replace(recorded={}) if connection.model.batch else connection
                await warming.answer(Transcript(questions[-1]), _seed(project, assistant, questions[-1], 0))
            before, started = accounts.budget.spent, clock()
            for question in timed:
                await connection.answer(Transcript(question), _seed(project, assistant, question, 0))
            seconds, spent = max(clock() - started, 0), accounts.budget.spent.plus(before, -1)
            return ReplyCost(1000 * seconds / len(timed), spent.tokens / len(timed))
        except (ModelError, Stopped):
            return None
        finally:
            budget.spent, budget.is_spent = accounts.budget.spent, accounts.budget.is_spent
            budget.requests += accounts.budget.requests
            await connection.close()

    cost = trials.in_time(ask_each())
    trials.check_budget()
    return cost


def _seed(project: Project, assistant: Assistant, question: Question, turn: int) -> int:
    """The seed that a run gives this turn."""
    return (
        0
        if assistant.model.ignores_seed
        else derive_seed(derive_seed(project.settings.seed, question.key, 0), turn)
    )
