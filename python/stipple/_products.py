"""Products with a dense result."""

from math import prod
from typing import TYPE_CHECKING

import numpy as np

from . import _core
from ._arrays import Array, DType, Framework, check_cast, located, promoted
from ._dense import as_it_lies, check_rows, laid_out

if TYPE_CHECKING:
    from ._matrix import Matrix

# The types of a matrix and of a dense operand that need no copy of the matrix's values.
MIXED_TYPES = {("f", "d"), ("f", "F"), ("d", "D")}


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
    if is_real or a.dtype.kind == "c":
        y = a._values.current.multiply(
            a._values, a._transposed, a._conjugated, x, out, (alpha, beta)
        )
        if y is not None:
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
        out = framework.result_for(x, shape, dtype)
    else:
        dtype = _checked_output(framework, out, shape, dtype, device)
        framework.mark_written(out)
    x, x_layout = laid_out(framework, x, dtype)
    found = as_it_lies(framework, out, dtype)
    values, address = a._values.held()
    is_direct = found is not None and not (
        _core.overlap(found[1][0], out.nbytes, x_layout[0], x.nbytes)
        or _core.overlap(found[1][0], out.nbytes, address, values.nbytes)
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
        multiplier = a._values.multiplier(a._transposed, True)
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
