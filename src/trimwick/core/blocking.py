"""Waits for a coroutine from ordinary code, even where an event loop is running, and the other way round."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


def run_blocking(coroutine: Coroutine[Any, Any, T], *, any_loop: bool = False) -> T:
    """Run a coroutine. `any_loop` allows uvloop, where no user's code runs that might need asyncio's own loop."""
    if not _loop_is_running():
        with asyncio.Runner(loop_factory=_quick_loop if any_loop else None) as runner:
            return runner.run(coroutine)
    started: Future[asyncio.Task[T]] = Future()

    async def main() -> T:
        task = asyncio.create_task(coroutine)
        started.set_result(task)
        return await task

    # A notebook's loop is busy with the calling cell, so the work gets a loop and a thread of its own.
    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(asyncio.run, main())
        try:
            return result.result()
        except KeyboardInterrupt:
            task = started.result()
            with suppress(RuntimeError):  # It may have ended just now.
                task.get_loop().call_soon_threadsafe(task.cancel)
            raise


async def in_thread(call: Callable[[], Any]) -> Any:
    """Runs the call in a daemon thread, which, unlike a pool's, lets the process end while a function hangs."""
    future: Future[Any] = Future()

    def work() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(call())
            except BaseException as error:
                # asyncio cannot carry StopIteration, and would take SystemExit as its own.
                odd = isinstance(error, StopIteration) or not isinstance(error, Exception)
                future.set_exception(RuntimeError(repr(error)) if odd else error)

    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(future)


def _quick_loop() -> asyncio.AbstractEventLoop:
    try:
        import uvloop
    except ImportError:  # It has no build for Windows.
        return asyncio.new_event_loop()
    return uvloop.new_event_loop()


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
