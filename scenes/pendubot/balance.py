"""What the pendubot's controllers share: the regulator that holds it upright."""

import functools
import math
from typing import TYPE_CHECKING

import numpy as np

from recordings.run import Array
from scenes.pendubot.drive import Drive
from scenes.pendubot.plant import UPRIGHT, Plant, wrap
from studio.contracts.controller import Controller, Progress
from studio.contracts.robot import State

if TYPE_CHECKING:
    from scenes.pendubot.double_pendulum import DoublePendulum

# Low gains: on the real rig, the entries with stiff regulators never stop shaking at the top.
STATE_WEIGHTS = (10.0, 10.0, 0.1, 0.1)
TORQUE_WEIGHTS = (1.0, 4.0)
_VELOCITY_RESPONSE = 0.3
_CATCH_COST, _RELEASE_COST = 1.6, 12.0  # The regulator's cost to go, times the tick.


@functools.lru_cache(maxsize=8)
def upright_regulator(
    plant: Plant, tick: float, state_weights: tuple[float, ...], torque_weights: tuple[float, ...]
) -> tuple[Array, Array]:
    """The gain and the cost-to-go matrix at the top."""
    from studio.control.lqr import discretise, lqr  # SciPy is slow to import.

    a, b = discretise(*plant.linearise(UPRIGHT[None], np.zeros((1, 2))), tick)
    return lqr(a[0], b[0], np.diag(state_weights), np.diag(torque_weights))


@functools.lru_cache(maxsize=16)
def driven_regulator(
    drive: Drive, period: float, state_weights: tuple[float, ...], effort: float
) -> tuple[Array, Array]:
    """Likewise with the strong motor alone: the gain is one row."""
    from studio.control.lqr import discretise, lqr

    a, b = discretise(*drive.plant.linearise(UPRIGHT[None], np.zeros((1, 2))), period)
    return lqr(a[0], b[0][:, [drive.driven]], np.diag(state_weights), np.array([[effort]]))


class CatchesAtTheTop(Controller):
    """A swing-up that hands over to LQR near the top, and takes over again after a fall."""

    action_kind = "torque"
    scene: "DoublePendulum"

    def prepare(self, progress: Progress) -> None:
        tick = self.scene.robot.tick
        self._gain, cost = upright_regulator(self.scene.plant, tick, STATE_WEIGHTS, TORQUE_WEIGHTS)
        self._cost = cost * tick

    def reset(self, state: State) -> None:
        self.holding = False
        self.velocity = np.zeros(2)

    def catch(self, state: State) -> Array | None:
        """Filter the velocity, and give the holding torques if the top is within reach."""
        self.velocity += _VELOCITY_RESPONSE * (state.velocity - self.velocity)
        q1, q2 = state.position.tolist()
        error = np.array([wrap(q1 - math.pi), wrap(q2), *self.velocity.tolist()])
        cost = error @ self._cost @ error
        self.holding = bool(cost < (_RELEASE_COST if self.holding else _CATCH_COST))
        return -self._gain @ error if self.holding else None
