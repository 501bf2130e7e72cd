"""The RealAI leaderboard's criteria and scores. docs/pendubot.md gives the definitions."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from recordings.run import Array, Run
from recordings.score import Score, Term
from scenes.pendubot.plant import LINE_HEIGHT, Plant
from studio.contracts.rules import Rules, Standing

SHORTEST_LOG = 9.9  # Seconds. Without this rule, a run cut off while passing the top would win.

CRITERIA = {
    "swingup_time": ("Swing-up time", "s"),
    "energy": ("Energy", "J"),
    "max_torque": ("Max torque", "N·m"),
    "integrated_torque": ("Integrated torque", "N·m·s"),
    "torque_cost": ("Torque cost", "N²·m²·s"),
    "torque_smoothness": ("Smoothness", "N·m"),
    "velocity_cost": ("Velocity cost", "rad²/s"),
}
V1_PRICES = {  # Weight over normalisation.
    "swingup_time": 0.2 / 10,
    "energy": 0.1 / 100,
    "max_torque": 0.1 / 6,
    "integrated_torque": 0.1 / 60,
    "torque_cost": 0.1 / 360,
    "torque_smoothness": 0.2 / 12,
    "velocity_cost": 0.2 / 1000,
}
V2_SCALES = {
    "swingup_time": 20.0,
    "energy": 60.0,
    "torque_cost": 100.0,
    "torque_smoothness": 4.0,
    "velocity_cost": 400.0,
}


@dataclass(frozen=True)
class RealAI(Rules):
    name: str
    criteria: tuple[str, ...]
    cost: Callable[[str, float], float]
    references: tuple[Standing, ...]

    def score(self, run: Run) -> Score:
        values, success, note = _measure(run)
        terms = tuple(self._term(name, values.get(name)) for name in self.criteria)
        costs = [term.cost for term in terms if term.cost is not None]
        if success is False:
            return Score(self.name, False, 0.0, terms, note)
        if len(costs) < len(terms):
            return Score(self.name, success, None, terms, "The run lacks a signal that is scored.")
        return Score(self.name, success, 1 - sum(costs), terms, note)

    def _term(self, name: str, value: float | None) -> Term:
        cost = self.cost(name, value) if value is not None and math.isfinite(value) else None
        return Term(name, *CRITERIA[name], value, cost)


def _measure(run: Run) -> tuple[dict[str, float], bool | None, str]:
    if run.rows < 2:
        return {}, False, "The run is too short to measure."
    time = run["time"]
    steps = np.diff(time)[:, None]
    values: dict[str, float] = {}
    success, note = None, ""
    if "state/position" in run:
        values["swingup_time"], success, note = _swing_up(time, run["state/position"])
    if "state/velocity" in run:
        values["velocity_cost"] = float(np.sum(run["state/velocity"][:-1] ** 2 * steps))
    if "action/sent" in run:
        torque = run["action/sent"]
        values["max_torque"] = float(np.abs(torque).max())
        values["integrated_torque"] = float(np.sum(np.abs(torque[:-1]) * steps))
        values["torque_cost"] = float(np.sum(torque[:-1] ** 2 * steps))
        values["torque_smoothness"] = float(np.diff(torque, axis=0).std(axis=0).sum())
        if "state/position" in run:
            travel = np.diff(run["state/position"], axis=0)
            values["energy"] = float(np.abs(torque[:-1] * travel).sum())
    return values, success, note


def _swing_up(time: Array, position: Array) -> tuple[float, bool, str]:
    if time[-1] < SHORTEST_LOG:
        return math.inf, False, f"It ended at {time[-1]:.1f} s; the rules need {SHORTEST_LOG} s."
    up = Plant().tip_height(position[:, 0], position[:, 1], np) > LINE_HEIGHT
    # As on the leaderboard, neither the first row nor the last takes part.
    below = np.flatnonzero(~up[1:-1]) + 1
    arrival = float(time[below[-1] + 1 if len(below) else 1])
    if arrival < time[-1]:
        return arrival, True, ""
    return arrival, False, f"The tip did not end above the {LINE_HEIGHT} m line."


# From the real-system boards of the DFKI RIC Underactuated Robotics Lab's RealAI leaderboard:
# successes in ten, and the criteria of the best attempt, which is the same under both rules.
_ENTRIES = {
    "MC-PILCO": (10, (1.372, 11.657, 4.994, 3.718, 8.934, 0.540, 84.609)),
    "SAC + LQR": (4, (0.675, 37.118, 5.0, 24.865, 78.698, 0.774, 114.045)),
    "iLQR + TVLQR": (8, (4.118, 34.020, 5.0, 19.056, 51.877, 0.643, 242.343)),
}


def _published(*best_and_average: tuple[float, float]) -> tuple[Standing, ...]:
    return tuple(
        Standing(name, "hardware", wins, 10, *scores, dict(zip(CRITERIA, values, strict=True)))
        for (name, (wins, values)), scores in zip(_ENTRIES.items(), best_and_average, strict=True)
    )


REALAI_V1 = RealAI(
    "realai-v1",
    tuple(V1_PRICES),
    lambda name, value: V1_PRICES[name] * value,
    _published((0.843, 0.839), (0.767, 0.298), (0.695, 0.547)),
)
REALAI_V2 = RealAI(
    "realai-v2",
    tuple(V2_SCALES),
    lambda name, value: math.tanh(math.pi * value / V2_SCALES[name]) / len(V2_SCALES),
    _published((0.598, 0.591), (0.338, 0.124), (0.227, 0.175)),
)
