"""Matrices in and out: other packages' objects, raw arrays, edge lists, assembly and files."""

import gc
import pickle
import weakref
from xml.etree import ElementTree

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from hypothesis import given

import stipple
from samples import L, M, assert_same, dense, dominant, laplacian, matrices


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("format", ["csr", "csc", "coo", "bsr", "dia", "lil", "dok"])
def test_each_of_scipys_classes(format, kind):
    a = getattr(sp, f"{format}_{kind}")(M)
    assert_same(stipple.matrix(a).toarray(), M.toarray())


def test_blocks_stay_blocks(home):
    a = dominant(12).tobsr((2, 3))
    ours = home.matrix(a)
    assert_same(home.host(ours @ home.array(dense(12))), a @ dense(12))
    assert_same(ours.T.to_scipy().toarray(), a.T.toarray())


def test_arrays_are_shared_and_kept_alive(home):
    values, indices, offsets = map(home.array, (M.data, M.indices, M.indptr))
    a = stipple.matrix((values, indices, offsets), shape=M.shape)
    values *= 2
    del values, indices, offsets
    gc.collect()
    assert_same(home.host(a @ home.array([1.0, 2, 3, 4])), np.array([10.0, 0, 44]))


def test_scipys_arrays_are_shared_and_let_go():
    source = M.copy()
    a = stipple.matrix(source)
    assert np.shares_memory(a.values, source.data)
    assert np.shares_memory(a.to_scipy(copy=False).data, source.data)
    assert not np.shares_memory(a.to_scipy().data, source.data)
    values = weakref.ref(a.values)
    del a, source
    assert values() is None


def test_scipy_may_sort_its_matrix_afterwards():
    source = sp.csr_array(([1.0, 2, 4], [1, 0, 1], [0, 3]), shape=(1, 2))
    a = stipple.matrix(source)
    source.sum_duplicates()
    assert_same(a @ np.array([10.0, 100]), np.array([520.0]))


def test_a_result_outlives_its_matrix(home):
    values = home.matrix(M).asformat("csc").values
    gc.collect()
    home.matrix(-M).asformat("csc")
    assert_same(home.host(values), np.array([2.0, 3, 1, 4]))


def test_dense_and_integer_input(home):
    a = stipple.matrix(home.array(M.toarray().astype(int)))
    assert (a.format, a.nnz, a.dtype) == ("csr", 4, np.float64)
    with pytest.raises(ValueError, match="would round"):
        stipple.matrix(home.array([[2**53 + 1]]))


@pytest.mark.parametrize(
    ("indices", "offsets", "cause"),
    [
        ([0, 3], [0, 1, 2], "row 1.*column 3|column 3.*row 1"),
        ([0, -1], [0, 1, 2], "-1"),
        ([0, 1], [0, 2, 1], "offset"),
        ([0, 1], [0, 1, 900], "offset"),
        ([0, 1], [0, 2], "offsets has 2"),
        ([0], [0, 1, 2], "columns has 1"),
        ([0, 2**32], [0, 1, 2], "4294967296"),
    ],
)
def test_broken_arrays_are_refused(home, indices, offsets, cause):
    with pytest.raises(ValueError, match=cause):
        stipple.matrix(tuple(map(home.array, ([1.0, 1], indices, offsets))), shape=(2, 3))


def test_other_bad_input():
    with pytest.raises(TypeError, match="shape="):
        stipple.matrix(([1.0], [0], [0, 1]))
    with pytest.raises(OverflowError, match="64 bits"):
        stipple.matrix(([1.0], ([0], [0])), shape=(2**70, 3))
    with pytest.raises(TypeError, match="must hold integers"):
        stipple.matrix(([1.0], ([0.5], [0])), shape=(1, 1))
    with pytest.raises(ValueError, match="two dimensions"):
        stipple.matrix(np.ones(3))
    with pytest.raises(TypeError, match="not supported"):
        stipple.matrix([["a"]])
    with pytest.raises(TypeError, match="cannot be cast"):
        stipple.matrix([[1j]], dtype=float)


@given(a=matrices())
def test_the_ways_back(home, a):
    ours = home.matrix(a).optimize().H
    table = a.toarray().T.conj()
    assert_same(ours.to_scipy().toarray(), table)
    assert_same(home.host(pickle.loads(pickle.dumps(ours)).toarray()), table)
    assert_same(ours.to("cpu") @ np.eye(a.shape[0], dtype=a.dtype), table)


@given(a=matrices())
def test_the_way_back_to_torch(torch_home, a):
    assert_same(torch_home.host(torch_home.matrix(a).T.to_torch().to_dense()), a.T.toarray())


@pytest.mark.parametrize(("repeats", "weight"), [("add", 5), ("overwrite", 4), ("keep", 5)])
def test_repeated_edges(home, repeats, weight):
    edges = map(home.array, ([2, 0, 2], [0, 1, 0], [1.0, 2, 4]))
    a = stipple.from_edges(*edges, repeats=repeats)
    assert a.nnz == (3 if repeats == "keep" else 2)
    assert_same(home.host(a.toarray()), np.array([[0.0, 2, 0], [0, 0, 0], [weight, 0, 0]]))


def test_undirected_and_bad_edges(home):
    edges = home.array([[0, 1], [1, 0], [1, 1]])
    a = stipple.from_edges(edges, undirected=True, repeats="overwrite", shape=3, dtype="float32")
    assert_same(home.host(a.toarray()), np.array([[0, 1, 0], [1, 1, 0], [0, 0, 0]], np.float32))
    with pytest.raises(ValueError, match=r"\(0, 1\)|row 0"):
        stipple.from_edges(edges, undirected=True, repeats="refuse")
    with pytest.raises(ValueError, match=r"outside|range"):
        stipple.from_edges(edges, shape=1)
    assert stipple.from_edges(edges[:0]).shape == (0, 0)


