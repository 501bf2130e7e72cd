"""One rigid body's inertia in three forms: θ, the pseudo-inertia, and log-Cholesky η.

θ is (m, hx, hy, hz, Ixx, Ixy, Iyy, Ixz, Iyz, Izz), with h = m·c and the inertia taken about the
origin of the body's frame. η is (α, d1, d2, d3, s12, s23, s13, t1, t2, t3).
"""

import math

import numpy as np

from recordings.run import Array

NAMES = ("m", "hx", "hy", "hz", "Ixx", "Ixy", "Iyy", "Ixz", "Iyz", "Izz")
UNITS = ("kg", *["kg·m"] * 3, *["kg·m²"] * 6)

_TENSOR = np.array([[4, 5, 7], [5, 6, 8], [7, 8, 9]])
_TRIANGLE = (0, 0, 1, 0, 1, 2), (0, 1, 1, 2, 2, 2)
# Where η[1:] goes in the upper triangular factor.
_ROWS, _COLUMNS = np.array([0, 1, 2, 0, 1, 0, 0, 1, 2]), np.array([0, 1, 2, 1, 2, 2, 3, 3, 3])


def tensor(theta: Array) -> Array:
    """The 3×3 inertia about the frame's origin."""
    return np.asarray(theta[_TENSOR])


def from_centre(mass: float, centre: Array, central: Array) -> Array:
    """θ from a mass, its centre, and the 3×3 inertia about that centre."""
    about_origin = central + mass * (centre @ centre * np.eye(3) - np.outer(centre, centre))
    return np.array([mass, *(mass * centre), *about_origin[_TRIANGLE]])


def to_centre(theta: Array) -> tuple[float, Array, Array]:
    mass, centre = float(theta[0]), theta[1:4] / theta[0]
    return mass, centre, tensor(theta - from_centre(mass, centre, np.zeros((3, 3))))


def sphere(mass: float = 1.0, radius: float = 0.05) -> Array:
    """A solid ball at the origin. The default stands for a body of which nothing is known."""
    return from_centre(mass, np.zeros(3), 0.4 * mass * radius**2 * np.eye(3))


def pseudo_inertia(theta: Array) -> Array:
    """The 4×4 matrix of the mass's moments, which is positive definite for every real body."""
    matrix, inertia = np.empty((4, 4)), tensor(theta)
    matrix[:3, :3] = np.trace(inertia) / 2 * np.eye(3) - inertia
    matrix[:3, 3] = matrix[3, :3] = theta[1:4]
    matrix[3, 3] = theta[0]
    return matrix


PSEUDO_BASIS = np.array([pseudo_inertia(unit) for unit in np.eye(10)])
_FROM_PSEUDO = np.linalg.pinv(PSEUDO_BASIS.reshape(10, 16)).round(12)


def from_pseudo_inertia(matrix: Array) -> Array:
    return np.asarray(matrix.ravel() @ _FROM_PSEUDO)


def is_physical(theta: Array) -> bool:
    return bool(np.isfinite(theta).all() and np.linalg.eigvalsh(pseudo_inertia(theta))[0] > 0)


def from_log_cholesky(eta: Array) -> Array:
    factor = _factor(eta)
    return from_pseudo_inertia(factor @ factor.T)


def to_log_cholesky(theta: Array) -> Array:
    """Raises `LinAlgError` unless θ is physical."""
    # The factor is upper triangular: that of the matrix with its order reversed, reversed again.
    factor = np.linalg.cholesky(pseudo_inertia(theta)[::-1, ::-1])[::-1, ::-1]
    entries = factor[_ROWS, _COLUMNS] / factor[3, 3]
    return np.array([math.log(factor[3, 3]), *np.log(entries[:3]), *entries[3:]])


def log_cholesky_jacobian(eta: Array) -> Array:
    """∂θ/∂η, (10, 10)."""
    factor = _factor(eta)
    slopes = np.zeros((10, 4, 4))
    slopes[0] = factor
    slopes[range(1, 10), _ROWS, _COLUMNS] = *factor.diagonal()[:3], *[factor[3, 3]] * 6
    return np.asarray(2 * (slopes @ factor.T).reshape(10, 16) @ _FROM_PSEUDO).T


def euclidean_distance(first: Array, second: Array) -> float:
    """‖θ₁ − θ₀‖. It mixes units, so that mass outweighs the rest."""
    return float(np.linalg.norm(first - second))


def log_cholesky_distance(first: Array, second: Array) -> float:
    """‖η₁ − η₀‖; NaN unless both bodies are physical."""
    try:
        return float(np.linalg.norm(to_log_cholesky(first) - to_log_cholesky(second)))
    except np.linalg.LinAlgError:
        return math.nan


def principal_axes(central: Array) -> tuple[Array, Array]:
    """The principal moments, and a proper rotation whose columns are their axes."""
    moments, axes = np.linalg.eigh(central)
    axes[:, 2] *= np.sign(np.linalg.det(axes))
    return moments, axes


def ellipsoid(theta: Array) -> tuple[Array, Array, Array]:
    """Centre, radii and rotation of the uniform solid ellipsoid that has this inertia."""
    mass, centre, central = to_centre(theta)
    moments, axes = principal_axes(central)
    return centre, np.sqrt(5 * np.maximum(moments.sum() / 2 - moments, 0) / mass), axes


def _factor(eta: Array) -> Array:
    factor = np.eye(4)
    factor[_ROWS, _COLUMNS] = *np.exp(eta[1:4]), *eta[4:]
    return np.asarray(np.exp(eta[0]) * factor)
