"""The duck's achieved speeds beside the commanded ones, on seeds that training never used.

Arguments: the number of seeds, and then a policy file other than the shipped one.
"""

import sys
import tempfile
from typing import Any

import numpy as np

import studio

FIRST_SEED = 1000
COMMANDS = {
    "stand": {},
    "0.1 m/s": {"vx": 0.1},
    "0.25 m/s": {"vx": 0.25},
    "-0.15 m/s": {"vx": -0.15},
    "0.1 m/s sideways": {"vy": 0.1},
    "1 rad/s": {"yaw_rate": 1.0},
}
OTHERS = {
    "0.25 m/s, BAM friction": {"vx": 0.25, "bam_friction": True},
    "0.15 m/s, looking up and left": {"vx": 0.15, "head_pitch": -0.3, "head_yaw": 0.6},
    "0.15 m/s, neck out, head leaning": {"vx": 0.15, "neck_pitch": -0.3, "head_roll": 0.2},
    "0.15 m/s, crouched by 20 mm": {"vx": 0.15, "crouch": 0.02},
}


def attempts(seeds: int, settings: dict[str, Any]) -> tuple[int, dict[str, list[float]]]:
    """How many stayed up, and the metrics of those."""
    with tempfile.TemporaryDirectory() as folder:
        scores = [
            studio.run_trial("microduck", settings=settings, seed=seed, out=folder).score
            for seed in range(FIRST_SEED, FIRST_SEED + seeds)
        ]
    up = [score.metrics for score in scores if score and score.success]
    return len(up), {name: [each[name] or 0.0 for each in up] for name in (up[0] if up else ())}


def report(seeds: int = 20, policy: str = "shipped") -> None:
    speeds = "vx, m/s | vy, m/s | Yaw rate, rad/s"
    print(f"| Command | Load, g | Up | Up, pushed | {speeds} | Feet, mm | Head, ° |")
    for name, order in (COMMANDS | OTHERS).items():
        for load in (0, 0.3):
            settings = {"vx": 0.0, **order, "load": load, "policy": policy}
            up, metrics = attempts(seeds, settings)
            pushed = attempts(seeds, settings | {"push": 0.15})[0] if name in COMMANDS else ""
            cells = [name, f"{1e3 * load:g}", str(up), str(pushed)]
            if up:
                cells += [_span(metrics[each]) for each in ("vx", "vy", "yaw_rate")]
                cells.append(f"{1e3 * min(metrics['foot_clearance']):.0f}")
                cells.append(f"{np.degrees(max(metrics['head_error'])):.1f}")
            print("|", " | ".join(cells), "|", flush=True)


def _span(values: list[float]) -> str:
    return f"{min(values):.3f} to {max(values):.3f}"


if __name__ == "__main__":
    report(int(sys.argv[1]) if sys.argv[1:] else 20, *sys.argv[2:])
