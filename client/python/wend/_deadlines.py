"""Times requests. Those with the same time-out expire in their order, so they share one timer."""

import asyncio
import itertools
from collections.abc import Callable
from time import monotonic
from typing import Generic, TypeVar

_T = TypeVar("_T")


class Deadlines(Generic[_T]):
    def __init__(self, expire: Callable[[_T], None]) -> None:
        self._expire = expire
        self._loop = asyncio.get_running_loop()
        self._queues: dict[float, dict[_T, float]] = {}  # by time-out, with each member's deadline
        self._timers: dict[float, asyncio.TimerHandle] = {}

    def add(self, member: _T, timeout: float) -> dict[_T, float]:
        """Gives the queue to take it out of, once it no longer needs timing."""
        queue = self._queues.get(timeout)
        if queue is None:
            self._timers[timeout] = self._loop.call_later(timeout, self._check, timeout)
            queue = self._queues[timeout] = {}
        queue[member] = monotonic() + timeout
        return queue

    def clear(self) -> None:
        for timer in self._timers.values():
            timer.cancel()
        self._queues.clear()
        self._timers.clear()

    def _check(self, timeout: float) -> None:
        queue, now = self._queues[timeout], monotonic()
        for member in list(itertools.takewhile(lambda member: queue[member] <= now, queue)):
            self._expire(member)
        if queue:
            left = next(iter(queue.values())) - now
            self._timers[timeout] = self._loop.call_later(left, self._check, timeout)
        else:
            del self._queues[timeout], self._timers[timeout]
