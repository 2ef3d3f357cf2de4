"""Matrices and arrays for the tests. Small integers keep every sum exact."""

import numpy as np
import scipy.sparse as sp
from hypothesis import strategies as st

DTYPES = [np.float32, np.float64, np.complex64, np.complex128]
PLAIN_FORMATS = [
    "csr", "csc", "coo", "interleaved-coo", "ell", "pitched-ell", "sliced-ell", "hacked-ell", "hyb",
    "dia", "sliced-dia", "dense",
]  # fmt: skip
BLOCK_FORMATS = ["bsr", "bsc", "blocked-ell"]

M = sp.csr_array(np.array([[2.0, 0, 1, 0], [0, 0, 0, 0], [0, 3, 0, 4]]))
L = sp.csr_array(np.array([[2.0, 0, 0], [1, 4, 0], [0, 3, 5]]))

seeds = st.integers(0, 2**32 - 1)
sizes = st.integers(0, 40)
dtypes = st.sampled_from(DTYPES)


def dense(shape, dtype=np.float64, seed=0):
    real, imaginary = np.random.default_rng(seed).integers(-4, 5, (2, *np.atleast_1d(shape)))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


@st.composite
def matrices(draw, rows=sizes, cols=sizes, formats=("csr", "csc", "coo")):
    """With repeats, stored zeros and entries in any order."""
    rows, cols, random = draw(rows), draw(cols), np.random.default_rng(draw(seeds))
    count = draw(st.integers(0, 200)) if rows * cols else 0
    index = draw(st.sampled_from([np.int32, np.int64]))
    i, j = (random.integers(0, max(size, 1), count).astype(index) for size in (rows, cols))
    values = dense(count, draw(dtypes), draw(seeds))
    format = draw(st.sampled_from(formats))
    if format == "coo":
        return sp.coo_array((values, (i, j)), shape=(rows, cols))
    outer, inner, lines = (i, j, rows) if format == "csr" else (j, i, cols)
    order = np.argsort(outer, kind="stable")
    offsets = np.searchsorted(outer[order], np.arange(lines + 1)).astype(index)
    kind = sp.csr_array if format == "csr" else sp.csc_array
    return kind((values[order], inner[order], offsets), shape=(rows, cols))


def laplacian(side):
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return sp.csr_array(sp.kronsum(line, line))


def dominant(size, dtype=np.float64, seed=0):
    """Unsymmetric, and easy to solve."""
    kept = np.random.default_rng(seed).random((size, size)) < 4 / size
    table = dense((size, size), dtype, seed) * kept
    return sp.csr_array((table + np.diag(np.ceil(abs(table).sum(1)) + 5)).astype(dtype))


def in_format(a, format):
    return a.asformat(format, block=(2, 2) if format in BLOCK_FORMATS else (0, 0), repeats="add")


def assert_same(found, wanted):
    np.testing.assert_array_equal(found, wanted, strict=True)


def assert_close(found, wanted, tolerance=1e-7):
    assert found.shape == wanted.shape
    assert np.linalg.norm(found - wanted) <= tolerance * np.linalg.norm(wanted)
