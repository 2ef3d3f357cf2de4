"""Differentiable products and solves, whose gradients are as sparse as the matrix.

Each takes the pattern of a `Matrix`, with values that are laid out as its `values`.
"""

from math import prod
from typing import Any, Unpack

import torch
from torch import Tensor

from . import _arrays, _solve
from ._dense import Layout, check_rows, layout_of
from ._errors import ConvergenceError
from ._matrix import Matrix
from ._structure import Values

__all__ = ["multiply", "sddmm", "solve"]

_FRAMEWORK = _arrays.torch()
_CHARS = {torch.float16: "e", torch.bfloat16: "E"} | {
    _FRAMEWORK.own_types[dtype]: dtype.char for dtype in _arrays.VALUE_TYPES
}


def multiply(a: Matrix, values: Tensor | None, x: Tensor) -> Tensor:
    """`a @ x`, with these values in place of the matrix's own unless they are None.

    `x` is a vector, a matrix or a batch of matrices. Values may have batch dimensions in front, and
    batches broadcast.
    """
    values, x = _promoted(a, values=_values_or_own(a, values), x=x)
    check_rows(x.shape, a.shape, a.shape[1])
    if x.ndim == 1:
        return multiply(a, values, x[:, None])[..., 0]
    (values, x), batch = _batched((values, 1), (x, 2))
    result: Tensor = _Multiply.apply(a, values, x)
    return result.reshape(*batch, *result.shape[-2:])


def sddmm(a: Matrix, u: Tensor, v: Tensor) -> Tensor:
    """`(u @ v.T)[i, j]` for each entry (i, j) of `a`, laid out as its values. Batches broadcast."""
    u, v = _promoted(a, u=u, v=v)
    if (
        u.ndim < 2
        or v.ndim < 2
        or (u.shape[-2], v.shape[-2], u.shape[-1]) != (*a.shape, v.shape[-1])
    ):
        raise ValueError(
            f"shapes do not match: the matrix is {a.shape[0]} x {a.shape[1]}, "
            f"u is {tuple(u.shape)} and v is {tuple(v.shape)}"
        )
    (u, v), batch = _batched((u, 2), (v, 2))
    result: Tensor = _Sample.apply(a, u, v)
    return result.reshape(*batch, a.nnz)


def solve(a: Matrix, values: Tensor | None, b: Tensor, **options: Unpack[_solve.Options]) -> Tensor:
    """The x of `a @ x = b`, for a square matrix. Raises if a solve fails to converge.

    Unless a tolerance is given, it goes on towards 1e-12, or 1e-6 in single precision, and is
    content with `stipple.solve`'s, or with a backward error of a few roundings.
    """
    values, b = _promoted(a, values=_values_or_own(a, values), b=b)
    if a.shape[0] != a.shape[1] or values.ndim != 1:
        raise ValueError("a differentiable solve takes one square matrix")
    if _CHARS[b.dtype] in "eE":
        return solve(a, values.float(), b.float(), **options).to(b.dtype)
    result: Tensor = _Solve.apply(a, values, b, options)
    return result


def _values_or_own(a: Matrix, values: Tensor | None) -> Tensor:
    if values is None:
        own = a.values
        with a._structure.beside(_FRAMEWORK):
            values = _arrays.moved(own, _FRAMEWORK, a._structure.device)
    if isinstance(values, Tensor) and tuple(values.shape[-1:]) != (a.nnz,):
        raise ValueError(f"values is {tuple(values.shape)}, and the matrix has {a.nnz}")
    return values


def _promoted(a: Matrix, **tensors: Tensor) -> list[Tensor]:
    """In one type. Half and bfloat16 stay, if all have it."""
    for name, tensor in tensors.items():
        if not isinstance(tensor, Tensor):
            raise TypeError(f"{name} must be a tensor, not {type(tensor).__name__}")
        _FRAMEWORK.check_dense(tensor)
        _arrays.check_device(name, _FRAMEWORK.device(tensor), a._structure.device)
    first, second = tensors.values()
    if first.dtype == second.dtype and first.dtype in _CHARS:
        return [first, second]
    dtype = _arrays.promoted(_FRAMEWORK.dtype(first), _FRAMEWORK.dtype(second))
    return [tensor.to(_FRAMEWORK.own_types[dtype]) for tensor in (first, second)]


def _batched(*operands: tuple[Tensor, int]) -> tuple[list[Tensor], tuple[int, ...]]:
    """Gives each operand, of so many own dimensions, one for the batch: all of it, or 1."""
    if all(tensor.ndim == own for tensor, own in operands):
        return [tensor.unsqueeze(0) for tensor, _ in operands], ()
    batch = tuple(torch.broadcast_shapes(*(tensor.shape[:-own] for tensor, own in operands)))

    def flattened(tensor: Tensor, own: int) -> Tensor:
        shape = tensor.shape[-own:]
        if prod(tensor.shape[:-own]) == 1:
            return tensor.reshape(1, *shape)
        return tensor.expand(*batch, *shape).reshape(prod(batch), *shape)

    return [flattened(*operand) for operand in operands], batch


