"""What every carry scene shares: a free `payload`, the pads' friction, and its instruments."""

import itertools
from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar
from xml.etree.ElementTree import Element, SubElement, fromstring

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from recordings.run import Array, Run
from scenes.microduck import model as mjcf
from scenes.microduck import servo
from scenes.microduck.base import DuckScene
from scenes.microduck.carry import grip
from scenes.microduck.duck import TIMESTEP
from studio.contracts.parameter import Parameter
from studio.contracts.robot import Signal, State

MOST_PAD_FRICTION = 2.0
LOAD = {"contype": "2", "conaffinity": "1"}
"""A payload geom's attributes: it meets the duck and the floor, and no other load."""
_ROD_MIDDLE = 0.036


class CarryScene(DuckScene):
    """A subclass writes `add_payload`, and in `reset` calls `place` or `place_in_beak`.

    Attributes:
        pad_spin: The pads' spin friction, in metres. Fair play keeps it under 5 mm.
        pad_rolling: Their rolling friction, likewise under 0.5 mm.
        timestep: Friction in MuJoCo holds speed and not place, so a load in a swaying beak creeps
            however hard it is squeezed. The creep shrinks with the step.
    """

    signals: ClassVar[Sequence[Signal]] = (*DuckScene.signals, *grip.SIGNALS)
    plots = {"signals/forward_speed": 0.3, "signals/pad_force": 10.0, "signals/payload_tilt": 0.1}
    pad_spin: ClassVar[float] = 0.0
    pad_rolling: ClassVar[float] = 0.0
    timestep: ClassVar[float] = TIMESTEP

    mass = Parameter(0.3, "The payload's.", unit="kg", range=(0.01, 1), applies="rebuild")
    pad_friction = Parameter(
        1.0, "Of the beak's pads.", range=(0.01, MOST_PAD_FRICTION), applies="rebuild"
    )

    @abstractmethod
    def add_payload(self, root: Element, payload: Element) -> None:
        """Fill the free body with `LOAD` geoms that weigh `mass`, and a site named `grip`.

        That site is where the beak takes hold: x points ahead and z up when it is carried level.
        """

    def world(self) -> Element:
        root = super().world()
        condim = 6 if self.pad_rolling else 4 if self.pad_spin else 3
        friction = numbers([self.pad_friction, self.pad_spin, self.pad_rolling])
        pad = {"friction": friction, "condim": str(condim), "solref": f"{2 * self.timestep} 1"}
        for name in grip.PADS:
            mjcf.named(root, "geom", name).attrib |= pad
        payload = SubElement(root.findall("worldbody")[0], "body", name="payload", pos="0.3 0 0.05")
        SubElement(payload, "freejoint", name="payload")
        self.add_payload(root, payload)
        return root

    def mjcf(self) -> str:
        root = fromstring(super().mjcf())
        root.findall("option")[0].set("timestep", repr(self.timestep))
        for motor in root.iter("dcmotor"):
            motor.attrib |= servo.actuator_attributes(self.voltage, self.delay, self.timestep)
        return mjcf.as_text(root)

    def place(
        self, model: mujoco.MjModel, data: mujoco.MjData, point: ArrayLike, axes: ArrayLike
    ) -> None:
        """Put the `grip` site at a point of the world. `axes` has its directions as columns."""
        pose = data.joint("payload").qpos
        pose[:] = 0, 0, 0, 1, 0, 0, 0
        mujoco.mj_kinematics(model, data)
        site = data.site("grip")
        turn = np.asarray(axes, float) @ site.xmat.reshape(3, 3).T
        pose[:3] = point - turn @ site.xpos
        mujoco.mju_mat2Quat(pose[3:], turn.ravel())

    def place_in_beak(
        self,
        model: mujoco.MjModel,
        data: mujoco.MjData,
        offset: ArrayLike = (0, 0, 0),
        angles: ArrayLike = (0, 0, 0),
    ) -> None:
        """`offset` is ahead, left and up from the `beak` site; `angles` are about those axes."""
        mujoco.mj_kinematics(model, data)
        beak = data.site("beak")
        axes = beak.xmat.reshape(3, 3).copy()
        self.place(model, data, beak.xpos + axes @ np.asarray(offset), axes @ rotation(angles))

    def publish(self, state: State) -> Sequence[float]:
        return [*super().publish(state), *grip.read(state.truth)]

    def captions(self, recent: Run) -> Sequence[str]:
        return grip.captions(recent)


def add_rod(body: Element, start: ArrayLike, end: ArrayLike, **attributes: str) -> None:
    """A capsule for the beak to take by its middle, which collides as three pieces.

    A whole one that overhangs a pad on both sides may get a single contact, and swivel on that.
    """
    ends = np.array([start, end], float)
    SubElement(
        body, "geom", attributes, type="capsule", fromto=numbers(ends), contype="0", conaffinity="0"
    )
    middle = _ROD_MIDDLE / np.linalg.norm(ends[1] - ends[0]) / 2
    for shares in itertools.pairwise((0, 0.5 - middle, 0.5 + middle, 1)):
        piece = numbers(ends[0] + np.outer(shares, ends[1] - ends[0]))
        size = attributes["size"]
        SubElement(body, "geom", LOAD, type="capsule", fromto=piece, size=size, mass="0", group="3")


def numbers(values: ArrayLike) -> str:
    """As an MJCF attribute."""
    return " ".join(f"{value:.9g}" for value in np.ravel(values))


def rotation(angles: ArrayLike) -> Array:
    """The matrix of a roll, then a pitch, then a yaw, about fixed x, y and z."""
    quaternion, matrix = np.empty(4), np.empty(9)
    mujoco.mju_euler2Quat(quaternion, np.asarray(angles, float), "XYZ")
    mujoco.mju_quat2Mat(matrix, quaternion)
    return matrix.reshape(3, 3)
