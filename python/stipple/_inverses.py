"""Operators that undo a matrix: triangular solves and incomplete factors."""

import threading
from collections.abc import Callable
from typing import Any

from . import _core
from ._arrays import Array, DType, Place, located, promoted
from ._dense import Layout, check_rows, laid_out, layout_of
from ._exchange import is_sparse
from ._matrix import Matrix, matrix
from ._operator import Operator
from ._structure import TRANSPOSED_FORMATS, adopted


class Inverse(Operator):
    """Keeps a copy of a matrix's values, and sets up for each type and direction at first use."""

    def __init__(self, a: Any) -> None:
        if hasattr(a, "matvec") and not is_sparse(a):
            raise TypeError(f"{type(self).__name__} needs entries; `solve` also takes an operator")
        a = matrix(a)
        self._matrix = a._with(a._structure.framework.copy(a.values))
        self.shape = (a.shape[1], a.shape[0])
        self.dtype = a.dtype
        self._lock = threading.RLock()
        self._states: dict[tuple[DType, bool], Any] = {}
        self._state(a.dtype, False)

    def update_values(self, values: Array) -> None:
        """Takes new values, laid out as the matrix's. If they are refused, the old ones stay."""
        with self._lock:
            updated = self._matrix._with(self._matrix._own_copy(values))
            plain = updated._plain()
            if updated._transposed and updated._structure.format not in TRANSPOSED_FORMATS:
                # Turning it has dropped zeros, and these values may have others.
                state = self._set_up(updated, False)
            else:
                state = self._state(self.dtype, False)
                structure = plain._structure
                state.update(structure.place(), structure.framework.vector(plain.values))
            self._matrix, self._states = updated, {(self.dtype, False): state}

    def _set_up(self, a: Matrix, adjoint: bool) -> Any:
        raise NotImplementedError

    def _state(self, dtype: DType, adjoint: bool) -> Any:
        with self._lock:
            if (dtype, adjoint) not in self._states:
                self._states[dtype, adjoint] = self._set_up(self._matrix.astype(dtype), adjoint)
            return self._states[dtype, adjoint]


def _substituted(
    a: Matrix, b: Array, substitute: Callable[[Place, DType, Layout, Layout], None]
) -> Array:
    device = a._structure.device
    framework, b = located(b, "b", device)
    check_rows(b.shape if b.ndim <= 2 else (), a.shape, a.shape[0])
    dtype = promoted(a.dtype, framework.dtype(b))
    x = framework.result_for(b, b.shape, dtype)
    _kept, layout = laid_out(framework, b, dtype)
    with a._structure.beside(framework) as place:
        substitute(place, dtype, layout, layout_of(framework.address(x), b.shape))
    return x


class _Substitution(Inverse):
    def solve(self, b: Array) -> Array:
        """The same as `self @ b`, for a vector or for the columns of a matrix."""
        return self._apply(b, False)

    def _apply(self, x: Array, adjoint: bool) -> Array:
        def substitute(place: Place, dtype: DType, b: Layout, to: Layout) -> None:
            self._state(dtype, adjoint).apply(place, b, to)

        return _substituted(self._matrix, x, substitute)


class Triangle(_Substitution):
    """Solves with the lower or upper triangle of a square matrix. The other is ignored."""

    def __init__(self, a: Any, *, lower: bool = True, unit_diagonal: bool = False) -> None:
        self._part = (bool(lower), bool(unit_diagonal))
        super().__init__(a)

    def _set_up(self, a: Matrix, adjoint: bool) -> Any:
        a = a._plain()
        structure, (_, address) = a._structure, a._values.held()
        return _core.Triangle(
            structure.place(), a.dtype.char, structure.pattern, address, *self._part, adjoint
        )


def solve_triangular(a: Any, b: Array, *, lower: bool = True, unit_diagonal: bool = False) -> Array:
    """A `Matrix` keeps any analysis of its pattern. A `Triangle` is quicker for many calls."""
    whole = matrix(a)._plain()
    framework, b = located(b, "b", whole._structure.device)
    whole = whole.astype(promoted(whole.dtype, framework.dtype(b)))

    def substitute(place: Place, dtype: DType, b: Layout, to: Layout) -> None:
        structure, (_, address) = whole._structure, whole._values.held()
        part = (bool(lower), bool(unit_diagonal))
        if (plan := structure.triangle(dtype.char, address, *part)) is not None:
            plan.solve(place, address, b, to)
        else:
            _core.solve_once(place, dtype.char, structure.pattern, address, *part, b, to)

    return _substituted(whole, b, substitute)


class Factors(_Substitution):
    """Incomplete factors, which apply the inverse of L U.

    `kind` is 'ilu' (with the options `level` and `modified`), 'ilut' (`threshold`, `fill`), 'ic0'
    or 'iterative-ilu0' (`tolerance`, `max_sweeps`). Each also takes `shift`, `absolute_shift` and
    `boost=(tolerance, value)`.
    """

    def __init__(self, a: Any, kind: str = "ilu", **options: Any) -> None:
        self._kind = (kind, options)
        super().__init__(a)

    @property
    def L(self) -> Matrix:
        return self._triangle(True)

    @property
    def U(self) -> Matrix:
        return self._triangle(False)

    def _triangle(self, lower: bool) -> Matrix:
        structure = self._matrix._structure
        made = self._state(self.dtype, False).triangle(structure.place(), lower)
        return Matrix(adopted(made, self.dtype, structure.framework, structure.device))

    def _set_up(self, a: Matrix, adjoint: bool) -> Any:
        a = a._plain()
        structure, (_, address) = a._structure, a._values.held()
        return _core.Factors(
            structure.place(), a.dtype.char, structure.pattern, address, *self._kind, adjoint
        )
