"""Driving the SO-101 by hand: joint by joint, in space, or with a leader arm."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from recordings.run import Array
from scenes.so101.arm import HIGH, LOW, NAMES, move_grasp
from studio.contracts.controller import Controller, Progress
from studio.contracts.parameter import Parameter
from studio.contracts.robot import State
from studio.contracts.teleop import Axis
from studio.control.differential_ik import DifferentialIk
from studio.physics.model import compile_model
from studio.teleop.cartesian import wanted_twist

AXES = (
    Axis("right", "Sideways, or pan", ("A",), ("D",), "leftx"),
    Axis("forward", "Forwards, or shoulder", ("S",), ("W",), "-lefty"),
    Axis("up", "Up, or elbow", ("Q",), ("E",), "-righty"),
    Axis("pitch", "Wrist pitch", ("K",), ("I",), "rightshoulder-leftshoulder"),
    Axis("roll", "Wrist roll", ("J",), ("L",), "rightx"),
    Axis("open", "Gripper", ("C",), ("O",), "lefttrigger-righttrigger"),
)
_SIGNS = np.array([1, 1, -1, -1, -1, 1])  # So that "up" raises the tool in either mode.
_LEAD = 0.2  # Radians that a goal may run ahead of a joint that is blocked.
_TABLE_CLEARANCE = 0.008


def arm_kinematics(controller: Controller) -> DifferentialIk:
    return DifferentialIk(compile_model(controller.scene.mjcf(), {}), "grasp", NAMES[:4])


class JointTeleop(Controller):
    """Each axis turns one joint."""

    title = "Joint teleop"
    action_kind = "position"
    driven = True

    turn_speed = Parameter(1.0, "A joint's speed at full input.", unit="rad/s", range=(0.1, 2.5))

    def reset(self, state: State) -> None:
        self._goal = state.position.copy()

    def act(self, state: State, teleop: Mapping[str, float]) -> ArrayLike:
        if any(teleop[axis.name] for axis in AXES):
            goal = np.clip(self._moved(teleop, self.scene.robot.tick), LOW, HIGH)
            self._goal = np.clip(goal, state.position - _LEAD, state.position + _LEAD)
        return self._goal

    def _moved(self, teleop: Mapping[str, float], seconds: float) -> Array:
        steps = seconds * np.array([teleop[axis.name] for axis in AXES])
        return np.asarray(self._goal + self.turn_speed * _SIGNS * steps, float)


class CartesianTeleop(JointTeleop):
    """The axes move the point between the jaws in straight lines, as seen from behind the arm."""

    title = "Cartesian teleop"

    speed = Parameter(0.1, "The tool's speed at full input.", unit="m/s", range=(0.01, 0.3))

    def prepare(self, progress: Progress) -> None:
        self._ik = arm_kinematics(self)

    def _moved(self, teleop: Mapping[str, float], seconds: float) -> Array:
        steps = seconds * wanted_twist(teleop)
        shift, pitch = self.speed * steps[:3], self.turn_speed * steps[4]
        height = self._ik.pose(self._goal[:4])[0][2]
        shift[2] = max(shift[2], min(_TABLE_CLEARANCE - height, 0.0))
        goal = move_grasp(self._ik, self._goal, shift, pitch)
        goal[4:] = super()._moved(teleop, seconds)[4:]
        return goal


class FollowLeader(Controller):
    """Copies a leader arm. From far apart, it closes in at the joints' rate limit."""

    title = "Leader arm"
    action_kind = "position"
    driven = True
    needs_leader = True

    def act(self, state: State, teleop: Mapping[str, float]) -> ArrayLike:
        assert state.leader is not None
        return state.leader
