"""Times SciPy for stipple-bench.

Arguments: a folder for the files that both sides exchange, the milliseconds to spend, and then
`read`, `convert` or `rcm` with that function's arguments. The file `outcome` gets the median time
in microseconds, as a double. On a failure it gets the reason, as text, and the exit status is 1.
"""

import statistics
import struct
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from scipy.sparse import spmatrix

LEAST_RUNS = 3
# Work that takes longer is not repeated.
SLOW_SECONDS = 2.0
ARRAYS = ("outer", "inner", "values")


def median_seconds(work: Callable[[], object], milliseconds: float) -> float:
    seconds: list[float] = []
    while len(seconds) < LEAST_RUNS or 1000 * sum(seconds) < milliseconds:
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def read(folder: Path, milliseconds: float, matrix: str) -> float:
    """Times mmread and tocsr, and writes y = A @ x in complex doubles."""
    import numpy as np
    import scipy
    import scipy.io
    import scipy.sparse

    if np.lib.NumpyVersion(scipy.__version__) < "1.12.0":
        raise RuntimeError(f"version {scipy.__version__} is older than its parallel reader")

    def work() -> scipy.sparse.csr_matrix:
        a = scipy.io.mmread(matrix)
        return a.tocsr() if scipy.sparse.issparse(a) else scipy.sparse.csr_matrix(a)

    y = work() @ np.fromfile(folder / "x", dtype=np.complex128)
    y.astype(np.complex128).tofile(folder / "y")
    return median_seconds(work, milliseconds)


class Layout(NamedTuple):
    format: str
    rows: int
    cols: int
    height: int
    width: int
    by_column: int

    @staticmethod
    def parse(text: str) -> "Layout":
        name, *numbers = text.split(",")
        return Layout(name, *map(int, numbers))


def source_matrix(arrays: list[Any], source: Layout, target: Layout) -> "spmatrix":
    """SciPy needs sizes that both blocks divide, and blocks stored by row."""
    import numpy as np
    import scipy.sparse

    outer, inner, values = arrays
    if source.format == "coo":
        return scipy.sparse.coo_matrix((values, (outer, inner)), (source.rows, source.cols))
    rows = source.rows + -source.rows % int(np.lcm(source.height, target.height))
    cols = source.cols + -source.cols % int(np.lcm(source.width, target.width))
    outer = np.pad(outer, (0, (rows - source.rows) // source.height), "edge")
    if source.format == "csr":
        return scipy.sparse.csr_matrix((values, inner, outer), (rows, cols))
    if source.by_column:
        blocks = values.reshape(-1, source.width, source.height).swapaxes(1, 2).copy()
    else:
        blocks = values.reshape(-1, source.height, source.width)
    return scipy.sparse.bsr_matrix((blocks, inner, outer), (rows, cols))


def result_arrays(result: "spmatrix | NDArray[Any]", target: Layout) -> list[Any]:
    """In the benchmark's layout. SciPy is not charged for sorting its blocks."""
    import numpy as np

    if isinstance(result, np.ndarray):
        return [result]
    if target.format == "coo":
        return [result.row]
    if target.format == "bsr":
        result.sort_indices()
    offsets = result.indptr
    if target.format != "csc":
        offsets = offsets[: target.rows // target.height + 1]
    values = result.data.swapaxes(1, 2) if target.by_column else result.data
    return [offsets, result.indices, values]


def convert(folder: Path, milliseconds: float, *words: str) -> float:
    """Times one method on the arrays in the folder, and replaces them by the result's."""
    import numpy as np

    method, letter, index_bits = words[:3]
    base = int(words[3])
    source, target = map(Layout.parse, words[4:])
    index_type = np.dtype(f"int{index_bits}")
    value_type = np.dtype({"s": "f4", "d": "f8", "c": "c8", "z": "c16"}[letter])
    arrays = [np.fromfile(folder / name, index_type) - base for name in ARRAYS[:2]]
    a = source_matrix([*arrays, np.fromfile(folder / "values", value_type)], source, target)
    numbers = np.arange(source.rows + 1, dtype=index_type)
    methods: dict[str, Callable[[], Any]] = {
        "tocsr": a.tocsr,
        "tocsc": a.tocsc,
        "tocoo": lambda: a.tocoo(copy=False),
        "tobsr": lambda: a.tobsr((target.height, target.width)),
        "searchsorted": lambda: np.searchsorted(a.row, numbers),
        "repeat": lambda: np.repeat(numbers[:-1], np.diff(a.indptr)),
    }

    start = time.perf_counter()
    result = methods[method]()
    first = time.perf_counter() - start
    for name, array in zip(ARRAYS, result_arrays(result, target), strict=False):
        written = array if name == "values" else (array + base).astype(index_type)
        np.ascontiguousarray(written).tofile(folder / name)
    del result, array, written
    return first if first > SLOW_SECONDS else median_seconds(methods[method], milliseconds)


def rcm(folder: Path, milliseconds: float) -> float:
    """Times reverse Cuthill-McKee on the symmetric pattern in the folder, and writes its order."""
    import numpy as np
    import scipy.sparse
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    outer, inner = (np.fromfile(folder / name, np.int32) for name in ARRAYS[:2])
    rows = len(outer) - 1
    a = scipy.sparse.csr_matrix((np.ones(len(inner)), inner, outer), (rows, rows))

    def work() -> "NDArray[Any]":
        return np.asarray(reverse_cuthill_mckee(a, symmetric_mode=True))

    start = time.perf_counter()
    order = work()
    first = time.perf_counter() - start
    order.astype(np.int32).tofile(folder / "permutation")
    return first if first > SLOW_SECONDS else median_seconds(work, milliseconds)


def main() -> int:
    folder, milliseconds, job, *words = sys.argv[1:]
    outcome = Path(folder) / "outcome"
    jobs: dict[str, Callable[..., float]] = {"read": read, "convert": convert, "rcm": rcm}
    try:
        seconds = jobs[job](Path(folder), float(milliseconds), *words)
    except Exception as failure:  # noqa: BLE001 - whatever it is, the row is to say so
        outcome.write_text(str(failure), encoding="utf-8")
        return 1
    outcome.write_bytes(struct.pack("d", 1e6 * seconds))
    return 0


if __name__ == "__main__":
    sys.exit(main())
