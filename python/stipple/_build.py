"""Matrices from files, edge lists, generators and assembly."""

import os
import threading
from pathlib import Path
from typing import Any

import numpy as np

from . import _core
from ._arrays import (
    Array,
    as_indices,
    check_cast,
    framework_of,
    home_on,
    located,
    moved,
    value_type,
)
from ._exchange import described
from ._matrix import Matrix, matrix
from ._structure import Target, adopted

NARROW_LIMIT = 2**31 - 1


def read(path: str | os.PathLike[str], *, dtype: Any = None, device: Any = "cpu") -> Matrix:
    """A Matrix Market or Harwell-Boeing file, plain or gzipped, as CSR.

    Unless `dtype` is given, values are float64, or complex128 if the file's are complex.
    """
    # For Python's own FileNotFoundError and its kin.
    Path(path).stat()
    framework, number = home_on(device)
    wanted = None if dtype is None else value_type(dtype).char
    char, made = _core.read(framework.place(number), path, wanted)
    return Matrix(adopted(made, np.dtype(char), framework, number))


def write(path: str | os.PathLike[str], a: Any) -> None:
    """Writes digits that read back exactly, in the format of the name's ending.

    A failure leaves the old file whole.
    """
    Path(path).parent.stat()
    a = matrix(a)._plain()
    structure, (_, address) = a._structure, a._values.held()
    _core.write(structure.place(), a.dtype.char, structure.pattern, address, path)


def generate(
    kind: str, size: int, *, seed: int = 1, dtype: Any = np.float64, device: Any = "cpu"
) -> Matrix:
    """A test matrix: 'poisson7', 'box27', 'elastic3', 'cloud' or 'rmat'."""
    framework, number = home_on(device)
    dtype = value_type(dtype)
    made = _core.generate(framework.place(number), dtype.char, kind, size, seed)
    return Matrix(adopted(made, dtype, framework, number))


def from_edges(
    sources: Array,
    targets: Array = None,
    weights: Array = None,
    *,
    shape: int | tuple[int, int] | None = None,
    repeats: str = "add",
    undirected: bool = False,
    dtype: Any = None,
) -> Matrix:
    """The CSR matrix with each edge's weight, or 1, at (source, target).

    Without `targets`, `sources` has a row for each edge. Without `shape`, the nodes run up to the
    highest that is named. Repeated edges 'add' up, 'overwrite' earlier ones, are to 'keep' or to
    'refuse'. An `undirected` edge is the same edge both ways, and stands at both places.
    """
    framework, sources = located(sources, "sources")
    device = framework.device(sources)
    if targets is None:
        if sources.ndim != 2 or sources.shape[1] != 2:
            raise ValueError(f"an edge list has two columns, and this is {tuple(sources.shape)}")
        sources, targets = sources[:, 0], sources[:, 1]
    indices = as_indices(device, sources=sources, targets=targets).values()
    sources, targets = (moved(each, framework, device) for each in indices)
    if sources.shape != targets.shape:
        raise ValueError(f"there are {len(sources)} sources and {len(targets)} targets")
    if weights is None:
        weights = framework.zeros(len(sources), value_type(dtype or np.float64), device) + 1
    if shape is None:
        shape = 1 + max(int(sources.max()), int(targets.max()), -1) if len(sources) else 0
    size = shape if isinstance(shape, tuple | list) else (shape, shape)

    def compressed(rows: Array, columns: Array, values: Array, format: str) -> Matrix:
        listed = described((values, (rows, columns)), size, None, dtype)
        structure, (_, address) = listed.structure, listed.held()
        made = Target(format, max(size) > NARROW_LIMIT, repeats).reached(
            lambda to: _core.convert(
                structure.place(), listed.dtype.char, structure.pattern, address, to
            )
        )
        return Matrix(adopted(made, listed.dtype, framework, device))

    if undirected:
        if size[0] != size[1]:
            raise ValueError(f"an undirected graph has a square matrix, not {tuple(size)}")
        xp = framework.xp
        upper = compressed(
            xp.minimum(sources, targets), xp.maximum(sources, targets), weights, "coo"
        )
        rows, columns = upper._structure.array("row_indices"), upper._structure.array("columns")
        apart = rows != columns
        sources = xp.concatenate([rows, columns[apart]])
        targets = xp.concatenate([columns, rows[apart]])
        weights = xp.concatenate([upper.values, upper.values[apart]])
    return compressed(sources, targets, weights, "csr")


