"""A pattern with its plans, and the values on it. Several matrices may share either."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._arrays import CPU, FRAMEWORKS, INT32, INT64, Array, DType, Framework, Place, moved

Header: TypeAlias = dict[str, Any]
# A matrix's header, arrays and pattern, and any plan for products that was made with it.
Made: TypeAlias = tuple[Header, dict[str, Any], _core.Pattern, _core.Multiplier | None]

TRANSPOSED_FORMATS = {"csr": "csc", "csc": "csr", "coo": "coo", "bsr": "bsc", "bsc": "bsr"}


@dataclass(frozen=True)
class Target:
    """What a conversion is to make."""

    format: str = "csr"
    wide: bool = False
    repeats: str = "keep"
    block: tuple[int, int] = (0, 0)
    slice_rows: int = 32
    width: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.block, tuple | list) or len(self.block) != 2:
            raise TypeError(
                f"block is its rows and columns, such as (3, 3), and not {self.block!r}"
            )

    def reached(self, make: Callable[["Target"], Made]) -> Made:
        """With 64-bit indices if 32 do not suffice."""
        try:
            return make(self)
        except OverflowError:
            return make(replace(self, wide=True))


@contextmanager
def _between_waits(own: Place, other: Place) -> Iterator[Place]:
    _core.synchronize(own)
    yield other
    _core.synchronize(other)


class Structure:
    """The arrays' lengths are checked here, and their contents by the first plan."""

    def __init__(
        self,
        header: Header,
        arrays: dict[str, Array],
        size: int,
        framework: Framework,
        device: int,
        pattern: _core.Pattern | None = None,
    ) -> None:
        self.header = header
        self.arrays = arrays
        self.size = size
        self.framework = framework
        self.device = device
        self.format: str = header["format"]
        self.shape: tuple[int, int] = (header["rows"], header["cols"])
        self.wide: bool = header["wide_indices"] or header["wide_offsets"]
        self.may_move = framework.moves_arrays and device == CPU
        self.movable = tuple(arrays.values()) if self.may_move else ()
        self._ones: dict[tuple[int, DType], Array] = {}
        self._locate(pattern)

    def find_arrays(self) -> None:
        if self.may_move and self._addresses != [*map(self.framework.address, self.movable)]:
            self._locate(None)

    def _locate(self, pattern: _core.Pattern | None) -> None:
        framework, arrays = self.framework, self.arrays
        if pattern is None:
            vectors = {name: framework.vector(array) for name, array in arrays.items()}
            pattern = _core.Pattern(self.header, vectors, self.size, self.device)
        self.pattern = pattern
        self._plans: dict[tuple[str, bool], _core.Multiplier] = {}
        self._triangles: dict[tuple[str, bool, bool], _core.TrianglePlan | None] = {}
        self._addresses = [*map(framework.address, self.movable)]

    def place(self) -> Place:
        return self.framework.place(self.device)

    def beside(self, framework: Framework) -> AbstractContextManager[Place]:
        """For work on another framework's operands, whose stream may not be the matrix's."""
        own, place = self.place(), framework.place(self.device)
        return nullcontext(place) if own == place else _between_waits(own, place)

    def array(self, name: str) -> Array:
        if name in self.arrays:
            return self.arrays[name]
        return self.framework.empty(0, INT64 if self.wide else INT32, self.device)

    def ones(self, count: int, dtype: DType) -> Array:
        """For sums. The CPU keeps them, since passing new ones between its cores is slow."""
        if self.device != CPU or count > self.size:
            ones = self.framework.empty(count, dtype, self.device)
            ones[...] = 1
            return ones
        # A tensor that was made while PyTorch traced would not serve a later call.
        if (count, dtype) not in self._ones:
            self._ones[count, dtype] = np.ones(count, dtype)
        return self.framework.from_host(self._ones[count, dtype], CPU)

    def plan(self, char: str, values: int, transposed: bool, is_dense: bool) -> _core.Multiplier:
        """For products with a vector, or with a dense matrix."""
        by_column = self.format in ("csc", "bsc")
        may_scatter = transposed != by_column or self.format.endswith("coo")
        # The CPU scatters into a vector quickly, and repeatably.
        return self.plan_for(char, values, may_scatter and (is_dense or self.device >= 0))

    def plan_for(self, char: str, values: int, both_ways: bool = False) -> _core.Multiplier:
        if (char, both_ways) not in self._plans:
            self._plans[char, both_ways] = _core.Multiplier.inspected(
                self.place(), char, self.pattern, values, both_ways
            )
        return self._plans[char, both_ways]

    def triangle(
        self, char: str, values: int, lower: bool, unit: bool
    ) -> _core.TrianglePlan | None:
        """None at the first call for CSR on the CPU, where one solve is quicker without a plan."""
        key = (char, lower, unit)
        if key not in self._triangles and self.device == CPU and self.format == "csr":
            self._triangles[key] = None
        elif self._triangles.get(key) is None:
            self._triangles[key] = _core.TrianglePlan(
                self.place(), char, self.pattern, values, lower, unit
            )
        return self._triangles[key]

    @cached_property
    def transposed(self) -> "Structure":
        """The same arrays, read the other way. The format is among TRANSPOSED_FORMATS."""
        old = self.header
        header = old | {
            "format": TRANSPOSED_FORMATS[self.format],
            "rows": old["cols"],
            "cols": old["rows"],
        }
        if self.format in ("bsr", "bsc"):
            header["block_rows"], header["block_cols"] = old["block_cols"], old["block_rows"]
            header["blocks_by_column"] = not old["blocks_by_column"]
        names = {"columns": "row_indices", "row_indices": "columns"}
        arrays = {names.get(name, name): array for name, array in self.arrays.items()}
        return Structure(header, arrays, self.size, self.framework, self.device)

    def moved(self, framework: Framework, device: int) -> "Structure":
        arrays = {name: moved(array, framework, device) for name, array in self.arrays.items()}
        return Structure(self.header, arrays, self.size, framework, device)


