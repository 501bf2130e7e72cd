"""Working with sampled signals, which have one row a moment."""

import numpy as np
from numpy.typing import NDArray

from recordings.run import Array


def rms(values: Array) -> float:
    """Of all the entries together."""
    return float(np.sqrt(np.mean(values**2)))


def interpolate(at: Array, known_at: Array, rows: Array) -> Array:
    """Each column along straight lines, held at both ends. `known_at` must rise."""
    return np.column_stack([np.interp(at, known_at, column) for column in rows.T])


def stretches(rows: NDArray[np.bool_]) -> list[slice]:
    """Each unbroken stretch of true rows."""
    edges = np.flatnonzero(np.diff(rows, prepend=False, append=False))
    return [slice(int(start), int(stop)) for start, stop in edges.reshape(-1, 2)]
