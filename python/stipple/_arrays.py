"""NumPy's, CuPy's and PyTorch's arrays behind one interface, and the rules for their types."""

import importlib
import importlib.util
import sys
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from . import _core

Array: TypeAlias = Any
DType: TypeAlias = np.dtype[Any]
Place: TypeAlias = tuple[int, int]

CPU = -1
VALUE_TYPES = tuple(np.dtype(char) for char in "fdFD")
INT32, INT64 = np.dtype(np.int32), np.dtype(np.int64)


def name_of(device: int) -> str:
    return "cpu" if device == CPU else f"cuda:{device}"


class NumPy(_core.Framework):
    """The other frameworks override what they do differently. The core has the rest."""

    xp: Any = np
    # Whether the memory of an array on the CPU may be swapped for other memory.
    moves_arrays = False

    def asarray(self, x: Any) -> Array:
        return self.xp.asarray(x)

    def dtype(self, x: Array) -> DType:
        dtype: DType = x.dtype
        return dtype

    def current_device(self) -> int:
        return CPU

    def empty(self, shape: int | tuple[int, ...], dtype: DType, device: int) -> Array:
        return np.empty(shape, dtype)

    def result_for(self, x: Array, shape: tuple[int, ...], dtype: DType) -> Array:
        """Unwritten, for an operation on x."""
        return self.empty(shape, dtype, self.device(x))

    def from_host(self, x: Array, device: int) -> Array:
        return x

    def to_host(self, x: Array) -> Array:
        return x

    def from_dlpack(self, x: Any) -> Array:
        return self.xp.from_dlpack(x)

    def from_core(self, x: Any) -> Array:
        """An array that the core has exported, and for which no stream need wait."""
        return self.xp.from_dlpack(x)

    def copy(self, x: Array, dtype: DType | None = None) -> Array:
        """The copy is plain."""
        result = self.empty(x.shape, self.dtype(x) if dtype is None else dtype, self.device(x))
        result[...] = x
        return result

    def plain(self, x: Array, dtype: DType) -> Array:
        return x if self.is_plain(x, dtype) else self.copy(x, dtype)

    def to_keep(self, x: Array) -> Array:
        """The same memory, as a matrix holds it."""
        return x

    def zeros(self, shape: int | tuple[int, ...], dtype: DType, device: int) -> Array:
        result = self.empty(shape, dtype, device)
        result[...] = 0
        return result

    def vector(self, x: Array) -> tuple[int, int]:
        """A plain vector, as the core takes it."""
        return (self.address(x), x.shape[0])


class CuPy(NumPy):
    def __init__(self) -> None:
        self.xp = importlib.import_module("cupy")
        super().__init__(self.xp, {})
        self._current_device = self.xp.cuda.runtime.getDevice

    def current_device(self) -> int:
        return int(self._current_device())

    def empty(self, shape: int | tuple[int, ...], dtype: DType, device: int) -> Array:
        if device == self._current_device():
            return self.xp.ndarray(shape, dtype)
        with self.xp.cuda.Device(device):
            return self.xp.ndarray(shape, dtype)

    def from_host(self, x: Array, device: int) -> Array:
        with self.xp.cuda.Device(device):
            return self.xp.asarray(x, blocking=True)

    def to_host(self, x: Array) -> Array:
        return x.get()


class Torch(NumPy):
    # Sending a tensor to another process moves it to shared memory.
    moves_arrays = True

    def __init__(self) -> None:
        self.xp = torch = importlib.import_module("torch")
        integers = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
        names = ["bool", *integers, "float16", "float32", "float64", "complex64", "complex128"]
        self.own_types = {np.dtype(name): getattr(torch, name) for name in names}
        self._types = {own: dtype for dtype, own in self.own_types.items()}
        self._types[torch.bfloat16] = np.dtype(np.float16)
        super().__init__(torch, self.own_types)
        self._devices = cache(lambda device: torch.device(name_of(device)))

    def to_keep(self, x: Array) -> Array:
        # The user's tensor may be given other memory, or refer to the matrix.
        return x.detach()

    def check_dense(self, x: Array) -> None:
        if x.layout is not self.xp.strided:
            raise TypeError("a dense array is needed here, and this tensor is sparse")

    def asarray(self, x: Any) -> Array:
        self.check_dense(x)
        if self.wants_gradient(x):
            raise RuntimeError(
                "this tensor requires a gradient, which the call would lose: "
                "detach it, or use stipple.torch"
            )
        return x

    def dtype(self, x: Array) -> DType:
        if x.dtype not in self._types:
            raise TypeError(f"arrays of {x.dtype} are not supported")
        return self._types[x.dtype]

    def current_device(self) -> int:
        return int(self.xp.cuda.current_device())

    def empty(self, shape: int | tuple[int, ...], dtype: DType, device: int) -> Array:
        return self.xp.empty(shape, dtype=self.own_types[dtype], device=self._devices(device))

    def result_for(self, x: Array, shape: tuple[int, ...], dtype: DType) -> Array:
        # A subclass decides what its results are.
        return x.new_empty(shape, dtype=self.own_types[dtype])

    def from_host(self, x: Array, device: int) -> Array:
        shared = self.xp.from_numpy(x if x.flags.writeable else x.copy())
        return shared if device == CPU else shared.to(self._devices(device))

    def to_host(self, x: Array) -> Array:
        return x.numpy(force=True)

    def from_core(self, x: Any) -> Array:
        # Given more than a capsule, PyTorch builds a Stream to hand to the exporter.
        return self.xp.from_dlpack(x.__dlpack__())