class Assembler:
    """Collects entries in any order, and refills a frozen pattern with new ones."""

    def __init__(
        self, shape: tuple[int, int], *, dtype: Any = np.float64, device: Any = "cpu"
    ) -> None:
        self.shape = shape
        self.dtype = value_type(dtype)
        self._framework, self._device = home_on(device)
        self._state = _core.Assembler(self._place(), self.dtype.char, *shape)
        self._frozen: Matrix | None = None
        self._lock = threading.Lock()

    def insert(self, rows: Array, columns: Array, values: Array) -> None:
        """Takes triplets, or element matrices: `values[e]` at `rows[e]` and `columns[e]`.

        A batch with an entry outside the matrix is refused whole.
        """
        framework, values = located(values, "values", self._device)
        check_cast(framework.dtype(values), self.dtype, "values")
        rows, columns = as_indices(self._device, rows=rows, columns=columns).values()
        shapes = [tuple(array.shape) for array in (rows, columns, values)]
        wanted = shapes[0] + shapes[1][1:]
        if rows.ndim not in (1, 2) or rows.ndim != columns.ndim or shapes[2] != wanted:
            raise ValueError(f"rows, columns and values do not match: they are {shapes}")
        block = (1, 1) if rows.ndim == 1 else wanted[1:]
        flat = [each.reshape(-1) for each in (rows, columns, framework.plain(values, self.dtype))]
        vectors = [framework_of(array).vector(array) for array in flat]
        with self._lock:
            self._state.insert(framework.place(self._device), block, rows.itemsize == 8, *vectors)

    def assemble(
        self, format: str = "csr", *, repeats: str = "add", block: tuple[int, int] = (0, 0)
    ) -> Matrix:
        """The matrix of the insertions, which stay."""
        return self._built(format, repeats, block, False)

    def freeze(
        self, format: str = "csr", *, repeats: str = "add", block: tuple[int, int] = (0, 0)
    ) -> Matrix:
        """Assembles, keeps the pattern for `refill`, and discards the insertions."""
        self._frozen = self._built(format, repeats, block, True)
        return self._frozen

    def refill(self, values: Array = None) -> Array:
        """Gives the frozen matrix new values, and returns them for `update_values` elsewhere.

        They come from the insertions since, or from `values` for the indices of the last batch.
        """
        if self._frozen is None:
            raise ValueError("refill needs a pattern from freeze")
        result = self._framework.zeros(self._frozen.nnz, self.dtype, self._device)
        given = None
        if values is not None:
            framework, values = located(values, "values", self._device)
            check_cast(framework.dtype(values), self.dtype, "values")
            values = framework.plain(values, self.dtype).reshape(-1)
            values = moved(values, self._framework, self._device)
            given = self._framework.vector(values)
        with self._lock:
            self._state.refill(self._place(), given, self._framework.vector(result))
        self._frozen._values.replace(result)
        return result

    def _place(self) -> tuple[int, int]:
        return self._framework.place(self._device)

    def _built(self, format: str, repeats: str, block: tuple[int, int], freezes: bool) -> Matrix:
        target = Target(format, max(self.shape) > NARROW_LIMIT, repeats, block)
        with self._lock:
            made = target.reached(lambda to: self._state.assemble(self._place(), to, freezes))
        return Matrix(adopted(made, self.dtype, self._framework, self._device))
