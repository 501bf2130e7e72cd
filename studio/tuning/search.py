"""Carrying out a plan: search on some trials, and report on others."""

import math
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from recordings.errors import Fault, StorageFault
from recordings.score import Score
from studio.contracts.controller import Progress
from studio.contracts.rules import Standing
from studio.contracts.spec import TrialSpec
from studio.runtime.trial import run_attempts
from studio.tuning.methods import METHODS
from studio.tuning.plan import Plan


@dataclass(frozen=True)
class Draw:
    """One set of values, with a score for each trial of the search."""

    values: Mapping[str, float]
    scores: Sequence[Score]
    fault: str = ""

    @property
    def merit(self) -> float:
        """A trial that ended in a fault says nothing of the rest, so such a draw cannot win."""
        average = standing(self.scores).average
        return -math.inf if self.fault or average is None else average


@dataclass(frozen=True)
class Outcome:
    """`draws[0]` has the settings that the search began with, so the winner is never worse."""

    plan: Plan
    draws: Sequence[Draw]
    winner: Draw
    held_out_before: Sequence[Score]
    held_out_after: Sequence[Score]


def tune(plan: Plan, progress: Progress) -> Outcome:
    """`plan` has been checked. The winner is chosen before any held-out trial is run."""
    searched, held_out = (len(cases) * plan.attempts for cases in (plan.search, plan.held_out))
    total, done = (plan.draws + 1) * searched + 2 * held_out, 0

    def attempt(values: Mapping[str, float], activity: str, held_out: bool = False) -> Draw:
        nonlocal done

        def still_working(*_: object) -> None:
            progress(done / total, activity)

        scores, faults = [], []
        for spec in plan.trials(values, held_out):
            still_working()
            score, fault = score_trial(spec, still_working)
            scores.append(score)
            faults.append(fault)
            done += 1
        return Draw(values, scores, max(faults))

    method = METHODS[plan.method](plan.start, np.random.default_rng([plan.spec.seed, 2]))
    draws = [attempt(plan.present, "Trying the present settings")]
    while (left := plan.draws + 1 - len(draws)) > 0:
        generation = method.ask()
        for shares in generation[:left]:
            best = max(draw.merit for draw in draws)
            activity = f"Draw {len(draws)} of {plan.draws}; the best so far is {best:.3f}"
            draws.append(attempt(plan.values_at(shares), activity))
        if len(generation) <= left:
            method.tell(generation, [draw.merit for draw in draws[-len(generation) :]])

    winner = max(draws, key=lambda draw: draw.merit)
    if winner.merit == -math.inf:
        cause = winner.fault or f"{winner.scores[0].note} Choose other rules.".strip()
        raise Fault(f"No draw got a score. {cause}")
    before = attempt(plan.present, "Held-out trials of the present settings", True)
    after = before if winner is draws[0] else attempt(winner.values, "Held-out trials", True)
    return Outcome(plan, draws, winner, before.scores, after.scores)


def score_trial(spec: TrialSpec, progress: Progress) -> tuple[Score, str]:
    """The score, and the fault if it ended in one. It is the same trial as any, but is not kept."""
    with tempfile.TemporaryDirectory(prefix="teleop-studio-") as folder:
        try:
            (result,) = run_attempts(spec, 1, Path(folder), progress=progress)
        except StorageFault:
            raise
        except Fault as error:  # Settings that a planner cannot cope with must not sink the search.
            return Score(spec.rules or "", False, None), str(error)
    return result.score, "" if result.outcome == "completed" else result.message or result.outcome


def standing(scores: Sequence[Score]) -> Standing:
    return Standing.from_scores("", "simulation", scores)
