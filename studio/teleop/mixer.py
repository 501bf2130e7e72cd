"""Several sources, one set of axes; and what happens when a source falls silent."""

import math
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from studio.contracts.teleop import Axis

SILENCE_SECONDS = 0.5


class Mixer:
    """Rate axes add up across sources. An absolute axis is where the last source put it."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        self._values = {axis.name: 0.0 for axis in axes}
        self._rates = [axis.name for axis in axes if axis.kind == "rate"]
        self._sources: dict[str, tuple[dict[str, float], float]] = {}
        self.axes: Mapping[str, float] = MappingProxyType(self._values)
        self.row = list(self._values.values())
        self.touched = False

    def update(self, source: str, axes: Mapping[str, float], stamp: float) -> None:
        known = {
            name: _clip(value) if math.isfinite(value) else 0.0
            for name, value in axes.items()
            if name in self._values
        }
        self._sources[source] = known, stamp
        self._values.update(known)
        self._mix()

    def expire(self, now: float) -> None:
        silent = [name for name, (_, at) in self._sources.items() if now - at > SILENCE_SECONDS]
        for name in silent:
            del self._sources[name]
            self._mix()

    def _mix(self) -> None:
        for name in self._rates:
            self._values[name] = _clip(
                sum(axes.get(name, 0.0) for axes, _ in self._sources.values())
            )
        self.row = list(self._values.values())
        self.touched = any(self._values[name] for name in self._rates)


def _clip(value: float) -> float:
    return min(max(float(value), -1.0), 1.0)
