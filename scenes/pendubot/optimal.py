"""A plan optimised for the score, tracked by time-varying LQR and held by LQR."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from scenes.pendubot.balance import STATE_WEIGHTS, TORQUE_WEIGHTS, upright_regulator
from scenes.pendubot.plan import Problem, find_plan
from scenes.pendubot.plant import wrap
from studio.contracts.controller import Controller, Progress
from studio.contracts.parameter import Parameter
from studio.contracts.robot import Signal, State

if TYPE_CHECKING:
    from scenes.pendubot.scene import Pendubot

_LOST_ANGLE = 1.3  # Radians off the plan at which tracking is given up.
_SETTLING_DAMPING = 0.45, 0.15  # N·m·s/rad, to bring a fallen robot to rest.
_REST_ANGLE, _REST_SPEED = 0.2, 0.4


class Optimal(Controller):
    """Follows a swing-up that was optimised for the score, then balances."""

    title = "Optimal"
    action_kind = "torque"
    signals = (Signal("planned_position", "rad", ("shoulder", "elbow")),)
    presets = {
        "Stiff": {"angle_weight": 40.0, "velocity_filter": 0.4, "headroom": 3.0},
        "Soft": {"angle_weight": 4.0, "velocity_filter": 0.12, "headroom": 0.2},
    }
    scene: "Pendubot"

    angle_weight = Parameter(
        STATE_WEIGHTS[0], "LQR's weight on angle errors.", range=(1, 100), applies="reset"
    )
    velocity_weight = Parameter(
        STATE_WEIGHTS[2], "LQR's weight on velocity errors.", range=(0, 1), applies="reset"
    )
    elbow_effort = Parameter(
        TORQUE_WEIGHTS[1],
        "LQR's weight on elbow torque; the shoulder's is 1.",
        range=(0.5, 50),
        applies="reset",
    )
    velocity_filter = Parameter(
        0.2, "The share of each new velocity error that is taken; 1 is unfiltered.", range=(0.05, 1)
    )
    headroom = Parameter(
        0.6, "How far feedback may go above the plan's peak torque.", unit="N·m", range=(0, 4)
    )

    def prepare(self, progress: Progress) -> None:
        from studio.control.lqr import discretise, time_varying_lqr  # SciPy is slow to import.

        scene, tick = self.scene, self.scene.robot.tick
        plan = find_plan(Problem(scene.plant, scene.shoulder_limit, scene.elbow_limit), progress)
        time = np.arange(0, plan.time[-1] + 3 * tick, tick)
        _, torques = plan.sample(time)
        # A real rig answers a tick late. The nominal delay is assumed, never the simulated one.
        states, _ = plan.sample(time - tick * scene.realistic)

        weights = (self.angle_weight,) * 2 + (self.velocity_weight,) * 2, (1.0, self.elbow_effort)
        hold, final_cost = upright_regulator(scene.plant, tick, *weights)
        a, b = discretise(*scene.plant.linearise(states, torques), tick)
        gains = time_varying_lqr(a, b, np.diag(weights[0]), np.diag(weights[1]), final_cost)
        gains[-1] = hold
        # Plain floats: for sums this small, NumPy costs several times the arithmetic.
        self._steps = np.hstack([states, torques, gains.reshape(-1, 8)]).tolist()
        self._peak = float(np.abs(torques[:, 0]).max())
        self._tick = tick

    def reset(self, state: State) -> None:
        self._start: float | None = state.time
        self._error1 = self._error2 = 0.0
        self._planned = 0.0, 0.0

    def act(self, state: State, teleop: Mapping[str, float]) -> ArrayLike:
        if self._start is None:
            return self._settle(state)
        step = min(round((state.time - self._start) / self._tick), len(self._steps) - 1)
        q1, q2, v1, v2, u1, u2, k11, k12, k13, k14, k21, k22, k23, k24 = self._steps[step]
        self._planned = q1, q2
        (p1, p2), (w1, w2) = state.position.tolist(), state.velocity.tolist()
        e1, e2 = wrap(p1 - q1), wrap(p2 - q2)
        if abs(e1) > _LOST_ANGLE or abs(e2) > _LOST_ANGLE:
            self._start, self._planned = None, (0.0, 0.0)
        # Filtering the error, and not the velocity, adds no lag to the planned motion.
        e3 = self._error1 = self._error1 + self.velocity_filter * (w1 - v1 - self._error1)
        e4 = self._error2 = self._error2 + self.velocity_filter * (w2 - v2 - self._error2)
        shoulder = u1 - k11 * e1 - k12 * e2 - k13 * e3 - k14 * e4
        elbow = u2 - k21 * e1 - k22 * e2 - k23 * e3 - k24 * e4
        return self._limited(shoulder), elbow

    def publish(self) -> Sequence[float]:
        return self._planned

    def _settle(self, state: State) -> ArrayLike:
        """After a fall: come to rest hanging down, where the plan can begin again."""
        (q1, q2), (v1, v2) = state.position.tolist(), state.velocity.tolist()
        v1 = self._error1 = self._error1 + self.velocity_filter * (v1 - self._error1)
        v2 = self._error2 = self._error2 + self.velocity_filter * (v2 - self._error2)
        if math.hypot(wrap(q1), wrap(q2)) < _REST_ANGLE and math.hypot(v1, v2) < _REST_SPEED:
            self.reset(state)
        return self._limited(-_SETTLING_DAMPING[0] * v1), -_SETTLING_DAMPING[1] * v2

    def _limited(self, shoulder: float) -> float:
        limit = self._peak + self.headroom
        return limit if shoulder > limit else -limit if shoulder < -limit else shoulder
