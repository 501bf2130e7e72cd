"""How a robot's joints are wired to a serial bus."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Wire:
    """One joint's device.

    Attributes:
        direction: -1 where the device counts against the joint.
        offset: What the device reads, in radians from its centre, with the joint at zero.
        strength: The share of its torque that a Feetech servo may use.
    """

    joint: str
    id: int
    direction: int = 1
    offset: float = 0.0
    strength: float = 1.0


@dataclass(frozen=True)
class Rig:
    """A bus, and a `Wire` for every joint.

    Attributes:
        bus: `dynamixel`, `feetech`, `cubemars` or `lines`.
        firmware: For `cubemars`, whose ranges depend on it: `v1`, `v1.1` or `v2`.
        max_rate: Radians a second at which a servo's goal may move at most.
        speed_limit: Radians a second beyond which the robot is stopped.
        needs_calibration: The horns may sit anywhere, so it cannot be armed uncalibrated.
        emulated_settings: Scene settings that switch off what an emulated bus brings itself.
    """

    bus: str
    baud: int
    wires: tuple[Wire, ...]
    firmware: str = ""
    max_rate: float = 2.0
    speed_limit: float = 20.0
    needs_calibration: bool = False
    emulated_settings: Mapping[str, Any] = field(default_factory=dict)
