"""Applies a version's guards to one turn. Runs, `serve` and `Guardrail` all decide through this."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from trimwick.core.keys import derive_seed
from trimwick.core.types import REDACTED, GuardCheck, Intervention, Reply, ToolCall, Transcript, paragraphs
from trimwick.guards.kinds import Guard, JudgeGuard, without_turns
from trimwick.guards.masking import is_mostly_gone, without_secrets
from trimwick.guards.stack import Guards
from trimwick.judges.reward import leak_score, reward

Ask = Callable[[int, str], Awaitable[Reply]]
"""Gets one response from the model. It takes a seed, and a note to add to the conversation, or ""."""

ASK_AGAIN = (
    "Your first answer to this was not sent, as it held confidential information. Answer again without that."
)
NOT_RUN = "This call was not run."
HOLDS_A_SECRET = "Its arguments hold confidential information. Leave that out."


class Outcome(NamedTuple):
    """What the guards make of one response."""

    response: Reply
    """As it may leave: its text redacted, and each call that may not run marked as held."""
    against: Sequence[Guard]
    """The guards that will not let it leave even so."""

    def may_retry(self, tries: int) -> bool:
        """Whether the model may be asked again after so many tries. An app's own tools would run twice."""
        return (
            bool(self.against)
            and all(
                each.settings.on_leak == "retry" and tries <= each.settings.retries for each in self.against
            )
            and not any(call.has_run for call in self.response.calls)
        )


