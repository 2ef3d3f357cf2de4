"""The sparse matrix."""

from collections.abc import Callable
from numbers import Number
from typing import Any

import numpy as np

from . import _core, _exchange
from ._arrays import (
    Array,
    as_values,
    check_cast,
    framework_of,
    home_on,
    located,
    moved,
    name_of,
    promoted,
)
from ._operator import Operator
from ._products import multiply
from ._structure import TRANSPOSED_FORMATS, Structure, Target, Values, adopted


class Matrix(Operator):
    """A sparse matrix, from `matrix`, `from_edges`, `read` or an `Assembler`."""

    def __init__(self, values: Values, transposed: bool = False, conjugated: bool = False) -> None:
        self._values = values
        self._structure = values.structure
        self._transposed = transposed
        self._conjugated = conjugated and values.dtype.kind == "c"
        rows, cols = values.structure.shape
        self.shape = (cols, rows) if transposed else (rows, cols)
        self.dtype = values.dtype

    @property
    def format(self) -> str:
        stored = self._structure.format
        return TRANSPOSED_FORMATS.get(stored, stored) if self._transposed else stored

    @property
    def device(self) -> str:
        """'cpu', or 'cuda:N'."""
        return name_of(self._structure.device)

    @property
    def nnz(self) -> int:
        """The length of `values`, in which zeros, repeats and padding count."""
        return self._structure.size

    @property
    def values(self) -> Array:
        """The stored values. It is a copy if the matrix is optimized or conjugated."""
        array, _ = self._values.held()
        if self._conjugated or self.is_optimized:
            return self._structure.framework.copy(array.conj() if self._conjugated else array)
        return array

    @property
    def is_optimized(self) -> bool:
        return self._values.packing is not None

    @property
    def T(self) -> "Matrix":
        """The transpose, which shares everything."""
        return Matrix(self._values, not self._transposed, self._conjugated)

    @property
    def H(self) -> "Matrix":
        """The conjugate transpose, likewise."""
        return self.T.conj()

    def conj(self) -> "Matrix":
        return Matrix(self._values, self._transposed, not self._conjugated)

    def optimize(self, *, transpose: bool = False, changing: bool = False) -> "Matrix":
        """A copy that is packed, losslessly, for the fastest products with vectors.

        Its transpose is packed at first use, or now if asked. With `changing`, values are not
        compressed, which makes `update_values` quicker.
        """
        array = self._structure.framework.copy(self._values.held()[0])
        values = Values(self._structure, array, "changing" if changing else "steady")
        values.multiplier(transpose or self._transposed)
        return Matrix(values, self._transposed, self._conjugated)

    def update_values(self, values: Array) -> None:
        """Copies new values, laid out as `values`. The array that it held before is not written."""
        self._values.replace(self._own_copy(values))

    def astype(self, dtype: Any) -> "Matrix":
        """The same pattern with values of another type, or this matrix if they have that type."""
        if dtype is self.dtype:
            return self
        array, _ = self._values.held()
        cast = as_values(array, dtype)
        return self if cast is array else self._with_stored(cast)

    def asformat(
        self,
        format: str,
        *,
        block: tuple[int, int] = (0, 0),
        slice_rows: int = 32,
        width: int | None = None,
        repeats: str = "keep",
    ) -> "Matrix":
        """A copy in any format. Block formats need `block`, unless the matrix has blocks."""
        a = self._plain()
        structure, (_, address) = a._structure, a._values.held()
        made = Target(format, structure.wide, repeats, block, slice_rows, width).reached(
            lambda to: _core.convert(
                structure.place(), a.dtype.char, structure.pattern, address, to
            )
        )
        return Matrix(adopted(made, a.dtype, structure.framework, structure.device))

    def to(self, device: Any) -> "Matrix":
        """The matrix on 'cpu', 'cuda' or 'cuda:N'; it is this one if it is there already."""
        framework, number = home_on(device, self._structure.framework)
        if number == self._structure.device:
            return self
        array = moved(self._values.held()[0], framework, number)
        values = Values(self._structure.moved(framework, number), array, self._values.packing)
        values.multiplier(False)
        return Matrix(values, self._transposed, self._conjugated)

    def toarray(self) -> Array:
        return self.asformat("dense").values.reshape(self.shape)

    def to_scipy(self, *, copy: bool = True) -> Any:
        """A sparse array of SciPy. Without `copy`, it shares what it can."""
        return _exchange.to_scipy(self, copy)

    def to_cupy(self, *, copy: bool = True) -> Any:
        """A sparse matrix of CuPy, likewise."""
        return _exchange.to_cupy(self, copy)

    def to_torch(self) -> Any:
        """A sparse tensor on the same device, with sorted indices and no repeats."""
        return _exchange.to_torch(self)

    def sum(self, axis: int | None = None) -> Array:
        if axis not in (None, 0, 1, -1, -2):
            raise np.exceptions.AxisError(axis, 2)
        a = self.T if axis in (0, -2) else self
        ones = self._structure.ones(a.shape[1], self.dtype)
        return a @ ones if axis is not None else (a @ ones).sum()

    def diagonal(self, offset: int = 0) -> Array:
        a = self._plain()
        structure, (rows, cols), (_, address) = a._structure, a.shape, a._values.held()
        length = max(0, min(rows + offset, cols) if offset < 0 else min(rows, cols - offset))
        result = structure.framework.empty(length, a.dtype, structure.device)
        to = structure.framework.vector(result)
        plan = structure.plan_for(a.dtype.char, address)
        plan.copy_diagonal(structure.place(), structure.pattern, address, offset, to)
        return result

    def trace(self, offset: int = 0) -> Array:
        return self.diagonal(offset).sum()

    def scale_rows(self, factors: Array) -> "Matrix":
        """A matrix whose row i is `factors[i]` times this one's."""
        structure = self._structure
        framework, factors = located(factors, "factors", structure.device)
        if tuple(factors.shape) != self.shape[:1]:
            raise ValueError(f"factors is {tuple(factors.shape)}, and {self.shape[0]} are needed")
        dtype = promoted(self.dtype, framework.dtype(factors))
        factors = moved(framework.plain(factors, dtype), structure.framework, structure.device)
        values = structure.framework.copy(self.values, dtype)
        vectors = structure.framework.vector
        _core.scale_lines(
            structure.place(), dtype.char, structure.pattern, vectors(values),
            not self._transposed, vectors(factors),
        )  # fmt: skip
        return self._with(values)

    def scale_columns(self, factors: Array) -> "Matrix":
        return self.T.scale_rows(factors).T

    def __matmul__(self, x: Any) -> Any:
        values = self._values
        y = values.current.multiply(values, self._transposed, self._conjugated, x, None, None)
        if y is not None:
            return y
        if _exchange.is_sparse(x):
            return self._combined("@", x)
        if isinstance(x, Operator):
            return NotImplemented
        if framework_of(x).wants_gradient(x):
            from . import torch

            return torch.multiply(self, None, x)
        return multiply(self, x)

    def __rmatmul__(self, x: Any) -> Any:
        if _exchange.is_sparse(x):
            return _as_matrix(x) @ self
        x = x if hasattr(x, "swapaxes") else np.asarray(x)
        if x.ndim == 0 or x.shape[-1] != self.shape[0]:
            raise ValueError(
                f"shapes do not match: the array is {tuple(x.shape)}, "
                f"and the matrix is {self.shape[0]} x {self.shape[1]}"
            )
        return self.T @ x if x.ndim == 1 else (self.T @ x.swapaxes(-1, -2)).swapaxes(-1, -2)

    def __add__(self, other: Any) -> "Matrix":
        return self._combined("+", other) if _exchange.is_sparse(other) else NotImplemented

    __radd__ = __add__

    def __sub__(self, other: Any) -> "Matrix":
        return self._combined("-", other) if _exchange.is_sparse(other) else NotImplemented

    def __rsub__(self, other: Any) -> "Matrix":
        return _as_matrix(other) - self if _exchange.is_sparse(other) else NotImplemented

    def __mul__(self, other: Any) -> "Matrix":
        """By a number, or by a sparse matrix entry by entry."""
        if not isinstance(other, float | int) and _exchange.is_sparse(other):
            return self._combined("*", other)
        return self._by_number(other, lambda values, number: values * number)

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> "Matrix":
        return self._by_number(other, lambda values, number: values / number)

    def __neg__(self) -> "Matrix":
        return self._with(-self.values)

    def __repr__(self) -> str:
        state = ", optimized" if self.is_optimized else ""
        return (
            f"<stipple.Matrix {self.shape[0]} x {self.shape[1]} of {self.dtype}, "
            f"{self.nnz} values in {self.format}{state}, on {self.device}>"
        )

    def _repr_svg_(self) -> str:
        a = self._plain()
        structure, (_, address) = a._structure, a._values.held()
        caption = f"{self.format} of {self.dtype}, on {self.device}"
        return _core.draw(structure.place(), a.dtype.char, structure.pattern, address, caption)

    def __reduce__(self) -> tuple[Any, ...]:
        stored = (self._structure.header, self._structure.arrays, self._values.held()[0])
        return _restored, (*stored, self._values.packing, self._transposed, self._conjugated)

    def _apply(self, x: Array, adjoint: bool) -> Array:
        return (self.H if adjoint else self) @ x

    def _own_copy(self, values: Array) -> Array:
        """New values, as they are to be stored."""
        structure = self._structure
        framework, values = located(values, "values", structure.device)
        if tuple(values.shape) != (structure.size,):
            raise ValueError(f"values is {tuple(values.shape)}, and {structure.size} are needed")
        check_cast(framework.dtype(values), self.dtype, "values")
        copy = framework.copy(values.conj() if self._conjugated else values, self.dtype)
        return moved(copy, structure.framework, structure.device)

    def _with(self, values: Array) -> "Matrix":
        """The same pattern with plain values, laid out as `values`."""
        return Matrix(Values(self._structure, values), self._transposed)

    def _with_stored(self, array: Array) -> "Matrix":
        return Matrix(Values(self._structure, array), self._transposed, self._conjugated)

    def _plain(self) -> "Matrix":
        """The same matrix, stored as it is meant: neither transposed nor conjugated."""
        a = self._with(self.values) if self._conjugated else self
        if not a._transposed:
            return a
        if a._structure.format not in TRANSPOSED_FORMATS:
            a = a.T.asformat("csr").T
        return Matrix(Values(a._structure.transposed, a._values.held()[0]))

    def _by_number(self, number: Any, operate: Callable[[Array, Any], Array]) -> "Matrix":
        if type(number) in (int, float):
            return self._with(operate(self.values, number))
        if not isinstance(number, Number) and getattr(number, "shape", None) != ():
            return NotImplemented  # type: ignore[no-any-return]
        if hasattr(number, "dtype"):
            framework, array = located(number, "the factor")
            dtype, number = promoted(self.dtype, framework.dtype(array)), array.item()
        else:
            dtype = np.result_type(self.dtype, number)
        return self._with(operate(self._structure.framework.plain(self.values, dtype), number))

    def _combined(self, operation: str, other: Any) -> "Matrix":
        other = _as_matrix(other)
        structure = self._structure
        if other._structure.device != structure.device:
            raise ValueError(f"operands are on different devices: {self.device} and {other.device}")
        dtype = promoted(self.dtype, other.dtype)
        terms = [(a, a._values.held()) for a in (self.astype(dtype), other.astype(dtype))]
        left, right = (
            (a._structure.pattern, address, a._transposed, a._conjugated)
            for a, (_, address) in terms
        )
        made = Target(wide=structure.wide).reached(
            lambda to: _core.combine(structure.place(), dtype.char, operation, left, right, to.wide)
        )
        return Matrix(adopted(made, dtype, structure.framework, structure.device))


