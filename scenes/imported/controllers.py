"""Holding an imported robot, and moving it by joint or in space."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from recordings.run import Array
from studio.contracts.controller import Controller, Progress
from studio.contracts.parameter import Parameter
from studio.contracts.robot import State
from studio.contracts.teleop import Axis
from studio.control.computed_torque import ComputedTorque
from studio.control.differential_ik import DifferentialIk
from studio.teleop.cartesian import wanted_twist

if TYPE_CHECKING:
    from scenes.imported.scene import ImportedRobot

TOOL_SITE = "studio_tool"
AXES = (
    Axis("right", "Sideways", ("A",), ("D",), "leftx"),
    Axis("forward", "Forwards", ("S",), ("W",), "-lefty"),
    Axis("up", "Up", ("Q",), ("E",), "-righty"),
    Axis("pitch", "Pitch", ("K",), ("I",), "rightshoulder-leftshoulder"),
    Axis("roll", "Roll", ("J",), ("L",), "rightx"),
    Axis("yaw", "Yaw", ("Z",), ("X",)),
    Axis("open", "Joints beyond the tool", ("C",), ("O",), "lefttrigger-righttrigger"),
)
_SMOOTHING = 15.0  # rad/s: the double pole with which the setpoint follows the goal.
_LEAD = 0.3  # Radians that a goal may run ahead of a joint that is blocked.
_IK_PERIOD = 0.01


class Hold(Controller):
    """Keeps every joint where it is."""

    title = "Hold"
    scene: "ImportedRobot"

    stiffness = Parameter(
        40.0, "How fast torque motors correct an error.", unit="rad/s", range=(5, 150)
    )

    def prepare(self, progress: Progress) -> None:
        self._mechanism = self.scene.mechanism()
        self._servos = self.scene.robot.actuators[0].kind == "position"
        self._give = 1 / self._mechanism.model.actuator_gainprm[:, 0]
        self._law = ComputedTorque(self._mechanism)

    def reset(self, state: State) -> None:
        self._goal, self._setpoint = state.position.copy(), state.position.copy()
        self._speed, self._time = np.zeros(len(self._goal)), state.time
        self._law.reset()

    def act(self, state: State, teleop: Mapping[str, float]) -> ArrayLike:
        elapsed, self._time = min(state.time - self._time, 0.05), state.time
        self._steer(state, teleop)
        fastest = self._mechanism.speeds / 2
        wanted = np.clip(_SMOOTHING / 2 * (self._goal - self._setpoint), -fastest, fastest)
        acceleration = 2 * _SMOOTHING * (wanted - self._speed)
        self._speed += elapsed * acceleration
        self._setpoint += elapsed * self._speed
        if self._servos:
            # A servo makes torque only by missing its goal, so aim past it by the sag.
            still = np.zeros(len(wanted))
            load = self._law.inverse_dynamics(self._setpoint, still, still)
            return np.asarray(self._setpoint + self._give * load, float)
        return self._law.torque(state, self.stiffness, self._setpoint, self._speed, acceleration)

    def _steer(self, state: State, teleop: Mapping[str, float]) -> None:
        """Move the goal."""


class CartesianTeleop(Hold):
    """The axes move and turn the tool along the world's axes."""

    title = "Cartesian teleop"
    driven = True

    speed = Parameter(0.15, "The tool's speed at full input.", unit="m/s", range=(0.01, 0.5))
    turn_speed = Parameter(0.8, "How fast it turns.", unit="rad/s", range=(0.1, 2))

    def prepare(self, progress: Progress) -> None:
        super().prepare(progress)
        mechanism = self._mechanism
        self._arm = mechanism.chain(mechanism.model.site(TOOL_SITE).bodyid[0])
        self._ik = DifferentialIk(
            mechanism.model, TOOL_SITE, [mechanism.names[i] for i in self._arm]
        )
        self._opening = np.minimum(mechanism.high - mechanism.low, 1.0)
        self._opening[self._arm] = 0
        # With fewer than six joints the tool cannot keep its bearing, so its place comes first.
        self._weights = np.repeat([1.0, 0.3 if len(self._arm) >= 6 else 0.02], 3)

    def reset(self, state: State) -> None:
        super().reset(state)
        self._moved_at = state.time

    def _steer(self, state: State, teleop: Mapping[str, float]) -> None:
        if (elapsed := state.time - self._moved_at) < _IK_PERIOD - 1e-9:
            return
        self._moved_at = state.time
        seconds, mechanism = min(elapsed, 0.05), self._mechanism
        steps, opening = seconds * wanted_twist(teleop), seconds * teleop["open"]
        if not (steps.any() or opening):
            return
        move = np.repeat([self.speed, self.turn_speed], 3) * steps
        goal = self._goal + opening * self._opening
        goal[self._arm] = self._ik.step(goal[self._arm], move, self._weights)
        goal = np.clip(goal, mechanism.low, mechanism.high)
        if np.all(
            np.abs(goal - state.position) <= np.maximum(_LEAD, np.abs(self._goal - state.position))
        ):
            self._goal = goal


class Sliders(Hold):
    """One slider for each joint's goal."""

    title = "Joint sliders"
    driven = True
    scene_class: ClassVar["type[ImportedRobot]"]

    def __init__(self) -> None:
        for name, parameter in self.parameters().items():
            setattr(self, name, parameter.default)

    @classmethod
    def parameters(cls) -> dict[str, Parameter[Any]]:
        mechanism, sliders = cls.scene_class().mechanism(), {}
        for index, joint in enumerate(mechanism.names):
            start = float(mechanism.start[index])
            span = float(mechanism.low[index]), float(mechanism.high[index])
            slider = Parameter(
                start,
                "Where the joint should be.",
                unit=mechanism.units[index],
                range=span if math.isfinite(span[0]) else (start - math.pi, start + math.pi),
                label=joint,
            )
            slider.name = f"goal_{joint}"
            sliders[slider.name] = slider
        return sliders | super().parameters()

    def reset(self, state: State) -> None:
        super().reset(state)
        # Taking over a real robot must not send it to wherever the sliders happen to be.
        at_start = np.allclose(state.position, self._mechanism.start, atol=0.05)
        self._seen = np.full(len(self._goal), np.nan) if at_start else self._sliders()

    def _steer(self, state: State, teleop: Mapping[str, float]) -> None:
        sliders = self._sliders()
        self._goal, self._seen = np.where(sliders != self._seen, sliders, self._goal), sliders

    def _sliders(self) -> Array:
        return np.array([getattr(self, f"goal_{joint}") for joint in self._mechanism.names])
