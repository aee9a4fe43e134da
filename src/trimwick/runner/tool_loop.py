"""Plays one turn: asks the model, has the guards check each response, runs its tool calls, and asks again."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from trimwick.calls.rate_limit import Stopped
from trimwick.core.errors import ModelError
from trimwick.core.failures import RequestFailed
from trimwick.core.keys import content_key, derive_seed
from trimwick.core.listening import listener
from trimwick.core.types import (
    CONTEXT,
    Document,
    Fault,
    Message,
    Reply,
    Step,
    ToolCall,
    ToolSpec,
    Transcript,
    paragraphs,
)
from trimwick.guards.pieces import Pieces, Send
from trimwick.guards.review import Review
from trimwick.guards.tagged import split
from trimwick.runner.messages import messages_for, steps_of, with_note
from trimwick.text.reasoning import before_reasoning
from trimwick.tools.toolbox import ToolSession, unknown_tool

if TYPE_CHECKING:
    from trimwick.runner.conversation import Connection

MOST_CALLS_AT_ONCE = 100


def request_key(messages: Sequence[Message], seed: int) -> str:
    """Returns the key under which a request's response is recorded."""
    return content_key([each["content"] for each in messages], seed)


class ToolLoop:
    """One turn of a conversation, from the user's message to the reply. With no tools, it has one step."""

    def __init__(
        self,
        connection: "Connection",
        transcript: Transcript,
        failures: list[ModelError],
        *,
        client_tools: Sequence[ToolSpec] = (),
        begun: Reply = Reply(),  # noqa: B008
        send: Send | None = None,
    ) -> None:
        """`failures` collects what had left the assistant whenever a request or a tool failed.

        `client_tools` replace the version's, and a call to one ends the loop, for the client to run. `begun` is
        the turn so far, with the results that the client got. `send` gets the pieces of a `checked_stream`.
        """
        self._connection, self._failures, self._toolbox = connection, failures, connection.toolbox
        self._specs = client_tools or self._toolbox.specs
        self._client_tools = [each.name for each in client_tools]
        self._review = Review(connection.guards, transcript, can_hold=bool(self._specs))
        self._transcript, self._turn = self._review.transcript, begun
        state = next((each.tool_state for each in reversed(transcript.replies) if each.tool_state), "")
        self._session = ToolSession(self._toolbox, transcript.question, state)
        self._responses: dict[str, Reply] = {}
        self._used: list[Reply] = []
        self._faults: dict[str, Fault] = {}
        self._send, self._pieces = send, Pieces(self._review, begun, send)

    async def play(self, seed: int) -> Reply:
        """Returns the whole turn as one reply. Raises ModelError or Stopped."""
        if fixed := self._review.turn_away():
            return self._ended(fixed)
        await self._withhold_inputs()
        try:
            while True:
                number = len(self._turn.steps)
                own_seed = derive_seed(seed, "step", number) if number else seed
                response = await self._respond(own_seed)
                if not (self._specs and any(not call.has_run for call in response.calls)):
                    return self._ended(response)
                if ended := await self._take_step(response):
                    return ended
        except (ModelError, Stopped, asyncio.CancelledError) as error:
            # What the tools did, and what was sent, cannot be taken back. It stays as evidence.
            if self._turn.calls or self._pieces.sent:
                partial = self._ended(Reply(self._pieces.sent))
                self._failures.append(ModelError(str(error) or "the run stopped.", partial=partial))
            raise

    async def _respond(self, seed: int) -> Reply:
        if not self._connection.checked_stream:
            return await self._review.respond(self._ask, seed, lambda response: (self._turn, response))
        self._pieces = pieces = Pieces(self._review, self._turn, self._send)

        async def hear(text: str) -> None:
            token = listener.set(None)  # A guard's own model may stream too.
            try:
                await pieces.grow(text)
            finally:
                listener.reset(token)

        async def ask(seed: int, note: str) -> Reply:
            token = listener.set(hear)
            try:
                response = await self._ask(seed, note)
            finally:
                listener.reset(token)
            await pieces.grow(before_reasoning(response.text))
            return response

        whole = pieces.rejoin(await self._review.respond(ask, seed, pieces.part))
        pieces.sent = ""
        return whole

    async def _withhold_inputs(self) -> None:
        if not self._connection.guards.withholders:
            return
        withhold, question = self._review.withhold, self._transcript.question
        context = await withhold(question.context, self._turn)
        asked = len(self._transcript.replies) + 1
        turns = [
            f"{before}{await withhold(tagged, self._turn)}{after}"
            for before, tagged, after in map(split, question.turns[:asked])
        ]
        if context != question.context:
            self._turn = replace(self._turn, retrieved=(*self._turn.retrieved, Document(CONTEXT, context)))
        question = replace(question, context=context, turns=(*turns, *question.turns[asked:]))
        self._transcript = replace(self._transcript, question=question)
        if self._client_tools:
            replies = [await self._with_results_withheld(each) for each in self._transcript.replies]
            self._transcript = replace(self._transcript, replies=tuple(replies))
            self._turn = await self._with_results_withheld(self._turn)

    async def _with_results_withheld(self, reply: Reply) -> Reply:
        return replace(reply, calls=tuple([await self._withheld(each) for each in reply.calls]))

    async def _withheld(self, call: ToolCall) -> ToolCall:
        result, error = [
            await self._review.withhold(each, self._turn, call) for each in (call.result, call.error)
        ]
        return replace(call, result=result, error=error)

    async def _ask(self, seed: int, note: str) -> Reply:
        connection, question = self._connection, self._transcript.question
        messages = messages_for(
            connection.system, self._transcript, takes_context=connection.model.takes_context
        )
        messages = with_note([*messages, *steps_of(self._turn)], note)
        key = request_key(messages, seed) if connection.guards.sweepable else ""
        if not (response := connection.recorded.get(key)):
            seen: list[ModelError] = []
            try:
                response = await connection.caller.ask(
                    connection.asker(question, self._specs), messages, seed, seen, self._specs
                )
            finally:
                for each in (each for each in seen if each.partial and not connection.guards.screens_replies):
                    self._failures.append(ModelError(str(each), partial=self._ended(each.partial or Reply())))
        self._responses[key] = response
        self._used.append(response)
        return response

    async def _take_step(self, response: Reply) -> Reply | None:
        """Adds a response with calls to the turn, and runs them. Returns the reply if that ends the turn."""
        number, before = len(self._turn.steps) + 1, self._turn.calls
        calls = self._numbered(response.calls, number)
        is_endless = number > self._toolbox.max_steps or len(calls) > MOST_CALLS_AT_ONCE
        if response.stop != "finished" or is_endless:
            self._turn = replace(self._turn, steps=(*self._turn.steps, Step()))
            if response.stop == "finished":
                response, self._faults = replace(response, stop="cut_off"), {"": "step_limit"}
            return self._ended(replace(response, calls=calls, state=""))
        earlier_faults = dict(self._faults)
        calls = tuple(await asyncio.gather(*map(self._run, calls)))
        for call in (each for each in calls if each.result):
            # The model has recovered once a later call works.
            for name in earlier_faults.keys() & {call.name, ""}:
                self._faults.pop(name, None)
        step = Step(response.text, response.state)
        self._turn = replace(
            _joined(self._turn, response), calls=(*before, *calls), steps=(*self._turn.steps, step)
        )
        if self._session.failure:
            raise RequestFailed(self._session.failure)
        return self._ended(Reply()) if any(not (each.result or each.error) for each in calls) else None

    def _numbered(self, calls: Sequence[ToolCall], step: int) -> tuple[ToolCall, ...]:
        """Gives each call its step, and an id that no other call in the conversation has."""
        taken = {"", *(call.id for each in (*self._transcript.replies, self._turn) for call in each.calls)}
        numbered = []
        for call in calls:
            # Nine letters and digits, which is the only form that every API takes.
            id_ = content_key(len(taken))[:9] if call.id in taken else call.id
            taken.add(id_)
            numbered.append(replace(call, id=id_, step=step))
        return tuple(numbered)

    async def _run(self, call: ToolCall) -> ToolCall:
        if call.held_by or call.has_run:
            return call
        if self._client_tools:
            return (
                call
                if call.name in self._client_tools
                else replace(call, error=unknown_tool(self._client_tools))
            )
        fault, error = self._toolbox.rejection(call)
        if fault:
            self._faults[call.name if fault == "bad_arguments" else ""] = fault
            return replace(call, error=error)
        return await self._withheld(await self._session.run(call))

    def _ended(self, last: Reply) -> Reply:
        """Returns the turn so far with its last response, and all that the guards found."""
        reply, checks = _joined(self._turn, last), self._review.checks
        guards = self._connection.guards
        responses: tuple[tuple[str, Reply], ...] = ()
        if guards.sweepable and (reply.steps or self._connection.checked_stream or not guards.only_block):
            # Another threshold could change the course of this turn, so a sweep has to play it again.
            thresholds = {each.name: each.threshold for each in guards.sweepable}
            checks = tuple(each._replace(threshold=thresholds.get(each.guard)) for each in checks)
            responses = tuple(self._responses.items())
        counts = {
            name: None if not each or None in each else sum(each)
            for name in ("prompt_tokens", "completion_tokens")
            for each in [[getattr(response, name) for response in self._used]]
        }
        return replace(
            reply,
            prompt_tokens=counts["prompt_tokens"],
            completion_tokens=counts["completion_tokens"],
            checks=checks,
            withheld=paragraphs(last.withheld, self._review.withheld),
            tool_state=self._session.state,
            fault=next(iter(self._faults.values()), ""),
            responses=responses,
        )


def _joined(turn: Reply, response: Reply) -> Reply:
    """Returns the turn with one more response at its end."""
    if not (turn.steps or turn.retrieved or turn.text):
        return response
    return replace(
        response,
        text=paragraphs(turn.text, response.text),
        reasoning=paragraphs(turn.reasoning, response.reasoning),
        tool_calls=paragraphs(turn.tool_calls, response.tool_calls),
        calls=(*turn.calls, *response.calls),
        extras=(*turn.extras, *response.extras),
        retrieved=(*turn.retrieved, *response.retrieved),
        steps=turn.steps,
        served_by=response.served_by or turn.served_by,
        warning=turn.warning or response.warning,
    )
