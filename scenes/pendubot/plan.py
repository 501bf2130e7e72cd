"""A swing-up plan, and where plans are kept: the shipped one, and the user's cache."""

import contextlib
import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from recordings.errors import StorageFault
from recordings.files import write_text
from recordings.run import Array
from scenes.pendubot.plant import Plant
from studio.contracts.controller import Progress
from studio.home import cache_folder

SHIPPED = Path(__file__).with_name("plan.json")
_METHOD_VERSION = 1  # Raise it when the planner changes, to retire cached plans.


@dataclass(frozen=True)
class Problem:
    plant: Plant
    shoulder_limit: float
    elbow_limit: float

    @property
    def key(self) -> str:
        text = json.dumps([_METHOD_VERSION, asdict(self)], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:16]


DEFAULT = Problem(Plant(), 6.0, 0.5)


@dataclass(frozen=True)
class Plan:
    """Knots of time (K,), state (K, 4) and torque (K, 2), ending at rest on top."""

    time: Array
    state: Array
    torque: Array
    score: float
    """What it would score under realai-v1 if followed perfectly."""

    def sample(self, time: Array) -> tuple[Array, Array]:
        """States and torques at any times, held at both ends."""
        state, torque = (
            np.column_stack([np.interp(time, self.time, column) for column in knots.T])
            for knots in (self.state, self.torque)
        )
        return state, torque

    def save(self, path: Path, problem: Problem) -> None:
        knots = np.column_stack([self.time, self.state, self.torque]).round(7).tolist()
        rows = ",\n".join(json.dumps(knot) for knot in knots)
        head = f'"problem": "{problem.key}", "score": {self.score:.4f}'
        columns = '"columns": ["t", "q1", "q2", "v1", "v2", "u1", "u2"]'
        write_text(path, f'{{{head}, {columns}, "knots": [\n{rows}\n]}}\n')

    @classmethod
    def load(cls, path: Path, problem: Problem) -> "Plan | None":
        """None unless the file holds a plan for exactly this problem."""
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError, IndexError):
            stored = json.loads(path.read_bytes())
            knots = np.array(stored["knots"], float)
            if stored["problem"] == problem.key and knots.shape[1] == 7:
                return cls(knots[:, 0], knots[:, 1:5], knots[:, 5:], stored["score"])
        return None


def find_plan(problem: Problem, progress: Progress) -> Plan:
    cached = cache_folder() / f"pendubot-plan-{problem.key}.json"
    if plan := Plan.load(SHIPPED, problem) or Plan.load(cached, problem):
        return plan
    from scenes.pendubot.planner import optimise  # Only this needs CasADi.

    plan = optimise(problem, progress, near=Plan.load(SHIPPED, DEFAULT))
    with contextlib.suppress(StorageFault):
        plan.save(cached, problem)
    return Plan.load(cached, problem) or plan  # As rounded, so that the next run is the same.
