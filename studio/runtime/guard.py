"""What stands between every controller and every backend."""

import math
import reprlib

import numpy as np

from recordings.errors import Fault
from studio.contracts.robot import Robot


class Guard:
    def __init__(self, robot: Robot) -> None:
        self._names = [actuator.name for actuator in robot.actuators]
        self._limits = [actuator.limits for actuator in robot.actuators]
        self._shape = (len(self._names),)
        self._rates = [
            (index, actuator.max_rate)
            for index, actuator in enumerate(robot.actuators)
            if actuator.max_rate is not None
        ]
        self._last, self._period = [0.0] * len(self._names), robot.tick

    def start(self, rest: list[float], period: float) -> None:
        """Rate-limited commands set out from `rest`, and are checked every `period` seconds."""
        self._last, self._period = rest, period

    def check(self, action: object) -> tuple[list[float], list[float]]:
        """Return the action as requested, and as it may be sent. Raises `Fault` on nonsense."""
        try:
            values = np.array(action, dtype=float, ndmin=1)
        except (TypeError, ValueError, OverflowError):
            raise self._refusal(reprlib.repr(action)) from None
        if values.shape != self._shape:
            raise self._refusal("None" if action is None else f"an action of shape {values.shape}")
        requested: list[float] = values.tolist()
        sent: list[float] = []
        for value, (low, high) in zip(requested, self._limits, strict=True):
            if not math.isfinite(value):
                raise self._refusal(f"{value} for {self._names[len(sent)]}")
            sent.append(low if value < low else high if value > high else value)
        for index, rate in self._rates:
            last, reach = self._last[index], rate * self._period
            sent[index] = min(max(sent[index], last - reach), last + reach)
        self._last = sent
        return requested, sent

    def _refusal(self, returned: str) -> Fault:
        return Fault(
            f"The controller returned {returned}. "
            f"act() must return one finite number for each of: {', '.join(self._names)}."
        )
