"""Scoring a walk."""

import numpy as np

from recordings.run import Array, Run
from recordings.score import Score, Term
from scenes.microduck import duck
from scenes.microduck.observation import STRIDE_RATE
from studio.contracts.rules import Rules

SETTLING_SECONDS = 2.0
# The most that each can cost, and the value at which it costs half of that.
_TERMS = {
    "tracking_error": ("Speed error", "m/s", 0.35, 0.05),
    "turning_error": ("Turning error", "rad/s", 0.2, 0.3),
    "trunk_tilt": ("Trunk tilt", "rad", 0.25, 0.15),
    "power": ("Power", "W", 0.2, 15.0),
    "vx": ("Forward speed", "m/s", 0, 0),
    "vy": ("Sideways speed", "m/s", 0, 0),
    "yaw_rate": ("Yaw rate", "rad/s", 0, 0),
    "foot_clearance": ("Foot clearance", "m", 0, 0),
    "head_error": ("Head error", "rad", 0, 0),
    "energy": ("Energy", "J", 0, 0),
}


class Walking(Rules):
    name = "walk"

    def score(self, run: Run) -> Score:
        if run.rows < 3 or "state/orientation" not in run:
            return Score(
                self.name, False, 0.0, note="The run is too short, or has no IMU readings."
            )
        values = _measure(run)
        terms = tuple(_term(name, values.get(name, np.nan)) for name in _TERMS)
        if (fall := fall_time(run)) is not None:
            return Score(self.name, False, 0.0, terms, f"It fell at {fall:.1f} s.")
        if run.info.mode == "trial" and run.outcome != "completed":
            return Score(self.name, False, 0.0, terms, "The trial did not run to its end.")
        if any(term.cost is None for term in terms if _TERMS[term.name][2]):
            return Score(self.name, True, None, terms, "Only a simulation knows speed and power.")
        return Score(self.name, True, 1 - sum(term.cost or 0.0 for term in terms), terms)


def fall_time(run: Run) -> float | None:
    down = duck.has_fallen(run["state/orientation"])
    return float(run["time"][down.argmax()]) if down.any() else None


def _measure(run: Run) -> dict[str, float]:
    time = run["time"]
    settled = time >= time[0] + min(SETTLING_SECONDS, (time[-1] - time[0]) / 2)
    lean = np.arccos(np.clip(-duck.gravity(run["state/orientation"][settled])[:, 2], -1, 1))
    values = {"trunk_tilt": _rms(lean)}
    if "signals/power" not in run:
        return values
    forward, sideways, turning = (
        run[f"signals/{name}"][settled] for name in ("forward_speed", "sideways_speed", "turning")
    )
    power = run["signals/power"][:, 0]
    return values | {
        "tracking_error": _rms(np.hypot(np.diff(forward), np.diff(sideways))),
        "turning_error": _rms(np.diff(turning)),
        "power": float(power[settled].mean()),
        "energy": float(np.trapezoid(power, time)),
        "vx": float(forward[:, 1].mean()),
        "vy": float(sideways[:, 1].mean()),
        "yaw_rate": float(turning[:, 1].mean()),
        "foot_clearance": _clearance(run["signals/foot_height"][settled]),
        "head_error": max(map(_rms, run["signals/head_error"][settled].T)),
    }


def _clearance(heights: Array) -> float:
    """The height that the lower-stepping foot reaches in nine strides out of ten."""
    stride = round(1 / STRIDE_RATE / duck.TICK)
    strides = heights[: len(heights) // stride * stride].reshape(-1, stride, 2)
    return float(np.quantile(strides.max(axis=1), 0.1, axis=0).min()) if len(strides) else np.nan


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _term(name: str, value: float) -> Term:
    label, unit, most, half = _TERMS[name]
    if not np.isfinite(value):
        return Term(name, label, unit, None)
    return Term(name, label, unit, value, most * value / (value + half) if most else None)
