"""What the motion tells of each unknown, and how exactly."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.special
from numpy.typing import NDArray

from recordings.errors import BadInput
from recordings.run import Array
from studio.identification.problem import fold

IDENTIFIED, COMBINED, WEAK, UNEXCITED = "identified", "combined", "weak", "unexcited"
EXPLANATIONS = {
    IDENTIFIED: "identified",
    COMBINED: "only in a combination",
    WEAK: "not determined",
    UNEXCITED: "not excited",
}

_BLOCKS = 20
_NOTHING = 1e-9  # A column this much shorter than the longest is rounding error.
_DEPENDENT = 1e-6
_FINEST = 5e-5  # Of an unknown's size. Sampling errs by about this much even without noise.
_GROSS = 3.0  # Intervals.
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
    triangle = fold(rows[:, excited] / lengths[excited])
    chosen = _independent(triangle)
    shares = np.zeros((len(chosen), len(lengths)))
    shares[:, excited] = np.linalg.lstsq(triangle[:, chosen], triangle)[0]
    shares[np.abs(shares) < 1e3 * _DEPENDENT] = 0
    return excited[chosen].tolist(), shares * lengths / lengths[excited[chosen], None]


def assess(
    rows: Array,
    target: Array,
    noise: Array,
    values: Array,
    sizes: Array,
    refit: Callable[[Array, Array], Array] | None,
) -> Uncertainty:
    """Judge the estimate `values` from weighted rows in order of time.

    Args:
        sizes: For each unknown, the interval beyond which nothing has been learned.
        refit: Solves other rows as `values` were solved, if that was under constraints.
    """
    base, shares = base_parameters(rows)
    # In these coordinates the columns are orthonormal, which keeps the jackknife well scaled.
    back = np.asarray(np.linalg.inv(fold(rows[:, base])), float)
    columns, noise_columns = rows[:, base] @ back, noise[:, base] @ back
    plain, whole = columns.T @ target, (1 + 1e-12) * np.eye(len(base))
    residual = target - columns @ plain
    blocks = np.array_split(np.arange(len(rows)), min(_BLOCKS, len(rows)))
    widths = _jackknife(
        [
            back @ np.linalg.solve(whole - part.T @ part, part.T @ residual[block])
            for block in blocks
            for part in [columns[block]]
        ]
    )
    limits = np.array([np.abs(each[each != 0]) @ sizes[each != 0] for each in shares])
    finest = np.where(np.isfinite(limits), _FINEST * limits, 0)
    widths = np.maximum(widths, finest)
    # Noise that is in both regressor and residual shifts the estimate, however long the run.
    shift = back @ (noise_columns.T @ (noise[:, -1] - noise_columns @ plain))
    overruled = np.abs(shares @ values - back @ plain) > 3 * widths + 1e-6 * np.abs(back @ plain)
    spoiled = _spoiled(noise_columns, back) | (np.abs(shift) > widths) | overruled
    # A gross shift in one unknown drags the others along.
    spoiled |= np.any(np.abs(shift) > _GROSS * widths) or len(rows) < 2 * len(base)
    spoiled |= ~(widths < limits)
    if refit:
        joined = np.column_stack([rows, target])
        folded = [fold(joined[block]) for block in blocks]
        rests = (np.vstack(folded[:at] + folded[at + 1 :]) for at in range(len(folded)))
        constrained = _jackknife([shares @ refit(each[:, :-1], each[:, -1]) for each in rests])
        # What rests on a bound does not move at all, so some of the plain width stays.
        widths = np.max([constrained, widths / 2, finest], axis=0)

    status = [COMBINED if column.any() else UNEXCITED for column in shares.T]
    intervals, combinations = np.full(len(status), np.nan), []
    for index, weights, width, noisy in zip(base, shares, widths, spoiled, strict=True):
        parts = np.flatnonzero(weights).tolist()
        if noisy:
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


def _jackknife(estimates: list[Array]) -> Array:
    """Half-widths, from estimates that each leave out one stretch of time.

    Overlapping windows and filters make neighbouring rows share their noise, and the textbook
    formula would then claim far too much.
    """
    freedom = len(estimates) - 1
    deviation = np.sqrt(freedom * np.var(estimates, axis=0))
    return np.asarray(scipy.special.stdtrit(freedom, 0.975) * deviation)


def _spoiled(noise: Array, back: Array) -> NDArray[np.bool_]:
    """Which unknowns lie mostly along directions where noise passes for motion."""
    shares, directions = np.linalg.eigh(noise.T @ noise)
    variances = (back @ directions) ** 2
    return np.asarray(variances[:, shares > _NOISY].sum(axis=1) > variances.sum(axis=1) / 2)
