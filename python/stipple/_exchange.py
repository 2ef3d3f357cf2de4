"""To and from the sparse matrices of SciPy, CuPy and PyTorch."""

import importlib
import operator
import sys
from typing import TYPE_CHECKING, Any

from ._arrays import (
    CPU,
    INT64,
    NUMPY,
    Array,
    Framework,
    as_indices,
    as_values,
    cupy,
    framework_of,
    located,
    moved,
    torch,
)
from ._structure import Structure, Values

if TYPE_CHECKING:
    from ._matrix import Matrix

# The name of the array beside the offsets.
INNER_INDICES = {"csr": "columns", "csc": "row_indices", "bsr": "columns", "bsc": "row_indices"}


def _is_scipy_like(a: Any) -> bool:
    on_cpu, on_gpu = sys.modules.get("scipy.sparse"), sys.modules.get("cupyx.scipy.sparse")
    return bool((on_cpu and on_cpu.issparse(a)) or (on_gpu and on_gpu.issparse(a)))


def _is_sparse_tensor(a: Any) -> bool:
    return hasattr(a, "layout") and framework_of(a) is not NUMPY and "sparse" in str(a.layout)


def is_sparse(a: Any) -> bool:
    return hasattr(a, "_structure") or _is_scipy_like(a) or _is_sparse_tensor(a)


def described(a: Any, shape: Any, format: str | None, dtype: Any) -> Values:
    """Whatever `matrix` takes, not yet validated."""
    if _is_scipy_like(a):
        return _from_scipy(a, dtype)
    if _is_sparse_tensor(a):
        return _from_torch(a, dtype)
    if not isinstance(a, tuple):
        _, a = located(a, "the matrix")
        return _from_arrays("dense", a.shape, a, dtype)
    if shape is None:
        raise TypeError("a matrix that is given by its arrays needs shape=")
    match a:
        case (values, pair) if len(pair) == 2:
            return _from_arrays("coo", shape, values, dtype, row_indices=pair[0], columns=pair[1])
        case (values, indices, offsets) if format in (None, "csr", "csc"):
            return _from_compressed(format or "csr", shape, values, indices, offsets, dtype)
    raise TypeError(
        "arrays are (values, (rows, columns)), or (values, indices, offsets) of 'csr' or 'csc'"
    )


def _from_arrays(format: str, shape: Any, values: Any, dtype: Any, **indices: Any) -> Values:
    if len(shape) != 2:
        raise ValueError(f"a matrix has two dimensions, and this is {tuple(shape)}")
    framework, values = located(values, "values")
    device = framework.device(values)
    arrays = as_indices(device, **indices)
    dimensions = {"dense": 2, "bsr": 3, "bsc": 3}.get(format, 1)
    if values.ndim != dimensions or any(array.ndim != 1 for array in arrays.values()):
        raise ValueError(f"values must have {dimensions} dimensions here, and indices one")
    wide = any(framework_of(array).dtype(array) == INT64 for array in arrays.values())
    rows, cols = map(operator.index, shape)
    if max(abs(rows), abs(cols)) >= 2**63:
        raise OverflowError(f"the shape {(rows, cols)} does not fit in 64 bits")
    header = {"format": format, "rows": rows, "cols": cols}
    header |= {"wide_indices": wide, "wide_offsets": wide, "blocks_by_column": False}
    if dimensions == 3:
        header |= dict(zip(("blocks", "block_rows", "block_cols"), values.shape, strict=True))
    elif dimensions == 1:
        header["nnz"] = values.shape[0]
    values = framework.to_keep(as_values(values, dtype)).reshape(-1)
    arrays = {name: framework.to_keep(moved(x, framework, device)) for name, x in arrays.items()}
    return Values(Structure(header, arrays, values.shape[0], framework, device), values)


def _from_compressed(
    format: str, shape: Any, values: Any, indices: Any, offsets: Any, dtype: Any
) -> Values:
    arrays = {"offsets": offsets, INNER_INDICES[format]: indices}
    return _from_arrays(format, shape, values, dtype, **arrays)


