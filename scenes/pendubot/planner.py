"""Optimises the swing-up for the realai-v1 score itself, by Hermite-Simpson collocation.

`python -m scenes.pendubot.planner` remakes the shipped plan.
"""

import itertools
import math
from dataclasses import dataclass

import casadi
import numpy as np

from recordings.errors import Fault
from recordings.run import Array
from scenes.pendubot.plan import DEFAULT, SHIPPED, Plan, Problem
from scenes.pendubot.plant import FRICTION_SHARPNESS, LINE_HEIGHT, UPRIGHT
from scenes.pendubot.rules import V1_PRICES
from studio.contracts.controller import Progress

_SETTLE_SECONDS = 0.8  # From crossing the line to rest on top.
_CLEARANCE = 0.012  # Metres above the line, so that tracking errors do not dip below it.
_SHOULDER_SHARE = 0.8  # Of its limit; the rest is left for feedback.
_TICK, _TRIAL_TICKS = 0.002, 5000
_GUESSES = tuple(itertools.product((1.1, 1.7, 2.6), (1.0, 1.5, 2.5)))  # Seconds, half swings.


@dataclass(frozen=True)
class _Grid:
    swing: int
    settle: int


_COARSE, _FINE = _Grid(36, 12), _Grid(100, 30)
# The true friction law is too sharp to start from, so it is approached in steps.
_ROUGH_SHARPNESS, _SHARPER = 5.0, (20.0, FRICTION_SHARPNESS)


def optimise(problem: Problem, progress: Progress, near: Plan | None = None) -> Plan:
    """The optimum next to `near` if there is one, or else the best of several local optima."""
    progress(0.0, "Planning the swing-up")
    coarse, fine = _Collocation(problem, _COARSE), _Collocation(problem, _FINE)
    rounds = [[near]] if near else []
    rounds.append([_guess(*each) for each in _GUESSES])
    for guesses in rounds:
        steps, found = len(guesses) + len(_SHARPER) + 1, []
        for done, guess in enumerate(guesses, start=1):
            progress(done / steps, f"Planning the swing-up: start {done} of {len(guesses)}")
            if plan := coarse.solve(guess, _ROUGH_SHARPNESS):
                found.append(plan)
        for best in sorted(found, key=lambda plan: -plan.score):
            refined: Plan | None = best
            for done, sharpness in enumerate(_SHARPER, start=len(guesses) + 1):
                progress(done / steps, "Planning the swing-up: refining")
                refined = refined and fine.solve(refined, sharpness)
            if refined:
                return refined
    raise Fault(
        "No swing-up was found for these settings. Raise the torque limits or cut the load."
    )