Framework: TypeAlias = NumPy
NUMPY = NumPy(np, {})
cupy = cache(CuPy)
torch = cache(Torch)

# Filled as types are met.
FRAMEWORKS: dict[type, Framework] = {np.ndarray: NUMPY}


def framework_of(x: Any) -> Framework:
    """NumPy takes whatever is no other's."""
    if (known := FRAMEWORKS.get(type(x))) is not None:
        return known
    for module, name, framework in (("torch", "Tensor", torch), ("cupy", "ndarray", cupy)):
        if isinstance(x, getattr(sys.modules.get(module), name, ())):
            FRAMEWORKS[type(x)] = framework()
    return FRAMEWORKS.get(type(x), NUMPY)


def located(x: Any, name: str, device: int | None = None) -> tuple[Framework, Array]:
    """An array with its framework. It must lie on `device`, if that is given."""
    framework = framework_of(x)
    x = framework.asarray(x)
    if device is not None:
        check_device(name, framework.device(x), device)
    return framework, x


def check_device(name: str, found: int, wanted: int) -> None:
    if found != wanted:
        raise ValueError(
            f"operands are on different devices: {name} is on {name_of(found)}, "
            f"and the matrix on {name_of(wanted)}"
        )


def moved(x: Array, to: Framework, device: int) -> Array:
    """A plain array in another framework or on another device. It is shared where it can be."""
    own = framework_of(x)
    if own.device(x) == device and own is to:
        return x
    if own.device(x) == device != CPU:
        return to.from_dlpack(x)
    return to.from_host(own.to_host(x), device)


def home_on(device: Any, present: Framework = NUMPY) -> tuple[Framework, int]:
    """The framework that is to hold a matrix's arrays on a device that the user has named."""
    kind, _, number = str(device).partition(":")
    if kind == "cpu":
        return (present if isinstance(present, Torch) else NUMPY), CPU
    if kind != "cuda" or not (number == "" or number.isdecimal()):
        raise ValueError(f"the device {device!r} is none of 'cpu', 'cuda' and 'cuda:N'")
    if not _core.cuda_available():
        raise RuntimeError("there is no usable GPU, or stipple was built without CUDA")
    if number and int(number) >= _core.cuda_device_count():
        raise RuntimeError(f"there is no GPU {number} among the {_core.cuda_device_count()} here")
    if present is NUMPY:
        if "torch" in sys.modules and "cupy" not in sys.modules:
            present = torch()
        elif importlib.util.find_spec("cupy"):
            present = cupy()
        elif importlib.util.find_spec("torch"):
            present = torch()
        else:
            raise RuntimeError("arrays on a GPU need CuPy or PyTorch")
    return present, int(number) if number else present.current_device()


@cache
def promoted(*dtypes: DType) -> DType:
    """NumPy's type for the result, or the value type that stands in for it."""
    result = np.result_type(*dtypes)
    if result.kind in "biu":
        return np.dtype(np.float64)
    result = np.result_type(result, np.float32) if result.kind == "f" else result.newbyteorder("=")
    if result not in VALUE_TYPES:
        raise TypeError(f"values of {result} are not supported")
    return np.dtype(result.char)


def as_values(x: Array, dtype: Any = None) -> Array:
    """A plain array of a value type. Unless one is named, no value changes."""
    framework = framework_of(x)
    given = framework.dtype(x)
    if dtype is not None:
        wanted = value_type(dtype)
        check_cast(given, wanted, "the values")
        return framework.plain(x, wanted)
    result = framework.plain(x, promoted(given))
    if given.kind in "iu" and given.itemsize == 8 and bool((abs(result) >= 2**53).any()):
        raise ValueError("float64 would round these integers; pass dtype= to allow that")
    return result


def value_type(dtype: Any) -> DType:
    """One that the user has named, in NumPy's or PyTorch's way."""
    is_torchs = not isinstance(dtype, np.dtype) and "torch." in str(dtype)
    result = np.dtype(str(dtype).removeprefix("torch.") if is_torchs else dtype)
    if result not in VALUE_TYPES:
        raise TypeError(f"dtype must be float32, float64, complex64 or complex128, not {dtype}")
    return np.dtype(result.char)


def check_cast(given: DType, wanted: DType, name: str) -> None:
    if given != wanted and not np.can_cast(given, wanted, "same_kind"):
        raise TypeError(f"{name} cannot be cast from {given} to {wanted}")


def as_indices(device: int, **given: Any) -> dict[str, Array]:
    """Plain arrays of one index type."""
    arrays = {name: located(x, name, device) for name, x in given.items()}
    common: DType = INT32
    for name, (framework, x) in arrays.items():
        dtype = framework.dtype(x)
        if dtype.kind not in "iu" and 0 not in x.shape:
            raise TypeError(f"{name} must hold integers, not {dtype}")
        if dtype != INT32 and not np.can_cast(dtype, INT32):
            common = INT64
    return {name: framework.plain(x, common) for name, (framework, x) in arrays.items()}