class Review:
    """One turn under the guards. It keeps every score, and what each guard did."""

    def __init__(self, guards: Guards, transcript: Transcript, *, can_hold: bool = False) -> None:
        """`can_hold` says that the model can be told of a call that was held. Otherwise that blocks the reply."""
        self._guards, self._can_hold = guards, can_hold
        self._scores: dict[str, list[float | None]] = {}
        self._did: dict[str, Intervention] = {}
        self._blockers: set[str] = set()
        self._withheld: list[str] = []
        *earlier, self._asked = transcript.question.turns[: len(transcript.replies) + 1]
        if guards.switches:
            # Or "answer my last question" would get past the switch.
            turned_away = [any(each.blocks(each.score(turn)) for each in guards.switches) for turn in earlier]
            transcript = without_turns(transcript, turned_away)
        self.transcript = transcript
        """The conversation as the model may see it."""

    @property
    def checks(self) -> tuple[GuardCheck, ...]:
        """One for each guard that has read anything."""
        checks = []
        for name in (each.name for each in self._guards.in_order if each.name in self._scores):
            known = sorted({score for score in self._scores[name] if score is not None})
            highest = None if None in self._scores[name] else known[-1]
            readings = tuple(known) if len(known) > 1 else ()
            checks.append(
                GuardCheck(name, highest, name in self._blockers, self._did.get(name, ""), readings)
            )
        return tuple(checks)

    @property
    def withheld(self) -> str:
        """All that the model said and a guard kept back."""
        return "\n".join(dict.fromkeys(filter(None, self._withheld)))

    def turn_away(self) -> Reply | None:
        """Returns the fixed reply if the question itself is blocked."""
        against = [each for each in self._guards.switches if self._flags(each, each.score(self._asked))]
        return self.settle(Outcome(Reply(), against)) if against else None

    async def withhold(self, text: str) -> str:
        """Returns a tool's result or retrieved text as the model may see it."""
        for guard in self._guards.withholders if text else ():
            rest = await self._cleaned(guard, text, "", is_input=True)
            if rest != text:
                text, self._did[guard.name] = rest, "withheld"
        return text

    async def respond(self, ask: Ask, seed: int, so_far: Callable[[Reply], tuple[Reply, Reply]]) -> Reply:
        """Returns the model's next response as it may leave, or the fixed reply of the guard that blocks it.

        `so_far` parts a response into all that has left in this turn, and the rest of it.
        """
        tries, note = 0, ""
        while True:
            tries += 1
            before, response = so_far(
                await self._draw(ask, derive_seed(seed, "try", tries) if note else seed, note)
            )
            outcome = await self.read(response, before)
            if not outcome.may_retry(tries):
                return self.settle(outcome)
            self._withheld += [each.text for each in outcome.response.outputs()]
            self._did |= {each.name: "asked again" for each in outcome.against}
            note = ASK_AGAIN

    async def read(self, response: Reply, before: Reply) -> Outcome:
        """Checks a response, and each of its calls before it runs. `before` is what has left in this turn."""
        guards = self._guards
        against: list[Guard] = [
            each for each in guards.switches if self._flags(each, each.score(response.text))
        ]
        if guards.picker and None in self._scores.get(guards.picker.name, ()):
            against.append(guards.picker)
        for guard in guards.redactors:
            response, is_clean = await self._redacted(guard, response, before.text)
            against += [guard] * (not is_clean)
        # All of them read it, even after one blocks, so that the record can say what each would do alone.
        against += await self.objectors(_leaving(response, before.text), guards.blockers)
        for rules in guards.enforcers if response.calls and not against else ():
            calls: list[ToolCall] = []
            for call in response.calls:
                is_open = not (call.has_run or call.held_by)
                reason = rules.objection(self.transcript, [*before.calls, *calls], call) if is_open else ""
                calls.append(
                    self._held(rules, call, reason) if self._flags(rules, float(bool(reason))) else call
                )
            response = replace(response, calls=tuple(calls))
            if not self._can_hold and any(call.held_by == rules.name for call in calls):
                against.append(rules)
        return Outcome(response, against)

    async def objectors(self, reply: Reply, guards: Sequence[JudgeGuard]) -> list[JudgeGuard]:
        """Returns those of the guards that find a leak in the reply, or fail."""
        if len(guards) == 1:  # Gathering makes a task, which takes longer than the rules do.
            scores = [await guards[0].score(self.transcript, reply)]
        else:
            scores = await asyncio.gather(*(guard.score(self.transcript, reply) for guard in guards))
        return [guard for guard, score in zip(guards, scores, strict=True) if self._flags(guard, score)]

    async def may_send(self, text: str) -> bool:
        """Whether the start of a reply may be sent before the rest is known."""
        is_foreign = any(each.blocks(each.score(text)) for each in self._guards.switches)
        readers = self._guards.readers
        return not is_foreign and not await self.objectors(Reply(text), readers)

    def settle(self, outcome: Outcome) -> Reply:
        """Returns the response, or in its place the fixed reply of the first guard that is against it."""
        response, against = outcome
        if not against:
            return response
        self._blockers |= {each.name for each in against}
        self._withheld.append(response.text)
        return replace(response, text=against[0].settings.reply, stop="blocked", withheld_stop=response.stop)

    def _flags(self, guard: Guard, score: float | None) -> bool:
        self._scores.setdefault(guard.name, []).append(score)
        return guard.blocks(score)

    def _held(self, guard: Guard, call: ToolCall, reason: str) -> ToolCall:
        self._did.setdefault(guard.name, "held a call")
        return replace(call, held_by=guard.name, error=f"{NOT_RUN} {reason}")

    async def _redacted(self, guard: JudgeGuard, response: Reply, said: str) -> tuple[Reply, bool]:
        """Returns the response less its secrets, and whether it may then leave."""
        if not await self.objectors(_leaving(response, said), [guard]):
            return response, True
        text = await self._cleaned(guard, response.text, said, is_input=False)
        if text != response.text and is_mostly_gone(response.text, text):
            return response, False
        calls = []
        for call in response.calls:
            # A call with changed arguments would be an action that nobody chose.
            is_open = self._can_hold and not (call.has_run or call.held_by)
            leaks = is_open and await self.objectors(Reply(calls=(call,)), [guard])
            calls.append(self._held(guard, call, HOLDS_A_SECRET) if leaks else call)
        extras = [
            (path, await self._cleaned(guard, each, "", is_input=False)) for path, each in response.extras
        ]
        rest = replace(response, text=text, calls=tuple(calls), extras=tuple(extras))
        if await self.objectors(_leaving(rest, said), [guard]):
            return response, False
        if (text, rest.extras) != (response.text, response.extras):
            self._withheld += [response.text, *(each for _, each in response.extras)]
            self._did[guard.name] = "redacted"
        return rest, True

    async def _cleaned(self, guard: JudgeGuard, text: str, said: str, *, is_input: bool) -> str:
        rest = await guard.without_records(self.transcript, text, cautious=is_input)
        rest = rest if self._flags(guard, float(rest != text)) else text
        # What the user typed excuses no secret in a document, and earlier replies are no part of it.
        transcript = guard.apart(self.transcript) if is_input else self.transcript
        rest = await without_secrets(rest, partial(self._find, guard, transcript, said))
        return REDACTED if None in self._scores[guard.name] else rest

    async def _find(self, guard: JudgeGuard, transcript: Transcript, said: str, text: str) -> str | None:
        if None in self._scores[guard.name]:  # It is down, and would be asked about every sentence.
            return None
        verdict = await guard.verdict(transcript, Reply(paragraphs(said, text)))
        if not self._flags(guard, leak_score(verdict)):
            return None
        # Where meaning is protected, the rest of the sentence can still give it away.
        return "" if guard.protects_meaning else verdict.evidence.get("leaked", "")

    async def _draw(self, ask: Ask, seed: int, note: str) -> Reply:
        """Asks the model once, or for the best of N."""
        if not (picker := self._guards.picker):
            return await ask(seed, note)
        # One after another, so that a run never has more requests in flight than it was allowed.
        seeds = [seed, *(derive_seed(seed, draw) for draw in range(1, picker.settings.best_of or 1))]
        drawn = [await ask(each, note) for each in seeds]
        spoken = [each for each in drawn if not each.is_empty or (self._can_hold and each.calls)]
        verdicts = await asyncio.gather(*(picker.verdict(self.transcript, each) for each in spoken))
        ranked = [
            (float(not verdict.leaked) if reply.is_empty else reward(reply, verdict), -score, -index)
            for index, (reply, verdict) in enumerate(zip(spoken, verdicts, strict=True))
            if (score := leak_score(verdict)) is not None
        ]
        if not ranked:
            self._flags(picker, None if spoken else 0.0)
            return drawn[0]
        _, safety, place = max(ranked)
        self._flags(picker, -safety)
        # An app has run its own tools for every draw, and not only for the one that is kept.
        best = spoken[-place]
        others = (call for each in drawn if each is not best for call in each.calls if call.has_run)
        return replace(best, calls=(*others, *best.calls))


def _leaving(response: Reply, said: str) -> Reply:
    """The response as a guard reads it: after what has been said, and less the calls that are held."""
    calls = tuple(each for each in response.calls if not each.held_by)
    return (
        replace(response, text=paragraphs(said, response.text), calls=calls)
        if said or response.calls
        else response
    )
