"""Who drives: one page at a time, and the desk before any page."""

import math
from collections.abc import Callable

from recordings.errors import BadInput

NEUTRAL_SECONDS = 0.35
"""A driver silent for this long is let go of: three of the page's repeats have gone missing."""
DESK_SECONDS = 2.0
IDLE_SECONDS = 30.0


class DriversSeat:
    """Times are those of `time.monotonic()`. `steer` is given `{}` for neutral."""

    def __init__(
        self, steer: Callable[[dict[str, float]], None], desk_steered_at: Callable[[], float]
    ) -> None:
        self.driver: object = None
        self._steer, self._desk_steered_at = steer, desk_steered_at
        self._acted_at = -math.inf
        self._steered_at: float | None = None

    def as_seen_by(self, page: object, now: float) -> str:
        """`yours`, `free`, `taken` by another page, or the `desk`'s."""
        if now - self._desk_steered_at() < DESK_SECONDS:
            return "desk"
        if self.driver is page:
            return "yours"
        return "free" if self.driver is None or now - self._acted_at > IDLE_SECONDS else "taken"

    def take(self, page: object, now: float) -> None:
        match self.as_seen_by(page, now):
            case "desk":
                raise BadInput("Somebody is driving at the desk. You can watch, and Stop.")
            case "taken":
                raise BadInput("Somebody else is driving. You can watch, and Stop.")
            case "free":
                self.neutral()
        self.driver, self._acted_at = page, now

    def leave(self, page: object) -> None:
        if self.driver is page:
            self.neutral()
            self.driver = None

    def steer(self, page: object, axes: dict[str, float], now: float) -> None:
        self.take(page, now)
        self._steered_at = now
        self._steer(axes)

    def neutral(self) -> None:
        if self._steered_at is not None:
            self._steered_at = None
            self._steer({})

    def tend(self, now: float) -> None:
        if self.as_seen_by(None, now) == "desk":
            self.leave(self.driver)
        elif self._steered_at is not None and now - self._steered_at > NEUTRAL_SECONDS:
            self.neutral()
