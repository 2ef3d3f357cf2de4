"""Times the Python package beside SciPy and PyTorch, or on a GPU beside CuPy and PyTorch."""

import argparse
import importlib
import importlib.util
import os
import statistics
import sys
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp

import stipple

Call: TypeAlias = Callable[[], Any]

GENERATED = {"poisson7": 200, "box27": 128, "elastic3": 64, "cloud": 2_900_000, "rmat": 22}
TILED_ENTRIES = 30_000_000
# Times the peer's speed: of the optimized product as a mean, and of every other row.
OPTIMIZED_TARGETS = {("cpu", "scipy"): 3, ("cuda", "cupy"): 2, ("cuda", "torch"): 2}
ROW_TARGET = 1
CALL_TARGETS_US = {"cpu": 3, "cuda": 8}
RANDOM = np.random.default_rng(1)


class SciPyLike:
    """A peer's arrays, and its way to each operation. This one serves CuPy too."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.xp: Any = importlib.import_module("numpy" if name == "scipy" else name)
        package = "scipy.sparse" if name == "scipy" else "cupyx.scipy.sparse"
        self.sparse: Any = importlib.import_module(package)
        self.linalg: Any = importlib.import_module(f"{package}.linalg")

    def array(self, x: Any) -> Any:
        return self.xp.asarray(x)

    def matrix(self, a: Any) -> Any:
        return a if self.name == "scipy" else self.sparse.csr_matrix(a)

    def wait(self) -> None:
        if self.name == "cupy":
            self.xp.cuda.Device().synchronize()

    def host(self, x: Any) -> Any:
        return x.get() if self.name == "cupy" else x

    def operations(self) -> dict[str, Callable[..., Any]]:
        return {
            "transposed": lambda a, x: a.T @ x,
            "sum": lambda a: a.sum(1),
            "scale-rows": lambda a, x: a.multiply(x[:, None]),
            "diagonal": lambda a: a.diagonal(),
            "csr-csc": lambda a: a.tocsc(),
            "from-edges": lambda i, j, v, shape: self.sparse.coo_matrix((v, (i, j)), shape).tocsr(),
            "triangle": self.linalg.spsolve_triangular,
            "first-solve": self.linalg.spsolve_triangular,
        }


class PyTorch(SciPyLike):
    def __init__(self, device: str) -> None:
        self.name, self.device = "torch", device
        self.xp = importlib.import_module("torch")

    def array(self, x: Any) -> Any:
        return self.xp.as_tensor(x, device=self.device)

    def matrix(self, a: Any) -> Any:
        arrays = map(self.array, (a.indptr, a.indices, a.data))
        return self.xp.sparse_csr_tensor(*arrays, a.shape, device=self.device)

    def wait(self) -> None:
        if self.device == "cuda":
            self.xp.cuda.synchronize()

    def host(self, x: Any) -> Any:
        return x.numpy(force=True)

    def operations(self) -> dict[str, Callable[..., Any]]:
        xp = self.xp

        def from_edges(i: Any, j: Any, v: Any, shape: Any) -> Any:
            return xp.sparse_coo_tensor(xp.stack([i, j]), v, shape).to_sparse_csr()

        def solve_lower(a: Any, b: Any) -> Any:
            return xp.triangular_solve(b[:, None], a, upper=False)[0]

        return {
            "transposed": lambda a, x: a.t() @ x,
            "sum": lambda a: a.sum(1, keepdim=True),
            "csr-csc": lambda a: a.to_sparse_csc(),
            "from-edges": from_edges,
            "triangle": solve_lower,
            "first-solve": solve_lower,
            "sddmm": lambda a, u, v: xp.sparse.sampled_addmm(a, u, v.T, beta=0).values(),
        }


def first_solve(a: stipple.Matrix, b: Any) -> Any:
    """Without the analysis that the matrix has kept."""
    a._structure._triangles.clear()
    return stipple.solve_triangular(a, b)


OURS: dict[str, Callable[..., Any]] = {
    "transposed": lambda a, x: a.T @ x,
    "sum": lambda a: a.sum(1),
    "scale-rows": lambda a, x: a.scale_rows(x),
    "diagonal": lambda a: a.diagonal(),
    "csr-csc": lambda a: a.asformat("csc"),
    "from-edges": lambda i, j, v, shape: stipple.from_edges(i, j, v, shape=shape),
    "triangle": stipple.solve_triangular,
    "first-solve": first_solve,
    "sddmm": lambda a, u, v: stipple.torch.sddmm(a, u, v),
}
ALIKE: dict[str, Callable[..., Any]] = {
    "optimized": lambda a, x: a @ x,
    "vector": lambda a, x: a @ x,
    "dense": lambda a, x: a @ x,
    "sparse": lambda a, b: a @ b,
    "add": lambda a, b: a + b,
    "scale": lambda a: a * 2,
}


def operands_of(case: str, a: Any) -> tuple[Any, ...]:
    rows, cols = a.shape
    match case:
        case "optimized" | "vector":
            return a, RANDOM.random(cols)
        case "transposed" | "scale-rows":
            return a, RANDOM.random(rows)
        case "dense":
            return a, RANDOM.random((cols, 16))
        case "sddmm":
            return a, RANDOM.random((rows, 16)), RANDOM.random((cols, 16))
        case "sparse":
            return a, a.T.tocsr()
        case "add":
            return a, a[:, np.roll(np.arange(cols), 1)].sorted_indices()
        case "from-edges":
            edges, order = a.tocoo(), RANDOM.permutation(a.nnz)
            return edges.row[order], edges.col[order], edges.data[order], a.shape
        case "triangle" | "first-solve":
            lower = sp.tril(a[: min(a.shape), : min(a.shape)], -1)
            return (lower + sp.diags_array(abs(lower).sum(1) + 1)).tocsr(), np.ones(min(a.shape))
    return (a,)


def microseconds(calls: list[Call], peer: SciPyLike, seconds: float) -> list[float]:
    """For each, the median of five batches, from an idle device to an idle device.

    They take turns, since the first few results of a size each get fresh pages from malloc.
    """

    def batch(call: Call, count: int) -> float:
        peer.wait()
        start = time.perf_counter()
        for _ in range(count):
            call()
        peer.wait()
        return (time.perf_counter() - start) / count

    firsts = [batch(call, 1) for call in calls]
    times: list[list[float]] = [[] for _ in calls]
    for turn in range(5):
        for call, first, own in zip(calls, firsts, times, strict=True):
            if first <= 5 * seconds:
                own.append(batch(call, int(seconds / 5 / first) + 1))
            elif turn == 0:
                own.append(min(first, batch(call, 1)))
    return [1e6 * statistics.median(own) for own in times]


def comparable(result: Any, peer: SciPyLike) -> Any:
    """A sparse result stands as its product with a vector."""
    if hasattr(result, "nnz") or "sparse" in str(getattr(result, "layout", "")):
        result = result @ peer.array(np.cos(np.arange(result.shape[1])))
    return np.asarray(peer.host(result)).ravel()


def compared(case: str, a: Any, peer: SciPyLike, seconds: float) -> list[float]:
    """Our time and the peer's, on the same arrays."""
    theirs: list[Any] = []
    ours: list[Any] = []
    for x in operands_of(case, a):
        is_sparse = sp.issparse(x)
        theirs.append(peer.matrix(x) if is_sparse else x if isinstance(x, tuple) else peer.array(x))
        ours.append(stipple.matrix(theirs[-1]) if is_sparse else theirs[-1])
    if case == "optimized":
        ours[0] = ours[0].optimize()
    our_way, their_way = (ALIKE | OURS)[case], (ALIKE | peer.operations())[case]
    found, wanted = comparable(our_way(*ours), peer), comparable(their_way(*theirs), peer)
    # A norm would wake the threads of BLAS, which would then slow whoever is timed first.
    if not abs(found - wanted).max() <= 1e-9 * abs(wanted).max():
        sys.exit(f"{case}: the result differs from {peer.name}'s")
    return microseconds([lambda: our_way(*ours), lambda: their_way(*theirs)], peer, seconds)


