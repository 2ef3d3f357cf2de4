"""Times scipy.io.mmread and the conversion to CSR, for stipple-bench.

Arguments: the matrix file, a file that holds x, a file for the outcome, and the milliseconds to
spend. The outcome is the median time in microseconds and then A @ x, all as complex doubles. On a
failure it is the reason, as text, and the exit status is 1.
"""

import statistics
import sys
import time
from pathlib import Path

LEAST_RUNS = 3


def measure(matrix: str, x: str, outcome: str, milliseconds: float) -> None:
    import numpy as np
    import scipy
    import scipy.io
    import scipy.sparse

    if np.lib.NumpyVersion(scipy.__version__) < "1.12.0":
        raise RuntimeError(f"version {scipy.__version__} is older than its parallel reader")

    def read() -> scipy.sparse.csr_matrix:
        a = scipy.io.mmread(matrix)
        return a.tocsr() if scipy.sparse.issparse(a) else scipy.sparse.csr_matrix(a)

    y = read() @ np.fromfile(x, dtype=np.complex128)
    seconds: list[float] = []
    while len(seconds) < LEAST_RUNS or 1000 * sum(seconds) < milliseconds:
        start = time.perf_counter()
        read()
        seconds.append(time.perf_counter() - start)
    np.append(1e6 * statistics.median(seconds), y).astype(np.complex128).tofile(outcome)


def main() -> int:
    matrix, x, outcome, milliseconds = sys.argv[1:]
    try:
        measure(matrix, x, outcome, float(milliseconds))
    except Exception as failure:  # noqa: BLE001 - whatever it is, the row is to say so
        Path(outcome).write_text(str(failure), encoding="utf-8")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
