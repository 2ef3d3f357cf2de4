"""The two failures that Python has no exception for."""

from typing import TYPE_CHECKING

from numpy.linalg import LinAlgError

if TYPE_CHECKING:
    from ._solve import Solution


class PivotError(LinAlgError):
    """A diagonal element that is missing, zero or otherwise unusable, in the given `row`."""

    def __init__(self, message: str, row: int) -> None:
        super().__init__(message, row)
        self.row = row

    def __str__(self) -> str:
        return str(self.args[0])


class ConvergenceError(LinAlgError):
    """A solve that had to succeed and did not. `solution` has its best iterate and its report."""

    def __init__(self, solution: "Solution") -> None:
        super().__init__(solution)
        self.solution = solution

    def __str__(self) -> str:
        report = self.solution.report
        return (
            f"the solve did not converge ({report.outcome}): the residual is {report.residual:.3g}"
            f" after {report.iterations} iterations of {report.method}"
        )