class _Collocation:
    def __init__(self, problem: Problem, grid: _Grid) -> None:
        self._grid, plant = grid, problem.plant
        knots = grid.swing + grid.settle + 1
        x, u = casadi.SX.sym("x", 4, knots), casadi.SX.sym("u", 2, knots)
        arrival, peak = casadi.SX.sym("arrival"), casadi.SX.sym("peak")
        sharpness = casadi.SX.sym("sharpness")

        def rate(state: casadi.SX, torque: casadi.SX) -> casadi.SX:
            return casadi.vertcat(state[2:], *plant.accelerations(state, torque, sharpness, casadi))

        rates = [rate(x[:, k], u[:, k]) for k in range(knots)]
        prices = [_price_per_second(x[:, k], u[:, k]) for k in range(knots)]
        loss = V1_PRICES["swingup_time"] * arrival + V1_PRICES["max_torque"] * peak
        roughness, defects = casadi.SX.zeros(2), []
        for k in range(knots - 1):
            step = arrival / grid.swing if k < grid.swing else _SETTLE_SECONDS / grid.settle
            middle = (x[:, k] + x[:, k + 1]) / 2 + step / 8 * (rates[k] - rates[k + 1])
            simpson = rates[k] + 4 * rate(middle, (u[:, k] + u[:, k + 1]) / 2) + rates[k + 1]
            defects.append(x[:, k + 1] - x[:, k] - step / 6 * simpson)
            loss += step * (prices[k] + prices[k + 1]) / 2
            roughness += (u[:, k + 1] - u[:, k]) ** 2 * _TICK / step
        smoothness = casadi.sum1(casadi.sqrt(roughness / _TRIAL_TICKS + 1e-8))
        loss += V1_PRICES["torque_smoothness"] * smoothness

        settling = x[:, grid.swing :]
        heights = plant.tip_height(settling[0, :], settling[1, :], casadi)
        non_negative = casadi.horzcat(
            peak - u[0, :], peak + u[0, :], heights - LINE_HEIGHT - _CLEARANCE
        ).T
        program = {
            "x": casadi.vertcat(arrival, peak, casadi.vec(casadi.vertcat(x, u))),
            "p": sharpness,
            "f": 100 * loss,  # Near 1, as the solver's tolerances expect.
            "g": casadi.vertcat(*defects, non_negative),
        }
        quiet = {"print_level": 0, "sb": "yes", "max_iter": 400, "tol": 1e-6}
        self._solver = casadi.nlpsol("swing", "ipopt", program, {"print_time": 0, "ipopt": quiet})

        shoulder = _SHOULDER_SHARE * problem.shoulder_limit
        high = np.tile([7.0, 7.0, 20.0, 20.0, shoulder, problem.elbow_limit], (knots, 1))
        low = -high
        low[0, :4] = high[0, :4] = 0.0
        low[-1] = high[-1] = *UPRIGHT, 0.0, 0.0
        self._bounds = {
            "lbx": np.r_[0.3, 0.0, low.ravel()],
            "ubx": np.r_[6.0, shoulder, high.ravel()],
            "lbg": 0.0,
            "ubg": np.r_[np.zeros(4 * len(defects)), np.full(non_negative.numel(), math.inf)],
        }

    def solve(self, guess: Plan, sharpness: float) -> Plan | None:
        arrival = guess.time[-1] - _SETTLE_SECONDS
        state, torque = guess.sample(self._times(arrival))
        start = np.r_[arrival, np.abs(torque).max(), np.hstack([state, torque]).ravel()]
        solution = self._solver(x0=start, p=sharpness, **self._bounds)
        if not self._solver.stats()["success"]:
            return None
        values = solution["x"].full().ravel()
        knots = values[2:].reshape(-1, 6)
        score = 1 - float(solution["f"]) / 100
        return Plan(self._times(values[0]), knots[:, :4], knots[:, 4:], score)

    def _times(self, arrival: float) -> Array:
        swing = np.linspace(0, arrival, self._grid.swing, endpoint=False)
        return np.append(swing, arrival + np.linspace(0, _SETTLE_SECONDS, self._grid.settle + 1))


def _price_per_second(state: casadi.SX, torque: casadi.SX) -> casadi.SX:
    def total_size(values: casadi.SX, rounding: float) -> casadi.SX:
        return casadi.sum1(casadi.sqrt(values**2 + rounding**2) - rounding)

    return (
        V1_PRICES["energy"] * total_size(torque * state[2:], 0.05)
        + V1_PRICES["integrated_torque"] * total_size(torque, 0.02)
        + V1_PRICES["torque_cost"] * casadi.sumsqr(torque)
        + V1_PRICES["velocity_cost"] * casadi.sumsqr(state[2:])
    )


def _guess(seconds: float, half_swings: float) -> Plan:
    """A swing that grows until it reaches the top, with the elbow trailing."""
    time = np.linspace(0, seconds + _SETTLE_SECONDS, 100)
    share = np.minimum(time / seconds, 1.0)
    shoulder = math.pi * share**2 * np.cos(math.pi * half_swings * (1 - share))
    elbow = -0.35 * np.gradient(shoulder, time) * (1 - share**4)
    position = np.column_stack([shoulder, elbow])
    state = np.hstack([position, np.gradient(position, time, axis=0)])
    return Plan(time, state, np.zeros((len(time), 2)), 0.0)


if __name__ == "__main__":
    shipped = optimise(DEFAULT, lambda share, activity: print(activity))
    shipped.save(SHIPPED, DEFAULT)
    print(f"Wrote {SHIPPED.name}; followed perfectly, it scores {shipped.score:.3f}.")
