"""The generator that a scene's reset draws from."""

import numpy as np


def scene_random(seed: int) -> np.random.Generator:
    return np.random.default_rng([seed, 0])
