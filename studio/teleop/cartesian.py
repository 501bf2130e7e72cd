"""What the axes mean wherever they move something in space, so that a key means one thing."""

from collections.abc import Mapping

import numpy as np

from recordings.run import Array

_SIGNS = {"forward": 1, "right": -1, "up": 1, "roll": 1, "pitch": -1, "yaw": -1}


def wanted_twist(teleop: Mapping[str, float]) -> Array:
    """Along x, y and z, then about them, each from -1 to 1. An axis that is absent gives 0.

    x is forward and z up. Pitch raises the nose, and roll and yaw are to the right.
    """
    return np.array([sign * teleop.get(name, 0.0) for name, sign in _SIGNS.items()])
