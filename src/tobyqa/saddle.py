"""The one saddle-point solve that every rule set shares.

[K X; Xᵀ 0][λ; b] = [F; 0] is generalised least squares with covariance K and fixed effects X.
Whatever lies in the span of X, such as affine drift when time is a column, goes to b alone.
"""

import numpy as np

from tobyqa.arrays import Array
from tobyqa.lapack import lapack


class SaddleSystem:
    """The factored matrix [K X; Xᵀ 0]. Raises LinAlgError if it is singular or not finite."""

    def __init__(self, kernel: Array, effects: Array) -> None:
        self.size, columns = effects.shape
        m = self.size
        matrix = np.zeros((m + columns, m + columns), order="F")
        matrix[:m, :m] = kernel
        matrix[:m, m:] = effects
        matrix[m:, :m] = effects.T
        # Scaling to a unit diagonal and unit columns makes pivoting blind to the units of x and t.
        diagonal = kernel.diagonal()
        rows = 1.0 / np.sqrt(np.where(diagonal > 0, diagonal, 1.0))
        lengths = np.sqrt(rows**2 @ effects**2)
        if not lengths.all():
            raise np.linalg.LinAlgError("a fixed effect is zero at every point")
        self._scale = np.concatenate([rows, 1.0 / lengths])
        matrix *= self._scale
        matrix *= self._scale[:, None]
        self._factors, self._pivots, info = lapack().dgetrf(matrix, overwrite_a=True)
        if info != 0 or not np.isfinite(self._factors.diagonal()).all():
            raise np.linalg.LinAlgError("the saddle-point matrix is singular or not finite")

    def solve(self, values: Array) -> tuple[Array, Array]:
        """The multipliers λ and the fixed effects' coefficients b for observed values F."""
        right = np.zeros(len(self._scale))
        right[: self.size] = values
        solution = self._solve_scaled(right * self._scale) * self._scale
        return solution[: self.size], solution[self.size :]

    def solve_columns(self, right: Array) -> Array:
        """The solution for each column of `right`, whose rows are those of the whole matrix."""
        scale = self._scale[:, None]
        return self._solve_scaled(right * scale) * scale

    def inverse(self) -> Array:
        """[P Πᵀ; Π −C], where λ = PF, b = ΠF, and C is the covariance of b."""
        work = 64 * len(self._scale)  # enough room for LAPACK's blocked algorithm
        inverse: Array = lapack().dgetri(self._factors, self._pivots, lwork=work)[0]
        return inverse * self._scale * self._scale[:, None]

    def _solve_scaled(self, right: Array) -> Array:
        solution: Array = lapack().dgetrs(self._factors, self._pivots, right)[0]
        return solution
