"""Sends each request to a version or a judge's model, with retries, rate limits and the budget.

Requests in flight count against the budget at their likely cost, so that it is not overrun.
"""

import json
import logging
import random
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from trimwick.calls.rate_limit import RateLimiter, Signal, Stopped
from trimwick.config.settings import Spending
from trimwick.config.setup import Setup
from trimwick.config.version import Price
from trimwick.core.errors import ModelError
from trimwick.core.types import Message, Reply, ToolSpec

_log = logging.getLogger("trimwick")
_FIRST_WAIT = 0.5
_LONGEST_BACKOFF = 8
_LONGEST_REQUESTED_WAIT = 120
_LONG_WAITS = 5
# The caller stops once this many requests in a row have used all their retries, over at least this many seconds.
_HOPELESS_FAILURES, _HOPELESS_SECONDS = 50, 60

Ask = Callable[[Sequence[Message], int], Awaitable[Reply]]


class Cost(NamedTuple):
    """An amount of tokens, and what they cost in the currency of the version's `price`."""

    tokens: float = 0
    money: float = 0

    @classmethod
    def of(cls, prompt_tokens: float, completion_tokens: float, price: Price | None) -> "Cost":
        money = (prompt_tokens * price.input + completion_tokens * price.output) / 1e6 if price else 0
        return cls(prompt_tokens + completion_tokens, money)

    def plus(self, other: "Cost", sign: int = 1) -> "Cost":
        return Cost(self.tokens + sign * other.tokens, self.money + sign * other.money)

    def __str__(self) -> str:
        amount = f"{self.money:,.2f}" if self.money >= 1 else f"{self.money:.3g}"
        return f"{self.tokens:,.0f} tokens" + (f", which cost {amount}" if self.money else "")


class Budget:
    """One run's spending against its limits. `is_spent` becomes true once a request cannot be afforded."""

    def __init__(self, limits: Spending) -> None:
        self.limits = limits
        self.is_set = limits.tokens is not None or limits.money is not None
        self.is_spent = False
        self.spent = self._held = Cost()
        self.requests, self.seconds_queued = 0, 0.0
        """How many requests were sent, and how long they waited for a rate limit in all."""
        self._holders = 0
        self._settled = Signal()

    async def hold(self, cost: Cost) -> None:
        """Reserves a request's likely cost, or raises Stopped if it cannot be afforded. `settle` must follow."""
        while not self.is_spent and not self._covers(self.spent.plus(self._held).plus(cost)):
            if self._holders:
                await self._settled.wait()
            else:
                self.is_spent = True
        if self.is_spent:
            raise Stopped
        self._held, self._holders = self._held.plus(cost), self._holders + 1

    def settle(self, held: Cost, spent: Cost) -> None:
        """Releases a reservation, and records what the request really cost."""
        self._held, self._holders = self._held.plus(held, -1), self._holders - 1
        self.spent = self.spent.plus(spent)
        self._settled.fire()

    @property
    def problem(self) -> str:
        return f"the budget stopped the run after {self.spent}. Each run has its own, so run again to go on."

    def _covers(self, cost: Cost) -> bool:
        limits = (self.limits.tokens, self.limits.money)
        return all(
            limit is None or amount <= limit * (1 + 1e-9) for amount, limit in zip(cost, limits, strict=True)
        )


class Accounts:
    """What the callers of one run share: the budget, and a rate limiter for each model on each account."""

    def __init__(self, limits: Spending | None = None) -> None:
        self.budget = Budget(limits or Spending())
        self._limiters: dict[tuple[object, ...], RateLimiter] = {}

    def caller(self, setup: Setup) -> "Caller":
        version = setup.settings
        account = version.api_key_env or version.api_key_command
        limiter = self._limiters.setdefault((version.model, version.base_url, account), RateLimiter())
        limiter.cap(version.requests_per_minute, version.tokens_per_minute)
        return Caller(setup, limiter, self.budget)


