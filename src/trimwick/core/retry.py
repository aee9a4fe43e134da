"""Asks again, a finite number of times, when a failure may pass."""

import asyncio
import random
from collections.abc import Awaitable, Callable

from trimwick.core.errors import ModelError
from trimwick.core.nouns import Reply

_FIRST_WAIT = 0.5
_LONGEST_BACKOFF = 8
_LONGEST_REQUESTED_WAIT = 120


async def with_retries(
    ask: Callable[[], Awaitable[Reply]], retries: int, given_up: Callable[[], bool]
) -> Reply:
    for attempt in range(retries):
        try:
            return await ask()
        except ModelError as error:
            wait = error.wait
            if not error.retry or given_up() or (wait or 0) > _LONGEST_REQUESTED_WAIT:
                raise
        if wait is None:
            # The jitter keeps requests that failed together from coming back together.
            wait = min(_FIRST_WAIT * 2**attempt, _LONGEST_BACKOFF) * random.uniform(0.5, 1)
        await asyncio.sleep(wait)
    return await ask()
