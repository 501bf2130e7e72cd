"""Keeping a loop to the wall clock."""

import contextlib
import os
import sys
import time
from collections.abc import Callable

_CATCH_UP_SECONDS = 0.1  # Further behind than this, the missed ticks are dropped.
_PRIORITY = 10


class Pacer:
    """Sleeps to absolute deadlines, so that lateness does not add up."""

    def __init__(
        self,
        clock: Callable[[], float] = time.perf_counter,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._clock, self._sleep = clock, sleep
        self.restart()

    def restart(self) -> None:
        self._deadline = self._clock()

    def wait(self, period: float, catch_up: bool = True) -> bool:
        """Wait for the next tick. True if it is late by a whole period or more."""
        self._deadline += period
        if (remaining := self._deadline - self._clock()) > 0:
            self._sleep(remaining)
        lateness = self._clock() - self._deadline
        if lateness > (_CATCH_UP_SECONDS if catch_up else period):
            self.restart()
        return lateness >= period


def set_realtime_priority(wanted: bool, above_loops: bool = False) -> None:
    """For the calling thread alone, and only where the system allows it.

    Equals do not take turns, so what a loop waits for, such as an emulator, goes `above_loops`.
    """
    if sys.platform == "linux":
        policy = (os.SCHED_FIFO if wanted else os.SCHED_OTHER) | os.SCHED_RESET_ON_FORK
        with contextlib.suppress(OSError):
            os.sched_setscheduler(
                0, policy, os.sched_param(_PRIORITY + above_loops if wanted else 0)
            )