def _from_scipy(a: Any, dtype: Any) -> Values:
    if a.format == "coo" and a.ndim == 2:
        return _from_arrays("coo", a.shape, a.data, dtype, row_indices=a.row, columns=a.col)
    if a.format not in INNER_INDICES:
        a = a.tocsr()
    used = int(a.indptr[-1])
    arrays = (a.data[:used], a.indices[:used], a.indptr)
    values = _from_compressed(a.format, a.shape, *arrays, dtype)
    # SciPy would read past the arrays of a broken matrix.
    values.structure.plan_for(values.dtype.char, values.held()[1])
    if a.has_canonical_format:
        return values
    # Many of SciPy's and CuPy's calls sort such a matrix in place.
    data, indices, offsets = (array.copy() for array in arrays)
    return _from_compressed(a.format, a.shape, data, indices, offsets, dtype)


def _from_torch(a: Any, dtype: Any) -> Values:
    format = str(a.layout).removeprefix("torch.sparse_")
    if a.dense_dim() > 0:
        raise ValueError("the entries of a matrix are numbers, and this tensor's are arrays")
    if torch().wants_gradient(a):
        raise RuntimeError("this tensor requires a gradient: detach it, and use stipple.torch")
    if format == "coo":
        indices = dict(zip(("row_indices", "columns"), a._indices(), strict=False))
        return _from_arrays(format, a.shape, a._values(), dtype, **indices)
    by_row = INNER_INDICES[format] == "columns"
    indices = a.col_indices() if by_row else a.row_indices()
    offsets = a.crow_indices() if by_row else a.ccol_indices()
    return _from_compressed(format, a.shape, a.values().detach(), indices, offsets, dtype)


def _arrays_of(a: "Matrix", framework: Framework, device: int, copy: bool = False) -> Any:
    """In the order of SciPy's constructors."""
    structure = a._structure

    def take(array: Array) -> Array:
        array = moved(array, framework, device)
        return framework.copy(array) if copy else array

    values = take(a.values)
    if a.format == "coo":
        return values, (take(structure.array("row_indices")), take(structure.array("columns")))
    if a.format == "bsr":
        values = values.reshape(-1, structure.header["block_rows"], structure.header["block_cols"])
    return values, take(structure.array(INNER_INDICES[a.format])), take(structure.array("offsets"))


def _among(a: "Matrix", *formats: str) -> "Matrix":
    """The matrix in one of these formats, with whole blocks by row, or else in CSR."""
    a = a._plain()
    header = a._structure.header
    has_odd_blocks = a.format == "bsr" and (
        header["blocks_by_column"]
        or a.shape[0] % header["block_rows"]
        or a.shape[1] % header["block_cols"]
    )
    return a if a.format in formats and not has_odd_blocks else a.asformat("csr")


def to_scipy(a: "Matrix", copy: bool) -> Any:
    copy = copy or a.is_optimized
    a = _among(a, "csr", "csc", "coo", "bsr")
    kind = getattr(importlib.import_module("scipy.sparse"), f"{a.format}_array")
    return kind(_arrays_of(a, NUMPY, CPU, copy and a._structure.device == CPU), shape=a.shape)


def to_cupy(a: "Matrix", copy: bool) -> Any:
    copy = copy or a.is_optimized
    a = _among(a, "csr", "csc", "coo")
    if max(*a.shape, a.nnz) >= 2**31:
        raise OverflowError("CuPy's sparse matrices have 32-bit indices, which are too few")
    own = a._structure.device
    arrays = _arrays_of(a, cupy(), cupy().current_device() if own == CPU else own, copy)
    kind = getattr(importlib.import_module("cupyx.scipy.sparse"), f"{a.format}_matrix")
    return kind(arrays, shape=a.shape)


def to_torch(a: "Matrix") -> Any:
    # PyTorch's kernels count on sorted indices without repeats.
    a = _among(a, "csr", "csc", "coo", "bsr")
    a = a.asformat(a.format, repeats="add")
    xp = torch().xp
    values, *indices = _arrays_of(a, torch(), a._structure.device)
    if a.format == "coo":
        return xp.sparse_coo_tensor(
            xp.stack(indices[0]), values, a.shape, is_coalesced=True, check_invariants=False
        )
    layout = getattr(xp, f"sparse_{a.format}")
    return xp.sparse_compressed_tensor(
        *reversed(indices), values, a.shape, layout=layout, check_invariants=False
    )
