"""The duck as the studio sees it."""

import math

from scenes.microduck.duck import NAMES, TICK
from studio.contracts.robot import Actuator, Joint, Robot, Signal

_DEGREES = {
    "left_hip_yaw": (-25, 30),
    "right_hip_yaw": (-30, 25),
    "left_hip_roll": (-22, 22),
    "right_hip_roll": (-22, 22),
    "neck_pitch": (-90, 60),
    "head_yaw": (-170, 170),
    "head_roll": (-25, 25),
    "jaw": (-5, 30),
}


def _joint(name: str) -> Joint:
    low, high = _DEGREES.get(name, (-90, 90))
    return Joint(name, range=(math.radians(low), math.radians(high)))


ROBOT = Robot(
    name="microduck",
    joints=tuple(map(_joint, NAMES)),
    actuators=tuple(Actuator(name, "position", (-math.pi, math.pi)) for name in NAMES),
    tick=TICK,
    sensors=(Signal("gyro", "rad/s", tuple("xyz")), Signal("orientation", "", tuple("wxyz"))),
)
