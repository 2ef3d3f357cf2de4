"""Krylov solvers, and their preconditioners."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any, NamedTuple, TypedDict, Unpack

import numpy as np

from . import _core
from ._arrays import (
    Array,
    DType,
    Framework,
    check_cast,
    located,
    moved,
    promoted,
)
from ._dense import check_rows
from ._errors import ConvergenceError
from ._exchange import is_sparse
from ._inverses import Inverse
from ._matrix import Matrix, matrix
from ._operator import Operator


class Options(TypedDict, total=False):
    """The keywords of `solve` and `Solver`."""

    method: str
    preconditioner: Any
    preconditioner_options: Mapping[str, Any]
    tolerance: float | None
    absolute_tolerance: float
    criterion: str
    max_iterations: int
    restart: int
    degree: int
    null_space: Sequence[Array]
    near_null_space: Sequence[Array]
    progress: Callable[[int, float], bool | None] | None


@dataclass(frozen=True)
class Report:
    """How a solve went. The residual is computed afresh, and `history` is the method's own."""

    outcome: str
    method: str
    preconditioner: str
    iterations: int
    residual: float
    history: list[float] = field(repr=False)
    condition: float | None

    @property
    def converged(self) -> bool:
        return self.outcome == "converged"


class Solution(NamedTuple):
    """Without convergence, `x` is the best iterate. The report is that of the worst column."""

    x: Array
    report: Report


class _Setup:
    """A solver of the core, with what it borrows."""

    def __init__(
        self, a: Any, options: Options, dtype: DType, home: tuple[Framework, int], is_brief: bool
    ) -> None:
        if unknown := options.keys() - Options.__optional_keys__:
            raise TypeError(f"a solver has no option {min(unknown)!r}")
        self.dtype = dtype
        self.shape = a.shape
        # The core's calls take their turns on this stream; callbacks get this framework's arrays.
        self._home = framework, device = home
        given: dict[str, Any] = dict(options)
        spaces = {
            name: [self._vector(each, name) for each in given.pop(name, ())]
            for name in ("null_space", "near_null_space")
        }
        preconditioner = given.pop("preconditioner", "automatic")
        if preconditioner is None:
            preconditioner = "none"
        elif not isinstance(preconditioner, str):
            shape = getattr(preconditioner, "shape", (a.shape[1], a.shape[1]))
            preconditioner = self._operator(preconditioner, shape)
        progress = given.pop("progress", None)
        self._settings = SimpleNamespace(
            options=dict(given.pop("preconditioner_options", {})),
            given=given,
            preconditioner=preconditioner,
            progress=progress
            and (lambda *so_far: (verdict := progress(*so_far)) is None or bool(verdict)),
            **{name: [framework.vector(each) for each in spaces[name]] for name in spaces},
        )
        self._system: tuple[Any, ...]
        if isinstance(a, Matrix):
            self._matrix = a._plain()
            self._held = self._matrix._values.held()
            self._system = (self._matrix._structure.pattern, self._held[1])
        else:
            self._system = self._operator(a, a.shape)
        self.core = _core.Solver(
            framework.place(device), dtype.char, self._system, self._settings, is_brief
        )
        self.update = self.core.update

    def solve(self, b: Array, guess: Array) -> Solution:
        device = self._home[1]
        framework, b = located(b, "b", device)
        shape = (self.shape[1], *b.shape[1:])
        columns = framework.plain(b.T if b.ndim == 2 else b[None], self.dtype)
        x = framework.zeros((len(columns), shape[0]), self.dtype, device)
        if guess is not None:
            own, guess = located(guess, "guess", device)
            if tuple(guess.shape) != shape:
                raise ValueError(f"guess is {tuple(guess.shape)}, and x is {shape}")
            check_cast(own.dtype(guess), self.dtype, "guess")
            guess = moved(own.plain(guess, self.dtype), framework, device)
            x[...] = guess.T if b.ndim == 2 else guess
        place = framework.place(device)
        reports = [
            Report(*self.core.solve(place, framework.vector(columns[k]), framework.vector(x[k])))
            for k in range(len(columns))
        ]
        worst = max(
            reports,
            key=lambda report: (not report.converged, report.residual),
            default=Report("converged", "automatic", "none", 0, 0, [], None),
        )
        return Solution(x.T if b.ndim == 2 else x[0], worst)

    def _vector(self, x: Array, name: str) -> Array:
        framework, x = located(x, name, self._home[1])
        if x.ndim != 1:
            raise ValueError(f"{name} lists vectors, and one of these is {tuple(x.shape)}")
        check_cast(framework.dtype(x), self.dtype, name)
        return moved(framework.plain(x, self.dtype), *self._home)

    def _operator(self, given: Any, shape: tuple[int, int]) -> tuple[Any, ...]:
        (framework, device), dtype = self._home, self.dtype
        if is_sparse(given) or hasattr(given, "swapaxes"):
            given = matrix(given)
        forward = getattr(given, "matvec", given)
        if not callable(forward):
            raise TypeError(f"{type(given).__name__} is no matrix, operator or function")
        backward = getattr(given, "rmatvec", None)
        if backward and not isinstance(given, Operator):
            try:
                backward(framework.zeros(shape[0], dtype, device))
            except NotImplementedError:
                backward = None
        functions: tuple[Any, Any] = (forward, backward)

        def apply(x: Any, y: Any, adjoint: bool) -> None:
            # The function may keep its argument, which the solver's memory would not outlast.
            found = functions[adjoint](framework.copy(framework.from_core(x)))
            own, found = located(found, "an operator's result", device)
            check_cast(own.dtype(found), dtype, "an operator's result")
            to = framework.from_core(y)
            if tuple(found.shape) not in (tuple(to.shape), (*to.shape, 1)):
                raise ValueError(f"an operator gave {tuple(found.shape)}, not {tuple(to.shape)}")
            to[...] = moved(own.plain(found, dtype), framework, device).reshape(-1)

        return (*shape, apply, backward is not None)


