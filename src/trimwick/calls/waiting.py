"""A wait that can be cut short. Unlike asyncio's Event, it is tied to no one loop: a judge has a new one each batch."""

import asyncio


class Signal:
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