def suite(chosen: argparse.Namespace) -> Iterator[tuple[str, str, Any]]:
    """As stipple-bench's. A file with one value throughout gets random ones."""
    for path in sorted(chosen.matrices.glob("*.mtx*")):
        name = path.name.partition(".mtx")[0]
        if name not in (chosen.only or [name]) or chosen.classes == ["generated"]:
            continue
        a = stipple.read(path).to_scipy().real
        a.data = RANDOM.random(a.nnz) if np.ptp(a.data) == 0 else a.data.copy()
        if "small" in chosen.classes:
            yield name, "small", a
        if "tiled" in chosen.classes:
            copies = np.arange(-(-TILED_ENTRIES // a.nnz), dtype=np.int32)[:, None]
            values = (1 + RANDOM.random(copies.shape)) * a.data
            offsets = np.append(np.int32(0), a.indptr[1:] + a.nnz * copies)
            arrays = (values.ravel(), (a.indices + a.shape[1] * copies).ravel(), offsets)
            yield name, "tiled", sp.csr_array(arrays, np.multiply(a.shape, len(copies)))
    for name, size in GENERATED.items():
        if "generated" in chosen.classes and name in (chosen.only or [name]):
            yield name, "generated", stipple.generate(name, size).to_scipy(copy=False)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    classes = ["small", "tiled", "generated"]
    matrices = Path(os.environ.get("STIPPLE_MATRICES", "."), "real")
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(ALIKE | OURS)}; default: all")
    parser.add_argument("--matrices", type=Path, default=matrices)
    parser.add_argument("--class", dest="classes", nargs="+", choices=classes, default=classes)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--device", choices=["cpu", "cuda"])
    parser.add_argument("--milliseconds", type=float, default=50)
    chosen = parser.parse_args()
    if unknown := set(chosen.cases) - (ALIKE | OURS).keys():
        parser.error(f"there is no case {min(unknown)}")
    return chosen


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def main() -> None:
    warnings.simplefilter("ignore")
    chosen = arguments()
    seconds = chosen.milliseconds / 1000
    device = chosen.device or ("cuda" if stipple.cuda_available() else "cpu")
    peers = [SciPyLike("scipy" if device == "cpu" else "cupy")]
    if importlib.util.find_spec("torch"):
        peers.append(PyTorch(device))

    for peer in peers:
        whole, _ = compared("optimized", sp.eye_array(1, format="csr"), peer, seconds)
        target = CALL_TARGETS_US[device]
        print(f"a whole call on {peer.name}'s arrays: {whole:.2f} us, target {target}:", end=" ")
        print(verdict(whole <= target))

    ratios: dict[tuple[str, str], list[tuple[float, str]]] = defaultdict(list)
    for name, kind, a in suite(chosen):
        for peer in peers:
            for case in ALIKE | peer.operations():
                # Results that are sparse would outgrow memory on the large matrices.
                is_run = kind == "small" or case in ("optimized", "vector", "transposed")
                if is_run and case in (chosen.cases or [case]):
                    ours, theirs = compared(case, a, peer, seconds)
                    ratios[case, peer.name].append((theirs / ours, f"{name} ({kind})"))
                    row = f"{case:11} {name:19} {kind:9} {ours:10.1f} us  {peer.name:5}"
                    print(f"{row} {theirs:10.1f} us {theirs / ours:7.2f}", flush=True)

    for (case, package), rows in ratios.items():
        mean, (worst, where) = statistics.geometric_mean(ratio for ratio, _ in rows), min(rows)
        target = OPTIMIZED_TARGETS.get((device, package), 1) if case == "optimized" else 1
        print(
            f"{case:11} {package:5} mean of {len(rows)} {mean:6.2f}, target {target}:",
            f"{verdict(mean >= target)}; worst {worst:.2f} on {where}:",
            verdict(worst >= ROW_TARGET),
        )


if __name__ == "__main__":
    main()
