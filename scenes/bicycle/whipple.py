"""The linear benchmark of Meijaard, Papadopoulos, Ruina and Schwab, Proc. R. Soc. A 463 (2007).

M·q̈ + v·C1·q̇ + (g·K0 + v²·K2)·q = 0, with q = (lean, steer).
"""

import numpy as np
from numpy.typing import NDArray

WEAVE_SPEED = 4.29238253634111  # m/s. Between these two the bicycle balances itself.
CAPSIZE_SPEED = 6.02426201538837

_GRAVITY = 9.81
_M = np.array([[80.81722, 2.31941332208709], [2.31941332208709, 0.29784188199686]])
_C1 = np.array([[0.0, 33.86641391492494], [-0.85035641456978, 1.68540397397560]])
_K0 = np.array([[-80.95, -2.59951685249872], [-2.59951685249872, -0.80329488458618]])
_K2 = np.array([[0.0, 76.59734589573222], [0.0, 2.65431523794604]])


def eigenvalues(speed: float) -> NDArray[np.complex128]:
    forces = np.hstack([_GRAVITY * _K0 + speed**2 * _K2, speed * _C1])
    system = np.vstack([np.eye(2, 4, 2), -np.linalg.solve(_M, forces)])
    return np.linalg.eigvals(system).astype(complex)
