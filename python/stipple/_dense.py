"""Dense operands, laid out as the core takes them."""

from math import prod
from typing import TypeAlias

from ._arrays import Array, DType, Framework

Layout: TypeAlias = tuple[int, int, int, bool, int, int]


def layout_of(address: int, shape: tuple[int, ...], by_column: bool = False) -> Layout:
    """Of a vector, which counts as a column, a matrix or a batch of them, without gaps."""
    dimensions = len(shape)
    rows, cols = (shape[0], 1) if dimensions == 1 else (shape[-2], shape[-1])
    step = rows * cols if dimensions > 2 and prod(shape[:-2]) > 1 else 0
    return (address, rows, cols, by_column, rows if by_column else cols, step)


def as_it_lies(framework: Framework, x: Array, dtype: DType) -> tuple[Array, Layout] | None:
    """A plain array over the same memory, and the layout of x, if the core can take that."""
    if framework.is_plain(x, dtype):
        return x, layout_of(framework.address(x), x.shape)
    if x.ndim > 1 and framework.is_plain(turned := x.swapaxes(-1, -2), dtype):
        return turned, layout_of(framework.address(turned), x.shape, True)
    return None


def laid_out(framework: Framework, x: Array, dtype: DType) -> tuple[Array, Layout]:
    """Likewise, from a copy if need be. The array must be kept for as long as the layout."""
    found = as_it_lies(framework, x, dtype)
    if found is None:
        x = framework.copy(x, dtype)
        return x, layout_of(framework.address(x), x.shape)
    return found


def check_rows(shape: tuple[int, ...], matrix: tuple[int, int], wanted: int) -> None:
    if len(shape) == 0 or shape[0 if len(shape) == 1 else -2] != wanted:
        raise ValueError(
            f"shapes do not match: the matrix is {matrix[0]} x {matrix[1]}, "
            f"and the array is {tuple(shape)}"
        )