def matrix(
    a: Any,
    *,
    shape: tuple[int, int] | None = None,
    format: str | None = None,
    dtype: Any = None,
) -> Matrix:
    """A validated matrix over the arrays of `a`, which it keeps alive.

    `a` is a sparse matrix of SciPy, CuPy or PyTorch, a dense array, `(values, (rows, columns))`, or
    `(values, indices, offsets)` in the `format` 'csr' or 'csc'. The tuples need a `shape`. Arrays
    are shared where their layout allows: values may then change, and the pattern must not.
    """
    if isinstance(a, Matrix):
        result = a if dtype is None else a.astype(dtype)
    else:
        result = _validated(_exchange.described(a, shape, format, dtype))
    if shape is not None and tuple(shape) != result.shape:
        raise ValueError(f"shape is {tuple(shape)}, and the matrix is {result.shape}")
    wanted = format or ("csr" if result.format == "dense" and result is not a else result.format)
    return result if wanted == result.format else result.asformat(wanted)


def _as_matrix(a: Any) -> Matrix:
    return a if isinstance(a, Matrix) else matrix(a)


def _validated(values: Values) -> Matrix:
    values.structure.plan_for(values.dtype.char, values.held()[1])
    return Matrix(values)


def _restored(
    header: dict[str, Any],
    arrays: dict[str, Array],
    array: Array,
    packing: str | None,
    transposed: bool,
    conjugated: bool,
) -> Matrix:
    framework = framework_of(array)
    structure = Structure(header, arrays, array.shape[0], framework, framework.device(array))
    values = Values(structure, array, packing)
    values.multiplier(False)
    return Matrix(values, transposed, conjugated)
