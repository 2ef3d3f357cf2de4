from collections.abc import Mapping
from os import PathLike
from typing import Any, TypeAlias

from ._arrays import DType
from ._dense import Layout
from ._structure import Made, Structure, Target, Values

_Place: TypeAlias = tuple[int, int]
_Vector: TypeAlias = tuple[int, int]
_Operand: TypeAlias = tuple[Pattern, int, bool, bool]
_Path: TypeAlias = str | PathLike[str]

version: str

def cuda_available() -> bool: ...
def cuda_device_count() -> int: ...
def overlap(at: int, size: int, other: int, other_size: int, /) -> bool: ...
def synchronize(place: _Place, /) -> None: ...
def run_command(words: list[bytes], /) -> int: ...
def convert(place: _Place, type: str, a: Pattern, values: int, to: Target, /) -> Made: ...
def combine(
    place: _Place, type: str, operation: str, a: _Operand, b: _Operand, wide: bool, /
) -> Made: ...
def scale_lines(
    place: _Place, type: str, a: Pattern, values: _Vector, of_rows: bool, by: _Vector, /
) -> None: ...
def generate(place: _Place, type: str, kind: str, size: int, seed: int, /) -> Made: ...
def read(place: _Place, path: _Path, type: str | None, /) -> tuple[str, Made]: ...
def write(place: _Place, type: str, a: Pattern, values: int, path: _Path, /) -> None: ...
def draw(place: _Place, type: str, a: Pattern, values: int, caption: str, /) -> str: ...

class Framework:
    def __init__(self, package: Any, own_types: dict[DType, Any], /) -> None: ...
    def is_plain(self, x: Any, dtype: DType, /) -> bool: ...
    def device(self, x: Any, /) -> int: ...
    def address(self, x: Any, /) -> int: ...
    def place(self, device: int, /) -> _Place: ...
    def is_writable(self, x: Any, /) -> bool: ...
    def wants_gradient(self, x: Any, /) -> bool: ...
    def mark_written(self, x: Any, /) -> None: ...

class Held:
    def __init__(
        self,
        structure: Structure,
        dtype: DType,
        array: Any,
        movable: tuple[Any, ...],
        frameworks: Mapping[type, Framework],
        multipliers: dict[bool, Multiplier],
        /,
    ) -> None: ...
    def array(self) -> tuple[Any, int]: ...
    def has_moved(self) -> bool: ...
    def multiply(
        self,
        owner: Values,
        transposed: bool,
        conjugated: bool,
        x: Any,
        y: Any,
        factors: tuple[complex, complex] | None,
        /,
    ) -> Any: ...

class Pattern:
    def __init__(
        self, header: dict[str, Any], arrays: dict[str, _Vector], values: int, device: int, /
    ) -> None: ...

class Multiplier:
    @staticmethod
    def inspected(
        place: _Place, type: str, a: Pattern, values: int, transpose: bool, /
    ) -> Multiplier: ...
    @staticmethod
    def optimized(
        place: _Place, type: str, a: Pattern, values: int, transpose: bool, changing: bool, /
    ) -> Multiplier: ...
    def update(self, place: _Place, values: _Vector, /) -> None: ...
    def multiply_vector(
        self,
        place: _Place,
        type: str,
        values: int,
        transposed: bool,
        conjugated: bool,
        x: int,
        y: int,
        alpha: complex,
        beta: complex,
        /,
    ) -> None: ...
    def multiply_dense(
        self,
        place: _Place,
        type: str,
        values: int,
        transposed: bool,
        conjugated: bool,
        x: Layout,
        y: Layout,
        alpha: complex,
        beta: complex,
        count: int,
        value_step: int,
        /,
    ) -> None: ...
    def copy_diagonal(
        self, place: _Place, a: Pattern, values: int, offset: int, to: _Vector, /
    ) -> None: ...
    def sample(
        self,
        place: _Place,
        transposed: bool,
        left: Layout,
        right: Layout,
        to: _Vector,
        count: int,
        /,
    ) -> None: ...

class Assembler:
    def __init__(self, place: _Place, type: str, rows: int, cols: int, /) -> None: ...
    def insert(
        self, place: _Place, block: tuple[int, ...], wide: bool, /, *arrays: _Vector
    ) -> None: ...
    def assemble(self, place: _Place, to: Target, freezes: bool, /) -> Made: ...
    def refill(self, place: _Place, values: _Vector | None, to: _Vector, /) -> None: ...

def solve_once(
    place: _Place,
    type: str,
    a: Pattern,
    values: int,
    lower: bool,
    unit: bool,
    b: Layout,
    x: Layout,
    /,
) -> None: ...

class TrianglePlan:
    def __init__(
        self, place: _Place, type: str, a: Pattern, values: int, lower: bool, unit: bool, /
    ) -> None: ...
    def solve(self, place: _Place, values: int, b: Layout, x: Layout, /) -> None: ...

class Triangle:
    def __init__(
        self,
        place: _Place,
        type: str,
        a: Pattern,
        values: int,
        lower: bool,
        unit: bool,
        adjoint: bool,
        /,
    ) -> None: ...
    def apply(self, place: _Place, b: Layout, x: Layout, /) -> None: ...
    def update(self, place: _Place, values: _Vector, /) -> None: ...

class Factors:
    def __init__(
        self,
        place: _Place,
        type: str,
        a: Pattern,
        values: int,
        kind: str,
        options: dict[str, Any],
        adjoint: bool,
        /,
    ) -> None: ...
    def apply(self, place: _Place, b: Layout, x: Layout, /) -> None: ...
    def update(self, place: _Place, values: _Vector, /) -> None: ...
    def triangle(self, place: _Place, lower: bool, /) -> Made: ...

class Solver:
    def __init__(
        self, place: _Place, type: str, a: tuple[Any, ...], settings: Any, is_brief: bool, /
    ) -> None: ...
    def solve(self, place: _Place, b: _Vector, x: _Vector, /) -> tuple[Any, ...]: ...
    def precondition(self, place: _Place, r: _Vector, z: _Vector, /) -> None: ...
    def update(self, place: _Place, values: _Vector, /) -> None: ...
