"""The barbell's shape."""

import math
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from scenes.microduck.carry.geometry import LOAD, add_rod, numbers

BAR_RADIUS, BAR_LENGTH = 0.004, 0.153
PLATE_THICKNESS, PLATE_OFFSET = 0.015, 0.084
CLAMPED_PLATE_RADIUS, FLOOR_PLATE_RADIUS = 0.024, 0.028
_PLATE_FRICTION = "1 0.001 0.0001"


def add_barbell(payload: Element, kilograms: float, plate_radius: float) -> None:
    """Of one material throughout, with its bar along y."""
    bar = math.pi * BAR_RADIUS**2 * (BAR_LENGTH + 4 / 3 * BAR_RADIUS)
    plate = math.pi * plate_radius**2 * PLATE_THICKNESS
    density, end = numbers(kilograms / (bar + 2 * plate)), np.array([0, BAR_LENGTH / 2, 0])
    steel = {"name": "bar", "density": density, "rgba": "0.8 0.82 0.86 1"}
    add_rod(payload, -end, end, size=numbers(BAR_RADIUS), **steel)
    for side in (-1, 1):
        SubElement(
            payload,
            "geom",
            LOAD,
            density=density,
            zaxis="0 1 0",
            type="cylinder",
            pos=numbers([0, side * PLATE_OFFSET, 0]),
            size=numbers([plate_radius, PLATE_THICKNESS / 2]),
            condim="6",
            friction=_PLATE_FRICTION,
            rgba="0.75 0.13 0.15 1",
        )
    SubElement(payload, "site", name="grip", size="0.002", group="3")
