"""A pattern with its plans, and the values on it. Several matrices may share either."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from . import _core
from ._arrays import CPU, INT32, INT64, Array, DType, Framework, Place, moved

Header: TypeAlias = dict[str, Any]
Made: TypeAlias = tuple[Header, dict[str, Any]]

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


class Structure:
    """The arrays' lengths are checked here, and their contents by the first plan."""

    def __init__(
        self, header: Header, arrays: dict[str, Array], size: int, framework: Framework, device: int
    ) -> None:
        self.header = header
        self.arrays = arrays
        self.size = size
        self.framework = framework
        self.device = device
        self.format: str = header["format"]
        self.shape: tuple[int, int] = (header["rows"], header["cols"])
        self.wide: bool = header["wide_indices"] or header["wide_offsets"]
        self._addresses: list[int] | None = None
        self.find_arrays()

    def find_arrays(self) -> None:
        addresses = [*map(self.framework.address, self.arrays.values())]
        if addresses != self._addresses:
            vectors = {name: self.framework.vector(array) for name, array in self.arrays.items()}
            self.pattern = _core.Pattern(self.header, vectors, self.size, self.device)
            self._plans: dict[tuple[str, bool], _core.Multiplier] = {}
            self._addresses = addresses

    def place(self) -> Place:
        return self.framework.place(self.device)

    @contextmanager
    def beside(self, framework: Framework) -> Iterator[Place]:
        """For work on another framework's operands, whose stream may not be the matrix's."""
        own, place = self.place(), framework.place(self.device)
        if own == place:
            yield place
            return
        _core.synchronize(own)
        yield place
        _core.synchronize(place)

    def array(self, name: str) -> Array:
        if name in self.arrays:
            return self.arrays[name]
        return self.framework.empty(0, INT64 if self.wide else INT32, self.device)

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
        # One attribute, so that another thread's update cannot part the two.
        self._held: tuple[Array, int] = (array, structure.framework.address(array))
        self._may_move = structure.framework.moves_arrays and structure.device == CPU
        self._pattern = structure.pattern
        # For vectors, by direction.
        self._multipliers: dict[bool, _core.Multiplier] = {}
        self._packing_lock = threading.Lock()

    def held(self) -> tuple[Array, int]:
        """The array and its address. Call it before using the structure's pattern or plans."""
        if not self._may_move:
            return self._held
        structure, (array, _) = self.structure, self._held
        structure.find_arrays()
        if self._pattern is not structure.pattern and self.packing is None:
            self._pattern, self._multipliers = structure.pattern, {}
        return array, structure.framework.address(array)

    def multiplier(self, transposed: bool) -> _core.Multiplier:
        """The quickest for a vector."""
        found = self._multipliers.get(transposed)
        if found is not None:
            return found
        with self._packing_lock:
            structure, char, (_, address) = self.structure, self.dtype.char, self.held()
            if self.packing is None:
                found = self._multipliers[transposed] = structure.plan(
                    char, address, transposed, False
                )
            else:
                found = _core.Multiplier.optimized(
                    structure.place(), char, structure.pattern, address, transposed,
                    self.packing == "changing",
                )  # fmt: skip
                self._multipliers = {False: found, transposed: found}
        return found

    def replace(self, array: Array) -> None:
        framework = self.structure.framework
        with self._packing_lock:
            if self.packing is not None:
                self._multipliers[False].update(self.structure.place(), framework.vector(array))
            self._held = (array, framework.address(array))


def adopted(made: Made, dtype: DType, framework: Framework, device: int) -> Values:
    """A matrix that the library has made."""
    header, exported = made
    arrays = {name: framework.from_dlpack(array) for name, array in exported.items()}
    values = arrays.pop("values") if "values" in arrays else framework.empty(0, dtype, device)
    return Values(Structure(header, arrays, values.shape[0], framework, device), values)
