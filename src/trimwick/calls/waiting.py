"""Lets a request wait until it is woken, and tells it when it will never be sent."""

import asyncio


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