def test_assembly_and_refilling(home):
    nodes = home.array([[0, 1], [1, 2]])
    elements = np.array([[[1.0, -1], [-1, 1]]] * 2)
    table = np.array([[1.0, -1, 0], [-1, 2, -1], [0, -1, 1]])
    parts = stipple.Assembler((3, 3), device=home.device)
    parts.insert(nodes, nodes, home.array(elements))
    with pytest.raises(ValueError, match="3"):
        parts.insert(home.array([0, 3]), home.array([0, 0]), home.array([1.0, 1]))
    assert_same(parts.assemble("ell").to_scipy().toarray(), table)
    a = parts.freeze()
    parts.refill(home.array(2 * elements))
    assert_same(a.to_scipy().toarray(), 2 * table)
    parts.insert(home.array([2]), home.array([1]), home.array([7.0]))
    parts.refill()
    assert_same(a.to_scipy().toarray(), np.array([[0.0, 0, 0], [0, 0, 0], [0, 7, 0]]))


@pytest.mark.parametrize("name", ["a.mtx", "größe 1.mtx.gz"])
@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_files_keep_every_digit(home, tmp_path, name, dtype):
    a = dominant(9, dtype) / 3
    stipple.write(tmp_path / name, home.matrix(a).T)
    assert_same(scipy.io.mmread(tmp_path / name, spmatrix=False).toarray(), a.T.toarray())
    read = stipple.read(str(tmp_path / name), device=home.device)
    assert read.device == home.device
    assert_same(read.to_scipy().toarray(), a.T.toarray())


def test_faults_of_files(tmp_path):
    with pytest.raises(FileNotFoundError):
        stipple.read(tmp_path / "missing.mtx")
    with pytest.raises(FileNotFoundError):
        stipple.write(tmp_path / "missing" / "a.mtx", M)
    path = tmp_path / "bad.mtx"
    path.write_bytes(b"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 \xff\n")
    with pytest.raises(ValueError, match=r"bad\.mtx.*3"):
        stipple.read(path)


def test_a_notebook_gets_a_picture(home):
    a = home.matrix(laplacian(30))
    assert ElementTree.fromstring(a._repr_svg_()).tag.endswith("svg")
    assert repr(a) == f"<stipple.Matrix 900 x 900 of float64, 4380 values in csr, on {home.device}>"
    assert "svg" in home.matrix(M[:0])._repr_svg_()


def test_generated_matrices(home):
    a = stipple.generate("poisson7", 3, dtype=np.float32, device=home.device)
    assert (a.shape, a.nnz, a.dtype, a.device) == ((27, 27), 135, np.float32, home.device)


def test_a_tensor_may_move_to_shared_memory():
    torch = pytest.importorskip("torch")
    values, indices, offsets = map(torch.tensor, (M.data, M.indices, M.indptr))
    a = stipple.matrix((values, indices, offsets), shape=M.shape)
    x = torch.tensor([1.0, 2, 3, 4], dtype=torch.float64)
    packed = a.optimize()
    for array in (values, indices, offsets):
        a @ x
        array.share_memory_()
        litter = [torch.full_like(array, 99) for _ in range(9)]
        assert (packed @ x).tolist() == (packed @ x[:, None])[:, 0].tolist() == [5, 0, 22]
        assert (a @ x).tolist() == [5, 0, 22], litter
        assert_same(a.to_scipy().toarray(), M.toarray())


def test_what_was_planned_follows_a_tensor_that_moves():
    torch = pytest.importorskip("torch")
    a = stipple.matrix(tuple(map(torch.tensor, (L.data, L.indices, L.indptr))), shape=L.shape)
    a, x = a + a, torch.tensor([1.0, 2, 3], dtype=torch.float64)
    for array in (a.values, *a._structure.arrays.values(), x):
        for form, lower in ((a, True), (a.T, False)):
            assert_same(stipple.solve_triangular(form, form @ x, lower=lower).numpy(), x.numpy())
        array.share_memory_()


def test_indices_that_move_away_and_back_are_followed_by_every_matrix():
    torch = pytest.importorskip("torch")
    a = stipple.matrix(tuple(map(torch.tensor, (M.data, M.indices, M.indptr))), shape=M.shape)
    twice, x = 2 * a, torch.tensor([1.0, 2, 3, 4], dtype=torch.float64)
    columns = a._structure.arrays["columns"]
    first, second = columns.data, columns.clone()
    columns.data = second
    a @ x
    columns.data = first
    second.zero_()
    assert (twice @ x).tolist() == [10, 0, 44]


def test_a_matrix_keeps_the_memory_that_its_tensors_give_up(torch_home):
    arrays = tuple(map(torch_home.array, (M.data, M.indices, M.indptr)))
    a, x = stipple.matrix(arrays, shape=M.shape), torch_home.array(np.arange(1.0, 5))
    for array in arrays:
        array.data = array.new_zeros(1)
    litter = [array.new_ones(8) for array in arrays * 9]
    assert (a @ x).tolist() == [5, 0, 22], litter


def test_an_optimized_matrix_shares_no_values():
    a = stipple.matrix(M).optimize()
    a.T.to_scipy(copy=False).data[:] = 0
    assert_same(a.toarray(), M.toarray())