class Values:
    """A matrix shares these with its transposes, which so follow its updates."""

    def __init__(self, structure: Structure, array: Array, packing: str | None = None) -> None:
        self.structure = structure
        self.dtype: DType = structure.framework.dtype(array)
        self.packing = packing
        self._pattern = structure.pattern
        # For vectors, by direction.
        self._multipliers: dict[bool, _core.Multiplier] = {}
        self._lock = threading.RLock()
        self._hold(array)

    def held(self) -> tuple[Array, int]:
        """The array and its address. Call it before using the structure's pattern or plans."""
        self.structure.find_arrays()
        if self.structure.may_move and self.current.has_moved():
            with self._lock:
                self._hold(self.current.array()[0])
        return self.current.array()

    def multiplier(self, transposed: bool, is_dense: bool = False) -> _core.Multiplier:
        """The quickest for a vector, or for a dense matrix."""
        structure, char = self.structure, self.dtype.char
        if is_dense:
            return structure.plan(char, self.held()[1], transposed, True)
        found = self._multipliers.get(transposed)
        if found is not None:
            return found
        with self._lock:
            _, address = self.held()
            if self.packing is None:
                found = self._multipliers[transposed] = structure.plan(
                    char, address, transposed, False
                )
            else:
                found = _core.Multiplier.optimized(
                    structure.place(), char, structure.pattern, address, transposed,
                    self.packing == "changing",
                )  # fmt: skip
                self._multipliers |= {False: found, transposed: found}
        return found

    def replace(self, array: Array) -> None:
        structure = self.structure
        with self._lock:
            if self.packing is not None:
                self._multipliers[False].update(
                    structure.place(), structure.framework.vector(array)
                )
            self._hold(array)

    def _hold(self, array: Array) -> None:
        structure = self.structure
        structure.find_arrays()
        if self._pattern is not structure.pattern and self.packing is None:
            self._pattern, self._multipliers = structure.pattern, {}
        # It also multiplies plain operands, for which Python's checks would take the most time.
        movable = (array, *structure.movable) if structure.may_move else ()
        self.current = _core.Held(
            structure, self.dtype, array, movable, FRAMEWORKS, self._multipliers
        )


def adopted(made: Made, dtype: DType, framework: Framework, device: int) -> Values:
    """A matrix that the library has made."""
    header, exported, pattern, plan = made
    arrays = {name: framework.from_core(array) for name, array in exported.items()}
    values = arrays.pop("values") if "values" in arrays else framework.empty(0, dtype, device)
    structure = Structure(header, arrays, values.shape[0], framework, device, pattern)
    if plan is not None:
        structure._plans[dtype.char, False] = plan
    return Values(structure, values)
