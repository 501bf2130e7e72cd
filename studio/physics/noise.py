"""Gaussian noise that is quick per tick and whose whole state is one integer."""

import numpy as np

_BLOCK = 256


class Noise:
    """`draw()` gives `width` standard normal numbers. Each `stream` of a seed is independent."""

    def __init__(self, seed: int, stream: int, width: int) -> None:
        self.drawn = 0
        self._key, self._width = (seed, stream), width
        self._block_number = -1
        self._block: list[list[float]] = []

    def draw(self) -> list[float]:
        number, offset = divmod(self.drawn, _BLOCK)
        if number != self._block_number:
            random = np.random.default_rng([*self._key, number])
            self._block = random.standard_normal((_BLOCK, self._width)).tolist()
            self._block_number = number
        self.drawn += 1
        return self._block[offset]