def _checked_right_side(
    b: Array, shape: tuple[int, int], dtype: DType
) -> tuple[Framework, int, DType]:
    framework, b = located(b, "b")
    if b.ndim > 2:
        raise ValueError(f"b is a vector or a matrix, and not {tuple(b.shape)}")
    check_rows(b.shape, shape, shape[0])
    return framework, framework.device(b), promoted(dtype, framework.dtype(b))


def solve(a: Any, b: Array, *, guess: Array = None, **options: Unpack[Options]) -> Solution:
    """Solves `a @ x = b`, for a vector or for each column of a matrix.

    `a` is whatever `matrix` takes, or an operator with `shape`, `dtype` and `matvec`. The method
    and the preconditioner are chosen from the matrix, unless they are named. Not converging is
    reported, and no error.
    """
    if is_sparse(a) or not hasattr(a, "matvec"):
        a = matrix(a)
        located(b, "b", a._structure.device)
    framework, device, dtype = _checked_right_side(b, a.shape, a.dtype)
    if not isinstance(a, Matrix):
        return _Setup(a, options, dtype, (framework, device), True).solve(b, guess)
    a = a.astype(dtype)._plain()
    with a._structure.beside(framework):
        return _Setup(a, options, dtype, (framework, device), True).solve(b, guess)


def has_met_precision(a: Matrix, b: Array, solution: Solution) -> bool:
    """Whether a solve has stalled with a backward error of a few roundings."""
    if solution.report.outcome != "stagnation":
        return False
    x, framework = solution.x, a._structure.framework
    magnitudes = a._with(framework.plain(abs(a.values), a.dtype))
    scale = float(abs(magnitudes.sum(1)).max()) * float(abs(x).max()) + float(abs(b).max())
    rounding = np.finfo(located(x, "x")[0].dtype(x)).eps
    return bool(float(abs(a @ x - b).max()) <= 8 * rounding * scale)


def for_adjoint(options: Options) -> Options:
    """Without what the caller has supplied for the matrix itself."""
    if isinstance(options.get("preconditioner", ""), str | None):
        return options
    return {**options, "preconditioner": "automatic"}


class _Prepared(Inverse):
    def __init__(self, a: Any, options: Options) -> None:
        self._options = options
        super().__init__(a)

    def _set_up(self, a: Matrix, adjoint: bool) -> _Setup:
        options = for_adjoint(self._options) if adjoint else self._options
        home = (a._structure.framework, a._structure.device)
        return _Setup(a.H if adjoint else a, options, a.dtype, home, False)

    def _setup_for(self, b: Array, adjoint: bool) -> _Setup:
        a = self._matrix.T if adjoint else self._matrix
        located(b, "b", a._structure.device)
        setup: _Setup = self._state(_checked_right_side(b, a.shape, a.dtype)[2], adjoint)
        return setup


class Solver(_Prepared):
    """Sets up once, for many right-hand sides and for new values.

    As an operator it is the inverse of the matrix, and raises if it does not converge.
    """

    def __init__(self, a: Any, **options: Unpack[Options]) -> None:
        super().__init__(a, options)

    def solve(self, b: Array, *, guess: Array = None) -> Solution:
        with self._lock:
            return self._setup_for(b, False).solve(b, guess)

    def _apply(self, x: Array, adjoint: bool) -> Array:
        with self._lock:
            solution = self._setup_for(x, adjoint).solve(x, None)
            a, is_default = self._matrix, self._options.get("tolerance") is None
        if not solution.report.converged and not (
            is_default and has_met_precision(a.H if adjoint else a, located(x, "b")[1], solution)
        ):
            raise ConvergenceError(solution)
        return solution.x


class Preconditioner(_Prepared):
    """Any of the solvers' preconditioners as an operator, for other packages' methods."""

    def __init__(
        self, a: Any, kind: str = "amg", *, near_null_space: Sequence[Array] = (), **options: Any
    ) -> None:
        chosen = Options(preconditioner=kind, preconditioner_options=options)
        super().__init__(a, {**chosen, "near_null_space": near_null_space})
        if self.shape[0] != self.shape[1]:
            raise ValueError(f"a preconditioner needs a square matrix, not {self._matrix.shape}")

    def _apply(self, x: Array, adjoint: bool) -> Array:
        with self._lock:
            setup = self._setup_for(x, adjoint)
            framework, x = located(x, "b")
            device = framework.device(x)
            columns = framework.plain(x.T if x.ndim == 2 else x[None], setup.dtype)
            result = framework.result_for(x, columns.shape, setup.dtype)
            place = framework.place(device)
            for column, to in zip(columns, result, strict=True):
                setup.core.precondition(place, framework.vector(column), framework.vector(to))
            # The next call may come on another stream, and shares this one's work vectors.
            _core.synchronize(place)
        return result.T if x.ndim == 2 else result[0]
