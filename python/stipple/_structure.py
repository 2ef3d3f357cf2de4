"""A pattern with its plans, and the values on it. Several matrices may share either."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from . import _core
from ._arrays import INT32, INT64, Array, DType, Framework, moved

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
        vectors = {name: framework.vector(array) for name, array in arrays.items()}
        self.pattern = _core.Pattern(header, vectors, size, device)
        self._plans: dict[tuple[str, bool], _core.Multiplier] = {}

    def place(self) -> tuple[int, int]:
        return self.framework.place(self.device)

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
        self.held: tuple[Array, int] = (array, structure.framework.address(array))
        # For vectors, by direction.
        self.multipliers: dict[bool, _core.Multiplier] = {}

    def multiplier(self, transposed: bool) -> _core.Multiplier:
        """The quickest for a vector."""
        if transposed not in self.multipliers:
            structure, char, (_, address) = self.structure, self.dtype.char, self.held
            if self.packing is None:
                self.multipliers[transposed] = structure.plan(char, address, transposed, False)
            else:
                packed = _core.Multiplier.optimized(
                    structure.place(), char, structure.pattern, address, transposed,
                    self.packing == "changing",
                )  # fmt: skip
                self.multipliers = {False: packed, transposed: packed}
        return self.multipliers[transposed]

    def replace(self, array: Array) -> None:
        framework = self.structure.framework
        if self.packing is not None:
            self.multipliers[False].update(self.structure.place(), framework.vector(array))
        self.held = (array, framework.address(array))


def adopted(made: Made, dtype: DType, framework: Framework, device: int) -> Values:
    """A matrix that the library has made."""
    header, exported = made
    arrays = {name: framework.from_dlpack(array) for name, array in exported.items()}
    values = arrays.pop("values") if "values" in arrays else framework.empty(0, dtype, device)
    return Values(Structure(header, arrays, values.shape[0], framework, device), values)
