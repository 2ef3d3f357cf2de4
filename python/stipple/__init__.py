"""Sparse linear algebra on GPUs and CPUs, with SciPy's, CuPy's and PyTorch's arrays."""

import importlib
from types import ModuleType

from . import _loading  # noqa: F401
from ._build import Assembler, from_edges, generate, read, write
from ._core import cuda_available
from ._core import version as __version__
from ._errors import ConvergenceError, PivotError
from ._inverses import Factors, Triangle, solve_triangular
from ._matrix import Matrix, matrix
from ._operator import Operator
from ._products import multiply
from ._solve import Preconditioner, Report, Solution, Solver, solve

__all__ = [
    "Assembler",
    "ConvergenceError",
    "Factors",
    "Matrix",
    "Operator",
    "PivotError",
    "Preconditioner",
    "Report",
    "Solution",
    "Solver",
    "Triangle",
    "__version__",
    "cuda_available",
    "from_edges",
    "generate",
    "matrix",
    "multiply",
    "read",
    "solve",
    "solve_triangular",
    "write",
]


def __getattr__(name: str) -> ModuleType:
    # PyTorch is imported only by those who ask for it.
    if name == "torch":
        return importlib.import_module(".torch", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
