"""Scoring: a pure function of a run, the same for simulation, hardware and imported logs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from recordings.run import Run
from recordings.score import Score


@dataclass(frozen=True)
class Standing:
    """A row of a leaderboard. `metrics` are those of the best attempt."""

    name: str
    source: str
    """`simulation` or `hardware`."""
    successes: int
    attempts: int
    best: float | None
    average: float | None
    metrics: Mapping[str, float | None] = field(default_factory=dict)

    @classmethod
    def from_scores(cls, name: str, source: str, scores: Sequence[Score]) -> "Standing":
        """The average covers every attempt; one without a total counts as zero."""
        successes = sum(bool(score.success) for score in scores)
        if all(score.total is None for score in scores):
            return cls(name, source, successes, len(scores), None, None, scores[0].metrics)
        totals = [score.total or 0.0 for score in scores]
        best = totals.index(max(totals))
        average = sum(totals) / len(totals)
        return cls(
            name, source, successes, len(scores), totals[best], average, scores[best].metrics
        )


class Rules(ABC):
    """One way to score a scene's runs.

    Attributes:
        references: Published results under these rules, shown beside the user's.
    """

    name: str
    references: tuple[Standing, ...] = ()

    @abstractmethod
    def score(self, run: Run) -> Score:
        """Score any run, even an empty one. A term whose signal is missing has the value None."""