def _plain(tensor: Tensor) -> Tensor:
    is_lazy = tensor.is_conj() or tensor.is_neg()
    return (tensor.resolve_conj().resolve_neg() if is_lazy else tensor).contiguous()


def _layout(tensor: Tensor) -> Layout:
    return layout_of(tensor.data_ptr(), tensor.shape)


def _count(first: Tensor, second: Tensor) -> int:
    count: int = first.shape[0]
    return second.shape[0] if count == 1 else count


def _shared_by(gradient: Tensor, operand: Tensor) -> Tensor:
    """An operand that served a whole batch gets the sum."""
    return gradient if len(gradient) == len(operand) else gradient.sum(0, keepdim=True)


class _Multiply(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: Matrix, values: Tensor, x: Tensor) -> Tensor:
        ctx.matrix = a
        ctx.save_for_backward(values, x)
        values, x = _plain(values), _plain(x)
        count, char = _count(values, x), _CHARS[x.dtype]
        y = x.new_empty((count, a.shape[0], x.shape[-1]))
        if y.numel() > 0:
            structure, address = a._structure, values.data_ptr()
            structure.find_arrays()
            structure.plan(char, address, a._transposed, True).multiply_dense(
                _FRAMEWORK.place(structure.device), char, address, a._transposed, False,
                _layout(x), _layout(y), 1, 0, count, a.nnz if values.shape[0] > 1 else 0,
            )  # fmt: skip
        return y

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        values, x = ctx.saved_tensors
        of_values = of_x = None
        if ctx.needs_input_grad[1]:
            pair = (gradient, x.conj())
            if len(values) == 1 and len(x) > 1:
                # Side by side, the batch makes one deep product.
                pair = tuple(each.permute(1, 0, 2).flatten(1)[None] for each in pair)
            of_values = _shared_by(_Sample.apply(ctx.matrix, *pair), values)
        if ctx.needs_input_grad[2]:
            of_x = _shared_by(_Multiply.apply(ctx.matrix.T, values.conj(), gradient), x)
        return None, of_values, of_x


class _Sample(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: Matrix, u: Tensor, v: Tensor) -> Tensor:
        ctx.matrix = a
        ctx.save_for_backward(u, v)
        u, v = _plain(u), _plain(v)
        structure = a._structure
        # Padding is not written.
        is_dense = structure.format in ("csr", "csc", "coo")
        count = _count(u, v)
        result = (u.new_empty if is_dense else u.new_zeros)((count, a.nnz))
        if result.numel() > 0:
            structure.find_arrays()
            address, rows, depth, _, pitch, step = _layout(v)
            structure.plan_for(_CHARS[u.dtype], result.data_ptr()).sample(
                _FRAMEWORK.place(structure.device), a._transposed, _layout(u),
                (address, depth, rows, True, pitch, step), (result.data_ptr(), a.nnz), count,
            )  # fmt: skip
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        u, v = ctx.saved_tensors
        of_u = of_v = None
        if ctx.needs_input_grad[1]:
            of_u = _shared_by(_Multiply.apply(ctx.matrix, gradient, v.conj()), u)
        if ctx.needs_input_grad[2]:
            of_v = _shared_by(_Multiply.apply(ctx.matrix.T, gradient, u.conj()), v)
        return None, of_u, of_v


class _Solve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: Matrix, values: Tensor, b: Tensor, options: Any) -> Tensor:
        structure = a._structure
        own = _arrays.moved(_plain(values.detach()), structure.framework, structure.device)
        is_double = _CHARS[b.dtype] in "dD"
        aim, enough = (1e-12, 1e-8) if is_double else (1e-6, 1e-5)
        if options.get("tolerance") is not None:
            aim = enough = options["tolerance"]
        system = Matrix(Values(structure, own), a._transposed)
        x, report = solution = _solve.solve(system, b, **{**options, "tolerance": aim})
        if not (report.converged or report.residual <= enough) and (
            aim == enough or not _solve.has_met_precision(system, b, solution)
        ):
            raise ConvergenceError(solution)
        result: Tensor = x.clone()
        # The gradient's solve has a right-hand side of its own.
        own_options: Any = {
            name: value
            for name, value in options.items()
            if name not in ("absolute_tolerance", "guess")
        }
        ctx.matrix, ctx.options = a, _solve.for_adjoint(own_options)
        ctx.save_for_backward(values, result)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        values, x = ctx.saved_tensors
        of_b = _Solve.apply(ctx.matrix.T, values.conj(), gradient, ctx.options)
        of_values = None
        if ctx.needs_input_grad[1]:
            u, v = (each[:, None] if x.ndim == 1 else each for each in (of_b, x.conj()))
            of_values = -sddmm(ctx.matrix, u, v)
        return None, of_values, of_b, None
