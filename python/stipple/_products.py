"""Products with a dense result."""

from math import prod
from typing import TYPE_CHECKING

import numpy as np

from ._arrays import FRAMEWORKS, Array, DType, Framework, check_cast, located, promoted
from ._dense import as_it_lies, check_rows, laid_out

if TYPE_CHECKING:
    from ._matrix import Matrix

# The types of a matrix and of a dense operand that need no copy of the matrix's values.
MIXED_TYPES = {("f", "d"), ("f", "F"), ("d", "D")}


def _overlap(x: Array, at: int, y: Array, other: int) -> bool:
    """For plain arrays, each with its address."""
    return bool(at < other + y.nbytes and other < at + x.nbytes)


def quick_product(a: "Matrix", x: Array, y: Array, alpha: complex, beta: complex) -> Array:
    """For plain vectors of the matrix's type, and otherwise None.

    A small product takes less time than the general way's checks.
    """
    framework = FRAMEWORKS.get(type(x))
    (rows, cols), dtype, device = a.shape, a.dtype, a._structure.device
    if framework is None or not framework.is_vector(x, cols, dtype, device):
        return None
    place = framework.place(device)
    if framework is not a._structure.framework and place != a._structure.place():
        return None
    values, address = a._values.held()
    first = framework.address(x)
    if y is None:
        y = framework.empty_like(x, rows)
        to = framework.address(y)
    elif (
        type(y) is not type(x)
        or not framework.is_vector(y, rows, dtype, device)
        or not framework.is_writable(y)
    ):
        return None
    else:
        to = framework.address(y)
        if _overlap(y, to, x, first) or _overlap(y, to, values, address):
            return None
        framework.mark_written(y)
    a._values.multiplier(a._transposed).multiply_vector(
        place, dtype.char, address, a._transposed, a._conjugated, first, to,
        alpha, beta,
    )  # fmt: skip
    return y


def multiply(
    a: "Matrix", x: Array, *, out: Array = None, alpha: complex = 1, beta: complex = 0
) -> Array:
    """`alpha * a @ x + beta * out`, in `out` if that is given.

    `x` is a vector, a matrix or a batch of matrices. With contiguous arrays of one type, and `out`,
    nothing is allocated. `out` is not read if `beta` is zero.
    """
    if not hasattr(a, "_structure"):
        raise TypeError(f"a must come from stipple.matrix, and is a {type(a).__name__}")
    alpha, beta = complex(alpha), complex(beta)
    if out is None and beta != 0:
        raise ValueError("beta scales out, and there is none")
    is_real = alpha.imag == 0 and beta.imag == 0
    if (is_real or a.dtype.kind == "c") and (
        y := quick_product(a, x, out, alpha, beta)
    ) is not None:
        return y
    device = a._structure.device
    framework, x = located(x, "x", device)
    rows, cols = a.shape
    check_rows(x.shape, a.shape, cols)
    shape = (rows,) if x.ndim == 1 else (*x.shape[:-2], rows, x.shape[-1])
    dtype = promoted(a.dtype, framework.dtype(x))
    if not is_real:
        dtype = promoted(dtype, np.dtype(np.complex64))
    if out is None:
        out = framework.empty(shape, dtype, device)
    else:
        dtype = _checked_output(framework, out, shape, dtype, device)
        framework.mark_written(out)
    x, x_layout = laid_out(framework, x, dtype)
    found = as_it_lies(framework, out, dtype)
    values, address = a._values.held()
    is_direct = found is not None and not (
        _overlap(out, found[1][0], x, x_layout[0]) or _overlap(out, found[1][0], values, address)
    )
    result = out if is_direct else framework.copy(out, dtype)
    _, y_layout = found if found and is_direct else laid_out(framework, result, dtype)

    if a.dtype != dtype and (a.dtype.char, dtype.char) not in MIXED_TYPES:
        a = a.astype(dtype)
        values, address = a._values.held()
    operand = (dtype.char, address, a._transposed, a._conjugated)
    if len(shape) == 1:
        multiplier = a._values.multiplier(a._transposed)
        with a._structure.beside(framework) as place:
            multiplier.multiply_vector(place, *operand, x_layout[0], y_layout[0], alpha, beta)
    elif prod(shape) > 0:
        multiplier = a._structure.plan(a.dtype.char, address, a._transposed, True)
        with a._structure.beside(framework) as place:
            count = prod(shape[:-2])
            multiplier.multiply_dense(place, *operand, x_layout, y_layout, alpha, beta, count, 0)
    if not is_direct:
        out[...] = result
    return out


def _checked_output(
    framework: Framework, out: Array, shape: tuple[int, ...], dtype: DType, device: int
) -> DType:
    """Returns the type to compute in."""
    own, array = located(out, "out", device)
    if own is not framework or not hasattr(out, "shape"):
        raise TypeError("out must be an array of the same kind as x")
    if tuple(array.shape) != shape:
        raise ValueError(f"out is {tuple(array.shape)}, and the product is {shape}")
    if not framework.is_writable(array):
        raise ValueError("out is read-only")
    check_cast(dtype, framework.dtype(array), "the product")
    return promoted(dtype, framework.dtype(array))
