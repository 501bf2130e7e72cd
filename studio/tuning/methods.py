"""Ways to choose the next settings to try. Each works in the unit cube, a generation at a time."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from recordings.run import Array


class Method(ABC):
    """`start` is where the present settings lie."""

    def __init__(self, start: Array, random: np.random.Generator) -> None:
        self.start, self.random = start, random

    @abstractmethod
    def ask(self) -> Array:
        """(candidates, dimensions). They may be tried in any order, or all at once."""

    def tell(self, candidates: Array, scores: Sequence[float]) -> None:  # noqa: B027 - optional
        """Learn from a whole generation. Higher is better."""


class RandomSearch(Method):
    """Uniform draws, each independent of the rest."""

    def ask(self) -> Array:
        return self.random.random((1, len(self.start)))


METHODS: dict[str, type[Method]] = {"random": RandomSearch}
