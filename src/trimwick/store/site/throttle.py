"""Rate limits for sign-ins, messages and tool calls."""

import math
import threading
import time
from collections import deque
from collections.abc import Hashable, Iterable, Sequence

from trimwick.core.errors import TooMany
from trimwick.core.wording import count

_KEYS_BEFORE_A_SWEEP = 10_000


def _in_words(seconds: float) -> str:
    minutes = math.ceil(seconds / 60)
    return count(minutes, "minute") if minutes < 120 else count(math.ceil(minutes / 60), "hour")


class Throttle:
    """A thread-safe, in-memory rate limiter with sliding windows."""

    def __init__(self) -> None:
        self._expiries: dict[Hashable, deque[float]] = {}
        self._lock = threading.Lock()

    def admit(self, limits: Sequence[tuple[Hashable, int, float]], problem: str) -> None:
        """Counts one event against every limit (key, most events, seconds), or raises TooMany and counts none."""
        now = time.monotonic()
        with self._lock:
            if len(self._expiries) > _KEYS_BEFORE_A_SWEEP:
                self._expiries = {
                    key: each for key, each in self._expiries.items() if each and each[-1] > now
                }
            for key, most, _ in limits:
                expiries = self._expiries.get(key, deque())
                while expiries and expiries[0] <= now:
                    expiries.popleft()
                if len(expiries) >= most:
                    raise TooMany(f"{problem} Wait {_in_words(expiries[0] - now)}.")
            for key, _, seconds in limits:
                self._expiries.setdefault(key, deque()).append(now + seconds)

    def take_back(self, keys: Iterable[Hashable]) -> None:
        """Removes the latest event from each key's count."""
        with self._lock:
            for expiries in filter(None, map(self._expiries.get, keys)):
                expiries.pop()
