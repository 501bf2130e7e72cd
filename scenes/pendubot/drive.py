"""A plant with its motors: which joint is driven, and what the passive one may do."""

import math
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

from recordings.run import Array
from scenes.pendubot.plant import Plant

# The friction law's own 100 s/rad would turn the velocity's noise into torque.
COMPENSATION_SHARPNESS = 2.0
_TOP_SPEED = 20.0  # rad/s, at which the real rig is stopped.


@dataclass(frozen=True)
class Drive:
    """Attributes:
    driven: The index of the joint with the strong motor.
    strong, weak: The torque limits of the driven and of the passive joint.
    compensates: The passive joint's torque is `compensation`, and nothing else.
    """

    plant: Plant
    driven: int
    strong: float
    weak: float
    compensates: bool = False

    @property
    def limits(self) -> tuple[float, float]:
        return self.pair(self.strong, self.weak)

    @property
    def two_motors(self) -> bool:
        return self.weak > 0 and not self.compensates

    def pair(self, driven: Any, passive: Any) -> tuple[Any, Any]:
        """As (shoulder, elbow)."""
        return (passive, driven) if self.driven else (driven, passive)

    def compensating(self) -> "Drive":
        damping, dry = self._passive_friction
        most = damping * _TOP_SPEED + dry * math.pi / 2
        return replace(self, weak=min(self.weak, most), compensates=True)

    def compensation(self, speed: Any, maths: ModuleType = math) -> Any:
        """Most of the passive joint's friction at that speed, and never more than it."""
        damping, dry = self._passive_friction
        most = damping * _TOP_SPEED + dry * math.pi / 2
        share = min(self.weak / most, 1.0) if most else 0.0
        return share * (damping * speed + dry * maths.atan(COMPENSATION_SHARPNESS * speed))

    def restrict(self, action: list[float], velocity: Array) -> list[float]:
        """`action`, with the compensation for its passive part."""
        passive = self.compensation(float(velocity[1 - self.driven]))
        return [*self.pair(action[self.driven], min(max(passive, -self.weak), self.weak))]

    @property
    def _passive_friction(self) -> tuple[float, float]:
        plant = self.plant
        return (plant.b1, plant.cf1) if self.driven else (plant.b2, plant.cf2)