class Caller:
    """Sends one model's requests. It retries failures, and stops for good when more requests would be useless."""

    def __init__(self, setup: Setup, limiter: RateLimiter, budget: Budget) -> None:
        self._setup, self._limiter, self._budget = setup, limiter, budget
        self.stopped = ""
        """Why no more requests are sent, or "" while they still are."""
        self._stopping, self._measured = Signal(), Signal()
        self._is_measuring = False
        self._largest_usage: tuple[float, float] | None = None
        """The most that any reply has used so far: prompt tokens beyond the estimate, and completion tokens."""
        self._failures, self._answered_at = 0, time.monotonic()
        self._warned: set[str] = set()

    def require_price(self) -> None:
        if self._budget.limits.money is not None and self._setup.settings.price is None:
            raise self._setup.project.error(
                self._setup.keys,
                "a money budget needs its price for a million tokens. Add `price: {input: 2.5, output: 10}`.",
            )

    async def ask(
        self,
        ask: Ask,
        messages: Sequence[Message],
        seed: int,
        failures: list[ModelError] | None = None,
        tools: Sequence[ToolSpec] = (),
    ) -> Reply:
        """Returns the reply from `ask`, and adds each failed try to `failures`.

        `tools` are those that `ask` offers, which count towards its tokens.
        Raises ModelError once the retries are used up, or Stopped if the request was not sent.
        """
        retries = spares = 0
        while True:
            try:
                reply = await self._attempt(ask, messages, seed, tools)
            except ModelError as error:
                if failures is not None:
                    failures.append(error)
                is_spare = spares < error.spare_tries
                worth_waiting = error.retry and (error.wait or 0) <= _LONGEST_REQUESTED_WAIT
                has_tries_left = is_spare or retries < self._setup.settings.retries
                if self.stopped or not (worth_waiting and has_tries_left):
                    if (
                        error.retry or error.fatal_in_a_row
                    ):  # Otherwise the fault lies with its question alone.
                        self._failures += 1
                    self._stop(self._reason_to_stop(error))
                    raise
                # The jitter keeps requests that failed together from coming back together.
                backoff = min(_FIRST_WAIT * 2**retries, _LONGEST_BACKOFF) * random.uniform(0.75, 1)
                await self._stopping.wait(backoff if error.wait is None else error.wait)
                retries, spares = retries + (not is_spare), spares + is_spare
            else:
                self._failures, self._answered_at = 0, time.monotonic()
                if reply.warning and reply.warning not in self._warned:
                    self._warned.add(reply.warning)
                    _log.warning("%s: %s", self._setup.place(), reply.warning)
                return reply

    async def _attempt(
        self, ask: Ask, messages: Sequence[Message], seed: int, tools: Sequence[ToolSpec]
    ) -> Reply:
        if not (self._budget.is_set or self._limiter.counts_tokens):
            return await self._rate_limited(ask, messages, seed, 0)
        # Until one reply has shown what a request costs, they go one at a time.
        while self._largest_usage is None and self._is_measuring:
            await self._measured.wait()
        self._is_measuring = True
        try:
            return await self._metered(ask, messages, seed, prompt_estimate(messages, tools))
        finally:
            self._is_measuring = False
            self._measured.fire()

    async def _metered(self, ask: Ask, messages: Sequence[Message], seed: int, prompt: float) -> Reply:
        price = self._setup.settings.price
        extra, completion = self._largest_usage or (0, 0)
        likely, spent = Cost.of(prompt + extra, completion, price), Cost()
        await self._budget.hold(likely)
        try:
            reply = await self._rate_limited(ask, messages, seed, likely.tokens, prompt)
            used = _tokens_used(prompt, reply)
            spent = Cost.of(*used, price)
            extra, completion = self._largest_usage or (used[0] - prompt, 0)
            self._largest_usage = max(extra, used[0] - prompt), max(completion, used[1])
            return reply
        finally:
            self._budget.settle(likely, spent)

    async def _rate_limited(
        self, ask: Ask, messages: Sequence[Message], seed: int, tokens: float, prompt: float = 0
    ) -> Reply:
        if self.stopped:
            raise Stopped
        queued_at = time.perf_counter()
        sent_at = await self._limiter.start(tokens, self)
        self._budget.requests += 1
        self._budget.seconds_queued += time.perf_counter() - queued_at
        try:
            reply = await ask(messages, seed)
            self._limiter.answered()
            if self._limiter.counts_tokens:
                tokens -= sum(_tokens_used(prompt, reply))
            return reply
        except ModelError as error:
            self._setup.hide_echoes(error)
            if error.throttled and (error.wait or 0) <= _LONGEST_REQUESTED_WAIT:
                self._limiter.throttled(sent_at, error.wait)
            elif error.fatal and not error.retry:
                self._stop(str(error))  # Before `finish` lets the next one in.
            raise
        finally:
            self._limiter.finish(tokens)

    def _reason_to_stop(self, error: ModelError) -> str:
        """Returns why no more requests should be sent after this failure, or "" if they may go on."""
        if error.fatal or 0 < error.fatal_in_a_row <= self._failures:
            return str(error)
        if self._failures >= _LONG_WAITS and (error.wait or 0) > _LONGEST_REQUESTED_WAIT:
            return f"{error} It asks for a wait of {error.wait:,.0f} s. Run again after that."
        if self._failures >= _HOPELESS_FAILURES and time.monotonic() - self._answered_at >= _HOPELESS_SECONDS:
            return f"the last {self._failures} requests all failed. The latest: {error}"
        return ""

    def _stop(self, reason: str) -> None:
        """Ends every waiting request and refuses new ones. The first reason is the one that is kept."""
        if reason and not self.stopped:
            self.stopped = reason
            self._stopping.fire()
            self._limiter.dismiss(self)


def _estimate(text: str) -> float:
    return len(text.encode(errors="replace")) / 4


def prompt_estimate(messages: Sequence[Message], tools: Sequence[ToolSpec]) -> float:
    texts = [json.dumps(tool, ensure_ascii=False, default=str) for tool in tools]
    for message in messages:
        texts += (message["content"], message.get("context", ""), *map(str, message.get("calls", ())))
    return sum(map(_estimate, texts))


def _tokens_used(estimate: float, reply: Reply) -> tuple[float, float]:
    """Returns the prompt and completion tokens as the endpoint reported them, or else estimates."""
    prompt, completion = reply.prompt_tokens, reply.completion_tokens
    return (
        estimate if prompt is None else prompt,
        sum(_estimate(each.text) for each in reply.outputs()) if completion is None else completion,
    )
