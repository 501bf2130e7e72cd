"""The quadrotor's controllers: time-varying LQR along a path, and steady LQR under a pilot."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from recordings.run import Array
from scenes.quadrotor.craft import MOST_THRUST, TICK, Craft, Reference
from studio.contracts.controller import Controller, Progress
from studio.contracts.parameter import Parameter
from studio.contracts.robot import Signal, State
from studio.control.fourier import FourierPath
from studio.physics.model import compile_model
from studio.teleop.cartesian import wanted_twist

if TYPE_CHECKING:
    from scenes.quadrotor.scene import Quadrotor

_STATE_WEIGHTS = np.diag([60.0] * 3 + [6.0] * 3 + [6.0] * 3 + [0.3] * 3)
_THRUST_WEIGHTS = 0.3 * np.eye(4)
_TICKS_A_GAIN = 5
_LEASH = 0.4  # Metres of error beyond which the pull stops growing, or the craft would flip.
_THRUST_RESERVE = 0.7  # N that a path must leave to feedback, at both ends of a rotor's range.
_PERIOD, _RAMP = 5.0, 1.5  # s
_EASING = 0.006  # The share of the way to the pilot's speed that each tick goes.
_LOWEST = 0.08  # m


class _Regulated(Controller):
    action_kind = "thrust"
    signals = (Signal("tracking_error", "m"), Signal("target", "m", ("x", "y", "z")))
    scene: "Quadrotor"

    def prepare(self, progress: Progress) -> None:
        from studio.control.lqr import discretise, lqr  # SciPy is slow to import.

        self._craft = craft = Craft(compile_model(self.scene.mjcf(), {}))
        a, b = discretise(*craft.linearise(craft.hover()), _TICKS_A_GAIN * TICK)
        self._hover_gain, self._hover_cost = lqr(a[0], b[0], _STATE_WEIGHTS, _THRUST_WEIGHTS)

    def _error(self, state: State, wanted: Reference) -> Array:
        error = self._craft.error(state, wanted)
        self._target, self._distance = wanted.centre, math.hypot(*error[:3])
        error[:3] /= max(1.0, self._distance / _LEASH)
        return error

    def publish(self) -> Sequence[float]:
        return self._distance, *self._target.tolist()


class Track(_Regulated):
    """Flies a figure of eight, by time-varying LQR about the attitude and thrusts that it needs."""

    title = "Track"

    size = Parameter(1.0, "The path's size, as a share of the full.", range=(0, 1), applies="reset")

    def path(self) -> FourierPath:
        """Of x, y, z and the heading."""
        return FourierPath(np.array([[1.0, 0, 0.2, 0.6], [0, 0.5, 0, 0]]), _PERIOD, _RAMP)

    def prepare(self, progress: Progress) -> None:
        from studio.control.lqr import discretise, time_varying_lqr

        super().prepare(progress)
        # The last second only lets the gains settle: the flight goes back one period before it.
        time = np.arange(0, _RAMP + _PERIOD + 1.0, TICK)
        path = self.path().scaled(self.size)
        for _ in range(50):
            self._flight = self._craft.fly(*path.at(time))
            swing = np.abs(self._flight.thrusts - MOST_THRUST / 2).max()
            if swing < MOST_THRUST / 2 - _THRUST_RESERVE:
                break
            path = path.scaled(0.93)
        along = self._craft.linearise(self._flight[::_TICKS_A_GAIN])
        a, b = discretise(*along, _TICKS_A_GAIN * TICK)
        self._gains = time_varying_lqr(a, b, _STATE_WEIGHTS, _THRUST_WEIGHTS, self._hover_cost)

    def act(self, state: State, teleop: Mapping[str, float]) -> ArrayLike:
        time = state.time if state.time < _RAMP else _RAMP + (state.time - _RAMP) % _PERIOD
        row = round(time / TICK)
        wanted = self._flight[row]
        gain: Array = self._gains[row // _TICKS_A_GAIN]
        return wanted.thrusts - gain @ self._error(state, wanted)


class Excite(Track):
    """Rolls, pitches, yaws and climbs at random, within the rotors' limits, for identification."""

    title = "Excite"

    def path(self) -> FourierPath:
        # Attitude follows the second derivative, so high harmonics must be small.
        orders = np.arange(1, 9)[:, None]
        amplitudes = np.array([0.6, 0.6, 0.6, 1.0]) / orders ** np.array([2.3, 2.3, 2.3, 2.2])
        phases = np.exp(2j * np.pi * self.random.random(amplitudes.shape))
        return FourierPath(amplitudes * phases, _PERIOD, _RAMP)


class Manual(_Regulated):
    """You give the speed, as seen from the craft; let go and it hovers."""

    title = "By hand"
    driven = True

    speed = Parameter(1.2, "Speed at full input.", unit="m/s", range=(0.2, 3))
    turn_rate = Parameter(1.2, "Yaw rate at full input.", unit="rad/s", range=(0.2, 2))

    def reset(self, state: State) -> None:
        self._centre, rotation, _, _ = self._craft.sense(state)
        self._heading, self._rates = math.atan2(rotation[1, 0], rotation[0, 0]), np.zeros(4)
        self._thrusts = self._craft.hover().thrusts[0]

    def act(self, state: State, teleop: Mapping[str, float]) -> ArrayLike:
        sticks = wanted_twist(teleop)[[0, 1, 2, 5]]  # It cannot choose its roll and pitch.
        wanted = sticks * (self.speed, self.speed, self.speed, self.turn_rate)
        self._rates += _EASING * (wanted - self._rates)
        self._heading += TICK * self._rates[3]
        cosine, sine = math.cos(self._heading), math.sin(self._heading)
        facing = np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])
        velocity = facing @ self._rates[:3]
        self._centre = self._centre + TICK * velocity
        if self._centre[2] < _LOWEST:
            self._centre[2], velocity[2] = _LOWEST, 0.0
        spin = np.array([0, 0, self._rates[3]])
        error = self._error(state, Reference(self._centre, facing, velocity, spin, self._thrusts))
        error[:3], error[6:9] = error[:3] @ facing, error[6:9] @ facing  # The gain faces along x.
        return np.asarray(self._thrusts - self._hover_gain @ error)
