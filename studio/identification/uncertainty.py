"""What the motion tells of each unknown, and how exactly."""

from dataclasses import dataclass

import numpy as np
import scipy.special

from recordings.errors import BadInput
from recordings.run import Array

IDENTIFIED, COMBINED, WEAK, UNEXCITED = "identified", "combined", "weak", "unexcited"
EXPLANATIONS = {
    IDENTIFIED: "identified",
    COMBINED: "only in a combination",
    WEAK: "lost in the noise",
    UNEXCITED: "not excited",
}

_BLOCKS = 20
_NOTHING = 1e-9  # A column this much shorter than the longest is rounding error.
_DEPENDENT = 1e-6
_NOISY = 0.2  # The share of a direction's excitation which, if it is noise, spoils it.


@dataclass(frozen=True)
class Combination:
    """A sum that the data determine although its parts are unknown. The first weight is 1."""

    weights: dict[int, float]
    interval: float


@dataclass(frozen=True)
class Uncertainty:
    """Attributes:
    intervals: Half the width of each 95% interval; NaN unless the status is `IDENTIFIED`.
    gram: YᵀY of the weighted rows.
    """

    status: list[str]
    intervals: Array
    combinations: list[Combination]
    gram: Array


def base_parameters(rows: Array) -> tuple[list[int], Array]:
    """Some unknowns whose columns span all the others', and S with rows = rows[:, those]·S."""
    lengths = np.linalg.norm(rows, axis=0)
    excited = np.flatnonzero(lengths > _NOTHING * lengths.max())
    if not len(excited):
        raise BadInput("This motion excites none of the unknowns. Choose others, or move more.")
    triangle = np.linalg.qr(rows[:, excited] / lengths[excited], mode="r")
    chosen = _independent(triangle)
    shares = np.zeros((len(chosen), len(lengths)))
    shares[:, excited] = np.linalg.lstsq(triangle[:, chosen], triangle)[0]
    shares[np.abs(shares) < 1e3 * _DEPENDENT] = 0
    return excited[chosen].tolist(), shares * lengths / lengths[excited[chosen], None]


def assess(rows: Array, target: Array, noise: Array, sizes: Array) -> Uncertainty:
    """For weighted rows in order of time. An interval beyond its unknown's size says nothing."""
    base, shares = base_parameters(rows)
    # In these coordinates the columns are orthonormal, which keeps the jackknife well scaled.
    back = np.linalg.inv(np.linalg.qr(rows[:, base], mode="r"))
    widths = _jackknife(rows[:, base] @ back, target, back)
    spoiled = _spoiled(noise[:, base] @ back, back)

    status = [COMBINED if column.any() else UNEXCITED for column in shares.T]
    intervals, combinations = np.full(len(status), np.nan), []
    for index, weights, width, noisy in zip(base, shares, widths, spoiled, strict=True):
        parts = np.flatnonzero(weights).tolist()
        if noisy or not width < np.abs(weights[parts]) @ sizes[parts]:
            status[index] = WEAK
        elif parts == [index]:
            status[index], intervals[index] = IDENTIFIED, width
        else:
            others = {part: float(weights[part]) for part in parts if part != index}
            combinations.append(Combination({index: 1.0} | others, float(width)))
    return Uncertainty(status, intervals, combinations, rows.T @ rows)


def _independent(columns: Array) -> list[int]:
    """The earliest columns that span them all, so that a child folds into its parent."""
    chosen, basis = [], np.empty((len(columns), 0))
    for index, column in enumerate(columns.T):
        for _ in range(2):  # Once is not enough to stay orthogonal.
            column = column - basis @ (basis.T @ column)
        if (left := np.linalg.norm(column)) > _DEPENDENT:
            chosen.append(index)
            basis = np.column_stack([basis, column / left])
    return chosen


def _jackknife(rows: Array, target: Array, back: Array) -> Array:
    """Refit without each stretch of time in turn.

    Overlapping windows and filters make neighbouring rows share their noise, and the textbook
    formula would then claim far too much.
    """
    residual = target - rows @ (rows.T @ target)
    blocks = np.array_split(np.arange(len(rows)), min(_BLOCKS, len(rows)))
    whole = (1 + 1e-12) * np.eye(rows.shape[1])
    shifts = [
        back @ np.linalg.solve(whole - rows[block].T @ rows[block], rows[block].T @ residual[block])
        for block in blocks
    ]
    freedom = len(blocks) - 1
    if len(rows) < 2 * rows.shape[1]:
        return np.full(len(back), np.inf)
    deviation = np.sqrt(freedom * np.var(shifts, axis=0))
    return np.asarray(scipy.special.stdtrit(freedom, 0.975) * deviation)


def _spoiled(noise: Array, back: Array) -> Array:
    """Which unknowns lie mostly along directions where noise passes for motion."""
    shares, directions = np.linalg.eigh(noise.T @ noise)
    variances = (back @ directions) ** 2
    return np.asarray(variances[:, shares > _NOISY].sum(axis=1) > variances.sum(axis=1) / 2)
