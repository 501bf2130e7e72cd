"""The three parametrisations: free, the pseudo-inertia's LMI, and log-Cholesky."""

import clarabel
import numpy as np
import scipy.sparse

from recordings.errors import Fault
from recordings.run import Array
from studio.identification import inertia
from studio.identification.problem import Problem, gauss_newton, solve_free

MARGIN = 1e-6
"""The pseudo-inertia stays above this share of the prior's, so that it is strictly positive."""

_MOST_STEPS = 60
_LOWER = np.tril_indices(4)
_PACKING = np.where(_LOWER[0] == _LOWER[1], 1.0, np.sqrt(2))  # Clarabel's form of a triangle.


def solve(problem: Problem, form: str) -> tuple[Array, str]:
    """θ, and the form that gave it: log-Cholesky leaves the boundary of its set to the LMI."""
    if form == "free":
        return solve_free(problem)[0], form
    if form == "log-cholesky" and (values := solve_log_cholesky(problem)) is not None:
        return values, form
    return solve_lmi(problem), "lmi"


def solve_log_cholesky(problem: Problem) -> Array | None:
    """None where the optimum is on the boundary, which η can only approach."""
    if not problem.is_physical(problem.prior):
        return None
    free, _ = solve_free(problem)
    start = free if problem.is_physical(free) else _inside(problem, free, 0.05)
    anchor = problem.to_eta(problem.prior)
    eta, settled = gauss_newton(problem, problem.to_eta(start), anchor, _MOST_STEPS)
    values = problem.from_eta(eta)
    clear = np.array_equal(values, _inside(problem, values, MARGIN))
    return values if settled and clear else None


def solve_lmi(problem: Problem) -> Array:
    """The convex problem, with d Euclidean and the joints' terms not negative."""
    free, curvature = solve_free(problem)
    count, first_term = len(free), 10 * problem.bodies
    reach = float(np.linalg.norm(curvature @ (_inside(problem, free, MARGIN) - free)))
    maps, floors, cones = [], [], []
    for block in problem.blocks:
        shrink = np.linalg.inv(_shape(problem.prior[block]))
        entries = np.zeros((10, count))
        entries[:, block] = ((shrink @ inertia.PSEUDO_BASIS @ shrink.T)[:, *_LOWER] * _PACKING).T
        maps.append(entries)
        floors.append(MARGIN * np.eye(4)[_LOWER])
        cones.append(clarabel.PSDTriangleConeT(4))
    if first_term < count:
        maps.append(np.eye(count)[first_term:])
        floors.append(np.zeros(count - first_term))
        cones.append(clarabel.NonnegativeConeT(count - first_term))
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads = False, 1
    settings.tol_infeas_abs = settings.tol_infeas_rel = 1e-14  # There is always a solution.
    limits, inverse = np.vstack(maps), np.linalg.inv(curvature)
    # With θ = free + spread·x the cost is ‖x‖², whatever the units and the noise. The solver
    # needs x near 1, and its size is known only to be below `reach`.
    for power in (0.5, 1.0, 0.0, 0.75, 0.25):
        spread = inverse * max(reach, 1.0) ** power
        solution = clarabel.DefaultSolver(
            scipy.sparse.identity(count, format="csc"),
            np.zeros(count),
            scipy.sparse.csc_matrix(-limits @ spread),
            limits @ free - np.concatenate(floors),
            cones,
            settings,
        ).solve()
        if str(solution.status).endswith("Solved"):
            return _inside(problem, free + spread @ solution.x, MARGIN / 2)  # Against tolerances.
    raise Fault(
        f"The LMI solver gave up ({solution.status}). "
        "Fit fewer bodies, or raise the regularisation."
    )


def _shape(prior: Array) -> Array:
    """A root of the prior's pseudo-inertia. A flat or point-like prior is given some thickness."""
    sizes, axes = np.linalg.eigh(inertia.pseudo_inertia(prior))
    return np.asarray(axes * np.sqrt(np.maximum(sizes, 1e-6 * sizes[-1])))


def _inside(problem: Problem, values: Array, margin: float) -> Array:
    """`values`, with whatever is below `margin` times the prior raised to that."""
    inside = values.copy()
    inside[10 * problem.bodies :] = np.maximum(values[10 * problem.bodies :], 0)
    for block in problem.blocks:
        shape = _shape(problem.prior[block])
        shrink = np.linalg.inv(shape)
        sizes, axes = np.linalg.eigh(shrink @ inertia.pseudo_inertia(values[block]) @ shrink.T)
        if sizes[0] < margin:
            root = shape @ axes * np.sqrt(np.maximum(sizes, margin))
            inside[block] = inertia.from_pseudo_inertia(root @ root.T)
    return inside
