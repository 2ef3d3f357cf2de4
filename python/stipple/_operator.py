"""What SciPy's and CuPy's solvers ask of an operator."""

from ._arrays import Array, DType


class Operator:
    """A linear map. `aslinearoperator` takes it, and so does whatever calls that."""

    # These make an array on the left leave the operation to us.
    __array_ufunc__ = None
    __array_priority__ = 1000

    ndim = 2
    shape: tuple[int, int]
    dtype: DType

    def _apply(self, x: Array, adjoint: bool) -> Array:
        raise NotImplementedError

    def matvec(self, x: Array) -> Array:
        """The map of a vector, or of each column of a matrix."""
        return self._apply(x, False)

    def rmatvec(self, x: Array) -> Array:
        """Likewise for the conjugate transpose."""
        return self._apply(x, True)

    matmat = matvec
    rmatmat = rmatvec

    def __matmul__(self, x: Array) -> Array:
        return self._apply(x, False)
