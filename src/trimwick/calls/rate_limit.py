"""Makes requests wait their turn under a rate limit, and tells them when they will never be sent."""

import asyncio
import math
import time
from collections import deque


class Signal:
    """Wakes all who wait on it. Unlike `asyncio.Event` it works across loops: a judge has a new one each batch."""

    def __init__(self) -> None:
        self._waiters: set[asyncio.Future[None]] = set()

    async def wait(self, seconds: float | None = None) -> None:
        waiter: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiters.add(waiter)
        try:
            await asyncio.wait([waiter], timeout=seconds)
        finally:
            self._waiters.discard(waiter)

    def fire(self) -> None:
        while self._waiters:
            self._waiters.pop().set_result(None)


class Stopped(Exception):
    """The request was never sent, and no other will be."""


_MINUTE = 60.6
"""A minute and a little more, so that network jitter does not put one request too many in the provider's minute."""
_TIMER_SLACK = 0.005
_CALM = 20
"""After this many replies with no 429, the window grows by a quarter each round and not by a quarter of a request."""
_FEW_PAUSES, _MANY_PAUSES, _LONGEST_PAUSE = 4, 12, 10
"""Many pauses outlast a limit that is counted by the minute. An endpoint that has never answered gets few."""


class RateLimiter:
    """Enforces request and token rate limits, and a concurrency window that each HTTP 429 narrows."""

    def __init__(self) -> None:
        self._per_request = self._per_token = 0.0
        self._requests_from = self._tokens_from = self._paused_until = self._cut_at = 0.0
        self._window = math.inf
        self._in_flight = self._calm = self._pauses = 0
        self._most_pauses = _FEW_PAUSES
        self._queue: deque[tuple[asyncio.Future[None], float, object]] = deque()
        self._timer: asyncio.TimerHandle | None = None

    def cap(self, requests_per_minute: float | None, tokens_per_minute: float | None) -> None:
        """Adds rate limits. Of several limits, the strictest holds."""
        self._per_request = max(self._per_request, _MINUTE / (requests_per_minute or math.inf))
        self._per_token = max(self._per_token, _MINUTE / (tokens_per_minute or math.inf))

    @property
    def counts_tokens(self) -> bool:
        return bool(self._per_token)

    async def start(self, tokens: float, owner: object) -> float:
        """Waits until a request may be sent, and returns that time. `finish` must follow."""
        now = time.monotonic()
        if not self._queue and self._has_room() and now >= self._opens_at():
            self._take(tokens, now)
            return now
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._queue.append((turn, tokens, owner))
        self._admit()
        await turn
        return time.monotonic()

    def finish(self, unused_tokens: float) -> None:
        self._in_flight -= 1
        self._tokens_from -= unused_tokens * self._per_token
        if self._queue:
            self._admit()

    def answered(self) -> None:
        self._pauses, self._most_pauses = 0, _MANY_PAUSES
        self._calm += 1
        self._window += 0.25 if self._calm > _CALM else 0.25 / self._window

    def throttled(self, sent_at: float, wait: float | None) -> None:
        """Narrows the window after a 429 for the request that was sent at `sent_at`."""
        now = time.monotonic()
        if self._window < 2 and self._in_flight == 1 and self._pauses < self._most_pauses:
            # Even one at a time is too many, so everyone waits; but not for ever on an endpoint that never relents.
            self._paused_until = now + (min(0.5 * 2**self._pauses, _LONGEST_PAUSE) if wait is None else wait)
            self._pauses += 1
        self._calm = 0
        if sent_at >= self._cut_at:
            self._window, self._cut_at = max(1, min(self._window, self._in_flight) / 2), now
        else:  # Part of a burst that was already answered with a cut. What is still in flight is what fitted.
            self._window = max(1, min(self._window, self._in_flight - 1))

    def dismiss(self, owner: object) -> None:
        """Raises Stopped in every waiting request of this owner."""
        for turn, _, whose in self._queue:
            if whose is owner and not turn.done():
                turn.set_exception(Stopped())
        self._admit()

    def _has_room(self) -> bool:
        return self._in_flight + 1 <= self._window

    def _opens_at(self) -> float:
        return max(self._requests_from, self._tokens_from, self._paused_until)

    def _take(self, tokens: float, now: float) -> None:
        self._in_flight += 1
        self._requests_from = max(self._requests_from, now - _TIMER_SLACK) + self._per_request
        self._tokens_from = max(self._tokens_from, now - _TIMER_SLACK) + tokens * self._per_token

    def _admit(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        while self._queue:
            turn, tokens, _ = self._queue[0]
            if not turn.done():
                if not self._has_room():
                    return
                if (wait := self._opens_at() - (now := time.monotonic())) > 0:
                    self._timer = turn.get_loop().call_later(wait, self._admit)
                    return
                self._take(tokens, now)
                turn.set_result(None)
            self._queue.popleft()
