"""Calling a CasADi function on arrays that stay in place, which is many times quicker."""

import casadi
import numpy as np

from recordings.run import Array


class InPlace:
    """Fill `inputs`, call it, and read `outputs`. A matrix appears transposed: a column a row."""

    def __init__(self, function: casadi.Function) -> None:
        self.function = function
        self._buffer, self._evaluate = function.buffer()
        self.inputs = [_array(function.size_in(index)) for index in range(function.n_in())]
        self.outputs = [_array(function.size_out(index)) for index in range(function.n_out())]
        for index, array in enumerate(self.inputs):
            self._buffer.set_arg(index, array.data)
        for index, array in enumerate(self.outputs):
            self._buffer.set_res(index, array.data)

    def __call__(self, *values: Array | float) -> list[Array]:
        """`values` replace the first inputs. The next call overwrites what this one returns."""
        for array, value in zip(self.inputs, values, strict=False):
            array[...] = value
        self._evaluate()
        return self.outputs


def _array(size: tuple[int, int]) -> Array:
    rows, columns = size
    return np.zeros(rows * columns if 1 in size else (columns, rows))
