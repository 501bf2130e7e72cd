"""The Panda's controllers: one inverse-dynamics law, with or without a payload that is learned."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from recordings.run import Array
from scenes.panda import arm
from studio.contracts.controller import Controller, Progress
from studio.contracts.parameter import Parameter
from studio.contracts.robot import Signal, State
from studio.control.fourier import FourierPath
from studio.control.inverse_dynamics import InverseDynamics
from studio.identification import inertia
from studio.identification.bodies import read_inertia, write_inertia
from studio.identification.online import OnlineEstimator
from studio.physics.model import compile_model
from studio.teleop.cartesian import wanted_twist

if TYPE_CHECKING:
    from scenes.panda.scene import Panda

_REACH = np.array([1.2, 0.7, 1.2, 0.7, 1.8, 1.2, 2.0])  # Radians about home.
_SPEED_SHARE = 0.8
_VELOCITY_RESPONSE = 0.25
_REFERENCE_BLOCK = 50  # Ticks worked out at a time.
_STIFFNESS_HELP = "Acceleration for each radian of error. The damping is critical."

_TICKS_A_SOLVE = 10
_EASING = 0.012  # The share of the way to the wanted joint speeds that each tick goes.
_LOWEST = 0.05  # Metres above the base, for the flange.
_RANGE_MARGIN = 0.25  # rad; room to come to rest before a joint's stop.


class Fixed(Controller):
    """Follows a random path by inverse dynamics, and never learns what it carries."""

    title = "Fixed"
    action_kind = "torque"
    signals = (
        Signal("tracking_error", "rad"),
        Signal("parameter_error"),
        Signal("payload_mass", "kg", ("estimate", "true")),
        Signal("estimate", "SI", inertia.NAMES),
    )
    scene: "Panda"
    # The large joints go gently: their noise would drown the wrist's part in the energy.
    speeds = np.array([0.5] * 4 + [0.85] * 3) * arm.SPEEDS

    stiffness = Parameter(100.0, _STIFFNESS_HELP, unit="1/s²", range=(25, 900))

    def prepare(self, progress: Progress) -> None:
        self._law = InverseDynamics(compile_model(self.scene.believed_mjcf(), {}))
        self.estimate = read_inertia(self._law.model, arm.PAYLOAD)
        self._path = FourierPath.random(self.random, _REACH, self.speeds)

    def reset(self, state: State) -> None:
        self._start, self._lag, self._error = state.time, np.zeros(7), np.zeros(7)
        self._block_number = -1

    def reference(self, state: State, teleop: Mapping[str, float]) -> Sequence[Array]:
        """The wanted position, velocity and acceleration."""
        number, row = divmod(round((state.time - self._start) / arm.TICK), _REFERENCE_BLOCK)
        if number != self._block_number:
            ticks = number * _REFERENCE_BLOCK + np.arange(_REFERENCE_BLOCK, dtype=float)
            offset, *rates = self._path.at(ticks * arm.TICK)
            self._block_number, self._block = number, np.stack([arm.HOME + offset, *rates], axis=1)
        return list(self._block[row])

    def act(self, state: State, teleop: Mapping[str, float]) -> ArrayLike:
        position, velocity, acceleration = self.reference(state, teleop)
        self._error = position - state.position
        self._lag += _VELOCITY_RESPONSE * (velocity - state.velocity - self._lag)
        wanted = acceleration + self.stiffness * self._error + 2 * self.stiffness**0.5 * self._lag
        return self._law.torque(state.position, velocity - self._lag, wanted)

    def publish(self) -> Sequence[float]:
        truth = self.scene.payload  # For the plots only: nothing that acts or learns reads it.
        miss, error = self.estimate - truth, self._error
        errors = (error.dot(error) / 7) ** 0.5, miss.dot(miss) ** 0.5
        return *errors, self.estimate[0], truth[0], *self.estimate.tolist()


class Excite(Fixed):
    """Moves every joint through five random harmonics, within its limits, for identification."""

    title = "Excite"
    speeds = _SPEED_SHARE * arm.SPEEDS

    stiffness = Parameter(900.0, _STIFFNESS_HELP, unit="1/s²", range=(25, 900))
    vigour = Parameter(1.0, "The share of the full motion.", range=(0, 1), applies="reset")

    def prepare(self, progress: Progress) -> None:
        super().prepare(progress)
        self._path = self._path.scaled(self.vigour)


class Adaptive(Fixed):
    """Follows a random path by inverse dynamics, and learns the payload as it goes."""

    title = "Adaptive"

    regressor = Parameter(
        "momentum",
        "What it learns from. Energy has one equation where momentum has seven.",
        choices=("momentum", "energy"),
        applies="reset",
    )
    memory = Parameter(
        10.0,
        "How long old data count. A sudden change clears them at once.",
        unit="s",
        range=(0.5, 30),
        applies="reset",
    )

    def prepare(self, progress: Progress) -> None:
        super().prepare(progress)
        rated = arm.NOISE.at("harsh" if self.scene.noise == "harsh" else "nominal")
        model = compile_model(self.scene.believed_mjcf(), {})
        self._estimator = OnlineEstimator(
            model, arm.PAYLOAD, self.regressor, arm.TICK, rated, self.memory
        )

    def reset(self, state: State) -> None:
        super().reset(state)
        self._estimator.interrupt()

    def act(self, state: State, teleop: Mapping[str, float]) -> ArrayLike:
        torque = np.asarray(super().act(state, teleop))
        sent = np.minimum(np.maximum(torque, -arm.TORQUES), arm.TORQUES)
        if self._estimator.observe(state.position, state.velocity, sent):
            self.estimate = self._estimator.theta
            write_inertia(self._law.model, arm.PAYLOAD, self.estimate)
        return torque


class Manual(Adaptive):
    """You move and turn the flange along the base's axes, while it learns the payload."""

    title = "By hand"
    driven = True

    speed = Parameter(0.25, "The flange's speed at full input.", unit="m/s", range=(0.02, 0.6))
    turn_rate = Parameter(1.0, "How fast it turns at full input.", unit="rad/s", range=(0.1, 2))

    def prepare(self, progress: Progress) -> None:
        super().prepare(progress)
        self._ik = arm.kinematics()
        self._ik.low, self._ik.high = self._ik.low + _RANGE_MARGIN, self._ik.high - _RANGE_MARGIN

    def reset(self, state: State) -> None:
        super().reset(state)
        self._position, self._ticks = state.position.copy(), 0
        self._velocity, self._wanted = np.zeros(7), np.zeros(7)

    def reference(self, state: State, teleop: Mapping[str, float]) -> Sequence[Array]:
        if self._ticks % _TICKS_A_SOLVE == _TICKS_A_SOLVE // 2:  # Between the estimator's ticks.
            self._wanted = self._joint_speeds(teleop)
        self._ticks += 1
        change = _EASING * (self._wanted - self._velocity)
        self._velocity += change
        self._position += arm.TICK * self._velocity
        return self._position, self._velocity, change / arm.TICK

    def _joint_speeds(self, teleop: Mapping[str, float]) -> Array:
        twist = np.repeat([self.speed, self.turn_rate], 3) * wanted_twist(teleop)
        if not twist.any():
            return np.zeros(7)
        if self._ik.pose(self._position)[0][2] < _LOWEST:
            twist[2] = max(twist[2], 0.0)
        span = _TICKS_A_SOLVE * arm.TICK
        speeds = (self._ik.step(self._position, twist * span, damping=0.05) - self._position) / span
        return np.asarray(speeds / max(1.0, np.max(np.abs(speeds) / (_SPEED_SHARE * arm.SPEEDS))))
