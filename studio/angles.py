"""Angles, in radians."""

import math


def wrap(angle: float) -> float:
    """Into -π to π."""
    return math.remainder(angle, math.tau)
