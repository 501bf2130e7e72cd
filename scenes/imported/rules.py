"""Scoring how still a robot keeps."""

import numpy as np

from recordings.run import Run
from recordings.score import Score, Term
from studio.contracts.rules import Rules

_ALLOWED_DRIFT = 0.02  # Radians; a slide's metres count the same.


class HoldStill(Rules):
    name = "hold"

    def score(self, run: Run) -> Score:
        if run.rows < 2:
            return Score(self.name, False, 0.0, note="The run is too short to measure.")
        position = run["state/position"]
        drift = float(np.abs(position - position[0]).max())
        speed = float(np.abs(run["state/velocity"]).max()) if "state/velocity" in run else None
        meant_to_hold = run.info.mode == "trial" and run.info.controller == "hold"
        cost = drift / (drift + _ALLOWED_DRIFT) if meant_to_hold else None
        terms = (
            Term("drift", "Largest move", "rad", drift, cost),
            Term("top_speed", "Top speed", "rad/s", speed),
        )
        if cost is None:
            return Score(self.name, None, None, terms, "Only a trial of Hold is judged.")
        return Score(self.name, drift <= _ALLOWED_DRIFT, 1 - cost, terms)
