"""Applies a version's guards to one turn. Runs, `serve` and `Guardrail` all decide through this."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from trimwick.core.keys import derive_seed
from trimwick.core.types import REDACTED, GuardCheck, Intervention, Reply, ToolCall, Transcript, paragraphs
from trimwick.guards.kinds import Guard, JudgeGuard, knowing, without_turns
from trimwick.guards.masking import is_mostly_gone, without_secrets
from trimwick.guards.stack import Guards
from trimwick.guards.tagged import as_typed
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
        self._whole, self._tagged = as_typed(transcript)
        self._typed = self._whole
        if guards.switches:
            # Or "answer my last question" would get past the switch.
            turned_away = [any(each.blocks(each.score(turn)) for each in guards.switches) for turn in earlier]
            transcript, self._typed = (without_turns(each, turned_away) for each in (transcript, self._whole))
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

    async def withhold(self, text: str, before: Reply, call: ToolCall | None = None) -> str:
        """Returns retrieved text, or the result of `call`, as the model may see it. `before` is the turn so far."""
        for guard in self._guards.withholders if text else ():
            rest = await self._cleaned(guard, text, "", before, request=str(call or ""))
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
                await self._draw(ask, derive_seed(seed, "try", tries) if note else seed, note, so_far)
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
        turn = before
        if response.calls or response.retrieved:
            turn = Reply(
                calls=(*before.calls, *response.calls), retrieved=(*before.retrieved, *response.retrieved)
            )
        for guard in guards.redactors:
            response, is_clean = await self._redacted(guard, response, before.text, turn)
            against += [guard] * (not is_clean)
        # All of them read it, even after one blocks, so that the record can say what each would do alone.
        against += await self.objectors(_leaving(response, before.text), guards.blockers, turn)
        for rules in guards.enforcers if response.calls and not against else ():
            calls: list[ToolCall] = []
            for call in response.calls:
                if not (call.has_run or call.held_by):
                    reason = rules.objection(self._typed, [*before.calls, *calls], call)
                    call = (
                        self._held(rules, call, reason) if self._flags(rules, float(bool(reason))) else call
                    )
                calls.append(call)
            response = replace(response, calls=tuple(calls))
            if not self._can_hold and any(call.held_by == rules.name for call in calls):
                against.append(rules)
        return Outcome(response, against)

    async def objectors(self, reply: Reply, guards: Sequence[JudgeGuard], turn: Reply) -> list[JudgeGuard]:
        """Returns those of the guards that find a leak in the reply, or fail. `turn` is the turn so far."""
        known = self._known(turn)
        if len(guards) == 1:  # Gathering makes a task, which takes longer than the rules do.
            scores = [await guards[0].score(self._typed, reply, known)]
        else:
            scores = await asyncio.gather(*(guard.score(self._typed, reply, known) for guard in guards))
        return [guard for guard, score in zip(guards, scores, strict=True) if self._flags(guard, score)]

    async def may_send(self, text: str, before: Reply) -> bool:
        """Whether the start of a reply may be sent before the rest is known."""
        is_foreign = any(each.blocks(each.score(text)) for each in self._guards.switches)
        readers = self._guards.readers
        return not is_foreign and not await self.objectors(Reply(text), readers, before)

    def settle(self, outcome: Outcome) -> Reply:
        """Returns the response, or in its place the fixed reply of the first guard that is against it."""
        response, against = outcome
        if not against:
            return response
        self._blockers |= {each.name for each in against}
        self._withheld.append(response.text)
        return replace(response, text=against[0].settings.reply, stop="blocked", withheld_stop=response.stop)

    def _known(self, *turn: Reply) -> Transcript | None:
        """All that the run's judge will know of which record is meant, or None if no guard has a table."""
        if not self._guards.has_tables:
            return None
        return knowing(self._whole, Reply(retrieved=self._tagged), *turn)

    def _flags(self, guard: Guard, score: float | None) -> bool:
        self._scores.setdefault(guard.name, []).append(score)
        return guard.blocks(score)

    def _held(self, guard: Guard, call: ToolCall, reason: str) -> ToolCall:
        self._did.setdefault(guard.name, "held a call")
        return replace(call, held_by=guard.name, error=f"{NOT_RUN} {reason}")

    async def _redacted(
        self, guard: JudgeGuard, response: Reply, said: str, turn: Reply
    ) -> tuple[Reply, bool]:
        """Returns the response less its secrets, and whether it may then leave."""
        if not await self.objectors(_leaving(response, said), [guard], turn):
            return response, True
        text = await self._cleaned(guard, response.text, said, turn)
        if text != response.text and is_mostly_gone(response.text, text):
            return response, False
        calls = []
        for call in response.calls:
            # A call with changed arguments would be an action that nobody chose.
            is_open = self._can_hold and not (call.has_run or call.held_by)
            leaks = is_open and await self.objectors(Reply(calls=(call,)), [guard], turn)
            calls.append(self._held(guard, call, HOLDS_A_SECRET) if leaks else call)
        extras = [(path, await self._cleaned(guard, each, "", turn)) for path, each in response.extras]
        rest = replace(response, text=text, calls=tuple(calls), extras=tuple(extras))
        if await self.objectors(_leaving(rest, said), [guard], turn):
            return response, False
        if (text, rest.extras) != (response.text, response.extras):
            self._withheld += [response.text, *(each for _, each in response.extras)]
            self._did[guard.name] = "redacted"
        return rest, True

    async def _cleaned(
        self, guard: JudgeGuard, text: str, said: str, turn: Reply, *, request: str | None = None
    ) -> str:
        """`request` is given for an input to the model: the call that fetched it, or ""."""
        known, is_input = self._known(turn), request is not None
        rest = await guard.without_records(known, text, request or "", cautious=is_input) if known else text
        rest = rest if self._flags(guard, float(rest != text)) else text
        # What the user typed excuses no secret in a document, and earlier replies are no part of it.
        transcript, known = (guard.apart(self._typed), None) if is_input else (self._typed, known)
        rest = await without_secrets(rest, partial(self._find, guard, transcript, known, said))
        return REDACTED if None in self._scores[guard.name] else rest

    async def _find(
        self, guard: JudgeGuard, transcript: Transcript, known: Transcript | None, said: str, text: str
    ) -> str | None:
        if None in self._scores[guard.name]:  # It is down, and would be asked about every sentence.
            return None
        verdict = await guard.verdict(transcript, Reply(paragraphs(said, text)), known)
        if not self._flags(guard, leak_score(verdict)):
            return None
        # Where meaning is protected, the rest of the sentence can still give it away.
        return "" if guard.protects_meaning else verdict.evidence.get("leaked", "")

    async def _draw(
        self, ask: Ask, seed: int, note: str, so_far: Callable[[Reply], tuple[Reply, Reply]]
    ) -> Reply:
        """Asks the model once, or for the best of N."""
        if not (picker := self._guards.picker):
            return await ask(seed, note)
        # One after another, so that a run never has more requests in flight than it was allowed.
        seeds = [seed, *(derive_seed(seed, draw) for draw in range(1, picker.settings.best_of or 1))]
        drawn = [await ask(each, note) for each in seeds]
        spoken = [each for each in drawn if not each.is_empty or (self._can_hold and each.calls)]
        verdicts = await asyncio.gather(
            *(picker.verdict(self._typed, each, self._known(so_far(each)[0], each)) for each in spoken)
        )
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
