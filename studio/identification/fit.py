"""One regressor's equations, weighted and solved in one form."""

import time
from dataclasses import dataclass

import numpy as np

from recordings.run import Array
from studio.identification.equations import Equations
from studio.identification.problem import Problem, solve_free
from studio.identification.solvers import solve
from studio.identification.uncertainty import Uncertainty, assess
from studio.identification.unknowns import Unknowns
from studio.series import rms

_QUIETEST = 1e-5  # No row is trusted beyond this share of the forces, even without noise.


@dataclass(frozen=True)
class Fit:
    """`solved_by` is `lmi` where log-Cholesky met the boundary."""

    values: Array
    solved_by: str
    physical: bool
    seconds: float


class Weighted:
    """Each joint's rows are divided by its own residual, so that a quiet wrist counts for more."""

    def __init__(self, equations: Equations, unknowns: Unknowns, strength: float) -> None:
        self._equations, self._unknowns = equations, unknowns
        self._scale = np.ones(equations.target.shape[1])
        floor = _QUIETEST * rms(equations.target) or _QUIETEST
        bodies = len(unknowns.bodies)
        rough = Problem.reduced(*self._rows(), unknowns.prior, bodies, floor**2)
        residual = equations.residual(solve_free(rough)[0])
        self._scale = np.maximum(np.sqrt(np.mean(residual**2, axis=0)), floor)
        self.problem = Problem.reduced(*self._rows(), unknowns.prior, bodies, strength)

    def fit(self, form: str) -> Fit:
        started = time.perf_counter()
        values, solved_by = solve(self.problem, form)
        seconds = time.perf_counter() - started
        return Fit(values, solved_by, self.problem.is_physical(values), seconds)

    def uncertainty(self, fit: Fit) -> Uncertainty:
        values = fit.values
        noise = (self._equations.noise / self._scale[:, None]).reshape(-1, len(values) + 1)
        sizes = np.full(len(values), np.inf)
        for block in self.problem.blocks:
            theta = np.maximum(np.abs(values[block]), np.abs(self._unknowns.prior[block]))
            mass, moment = theta[0], theta[[4, 6, 9]].max()
            sizes[block] = mass, *[np.sqrt(mass * moment)] * 3, *[moment] * 6
        refit = None if fit.solved_by == "free" else self._refit
        return assess(*self._rows(), noise, values, sizes, refit)

    def _refit(self, rows: Array, target: Array) -> Array:
        """By the LMI for both physical forms: they cover one set, and it is the quicker."""
        problem = self.problem
        other = Problem.reduced(rows, target, problem.prior, problem.bodies, problem.strength)
        return solve(other, "lmi")[0]

    def _rows(self) -> tuple[Array, Array]:
        rows = self._equations.regressor / self._scale[:, None]
        return rows.reshape(-1, rows.shape[2]), (self._equations.target / self._scale).ravel()
