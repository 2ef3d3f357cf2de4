"""Products with a dense result."""

import gc
import threading
import tracemalloc
import weakref

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import stipple
from samples import (
    BLOCK_FORMATS,
    PLAIN_FORMATS,
    M,
    assert_same,
    dense,
    dominant,
    dtypes,
    in_format,
    laplacian,
    matrices,
    seeds,
)

tails = st.sampled_from([(), (0,), (1,), (5,), (17,)])


@given(a=matrices(), dtype=dtypes, tail=tails, seed=seeds, optimized=st.booleans())
def test_each_form_agrees_with_numpy(home, a, dtype, tail, seed, optimized):
    ours, table = home.matrix(a), a.toarray()
    ours = ours.optimize() if optimized else ours
    forms = [
        (ours, table),
        (ours.T, table.T),
        (ours.H, table.T.conj()),
        (ours.conj(), table.conj()),
    ]
    for form, wanted in forms:
        x = dense((wanted.shape[1], *tail), dtype, seed)
        assert_same(home.host(form @ home.array(x)), wanted @ x)
        x = dense((*tail, wanted.shape[0]), dtype, seed)
        assert_same(home.host(home.array(x) @ form), x @ wanted)


@pytest.mark.parametrize("format", PLAIN_FORMATS + BLOCK_FORMATS)
def test_every_format_multiplies_and_converts_back(home, format):
    a = dominant(12, np.complex128)[:9]
    ours = in_format(home.matrix(a), format)
    assert (ours.format, ours.device) == (format, home.device)
    for form, table in ((ours, a.toarray()), (ours.H, a.toarray().T.conj())):
        assert_same(home.host(form.toarray()), table)
        assert_same(form.to_scipy().toarray(), table)
        for tail in ((), (3,)):
            x = dense((table.shape[1], *tail), np.complex128)
            assert_same(home.host(form @ home.array(x)), table @ x)
            assert_same(home.host(form.optimize() @ home.array(x)), table @ x)


def test_batches_keep_their_dimensions(home):
    x = dense((2, 3, 4, 5))
    assert_same(home.host(home.matrix(M) @ home.array(x)), M.toarray() @ x)
    assert_same(home.host(home.array(x[..., :3]) @ home.matrix(M)), x[..., :3] @ M.toarray())


def test_strided_operands(home):
    a, table = home.matrix(M), dense((8, 8))
    held = home.array(table)
    for part in (np.s_[::2, 3], np.s_[2, 1:5], np.s_[1::2, 2:7], np.s_[:4, ::3], np.s_[:4, 1:2]):
        assert_same(home.host(a @ held[part]), M @ table[part])
        assert_same(home.host(a @ held.T[part]), M @ table.T[part])
    turned = home.array(table[:, :4]).T
    assert_same(home.host(a @ turned), M @ table[:, :4].T)


def test_numpys_odd_arrays():
    a, x = stipple.matrix(M), np.array([1.0, 2, 3, 4])
    frozen = x.copy()
    frozen.flags.writeable = False
    misaligned = np.frombuffer(b"\0" + x.tobytes(), offset=1)
    for odd in (frozen, misaligned, x.astype(">f8"), x[::-1].copy()[::-1], [1, 2, 3, 4]):
        assert_same(a @ odd, np.array([5.0, 0, 22]))
    assert_same(a @ np.broadcast_to(2.0, 4), np.array([6.0, 0, 14]))
    assert_same([1, 2, 3] @ a, np.array([2.0, 9, 1, 12]))


def test_a_tensors_lazy_conjugate(torch_home):
    x = dense(4, np.complex128)
    a, held = torch_home.matrix(M.astype(complex)), torch_home.array(x)
    assert_same(torch_home.host(a @ held.conj()), M @ x.conj())
    assert_same(torch_home.host(torch_home.matrix(M) @ held.conj().imag), M @ -x.imag)


@pytest.mark.parametrize("dtype", [bool, np.int8, np.int32, np.int64, np.float16])
def test_other_types_follow_numpys_promotion(home, dtype):
    a, x = M.astype(np.float32), np.array([1, 0, 1, 1], dtype)
    assert_same(home.host(home.matrix(a) @ home.array(x)), a.toarray() @ x)


@given(a=matrices(), tail=tails, alpha=st.integers(-2, 2), beta=st.integers(-2, 2))
def test_multiply_updates_out(home, a, tail, alpha, beta):
    x, y = (dense((size, *tail), a.dtype, size) for size in reversed(a.shape))
    out = home.array(y if beta else y * np.nan)
    assert stipple.multiply(home.matrix(a), home.array(x), out=out, alpha=alpha, beta=beta) is out
    assert_same(home.host(out), alpha * (a.toarray() @ x) + beta * y)


def test_out_may_be_strided_or_be_the_operand(home):
    a, x = dominant(6), dense(6)
    held = home.array(x)
    stipple.multiply(home.matrix(a), held, out=held, beta=1)
    assert_same(home.host(held), a @ x + x)
    wide = home.array(np.ones(12))
    stipple.multiply(home.matrix(a), home.array(x), out=wide[::2], beta=2)
    assert_same(home.host(wide), np.column_stack([a @ x + 2, np.ones(6)]).ravel())


def test_a_matrix_out_may_be_turned_or_overlap_the_operand(home):
    a, x = dominant(6), dense((7, 3))
    held = home.array(x)
    stipple.multiply(home.matrix(a), held[:6], out=held[1:], beta=1)
    assert_same(home.host(held[1:]), a @ x[:6] + x[1:])
    turned = home.array(np.zeros((3, 6))).T
    stipple.multiply(home.matrix(a), home.array(x[:6]), out=turned)
    assert_same(home.host(turned), a @ x[:6])
    with pytest.raises(ValueError, match=r"out is \(3, 6\)"):
        stipple.multiply(home.matrix(a), home.array(x[:6]), out=turned.T)


@pytest.mark.parametrize("tail", [(), (1,), (2,)])
def test_a_result_is_an_ordinary_tensor(torch_home, tail):
    torch, a, x = torch_home.xp, torch_home.matrix(M), torch_home.array(dense((4, *tail)))
    y, plain = a @ x, x.new_empty((3, *tail))
    assert (y.stride(), y.device, y.is_inference()) == (plain.stride(), plain.device, False)
    assert y.resize_(1000).shape == (1000,)
    with torch.inference_mode():
        assert (a @ x).is_inference()


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_subclass_of_tensor_comes_back_as_in_pytorch(torch_home, dtype):
    class Tagged(torch_home.kind):
        pass

    a, x = torch_home.matrix(M), torch_home.array(dense(4).astype(dtype))
    square, tagged = a.T @ a, x.as_subclass(Tagged)
    for y in (
        a @ tagged,
        tagged @ a.T,
        stipple.solve_triangular(square, tagged, unit_diagonal=True),
    ):
        assert type(y) is Tagged
    assert_same(torch_home.host(a @ tagged), torch_home.host(a @ x))
    assert type(a @ torch_home.xp.nn.Parameter(x, requires_grad=False)) is torch_home.kind


@pytest.mark.parametrize("tail", [(), (2,)])
def test_autograd_sees_plain_operands(torch_home, tail):
    a, x = torch_home.matrix(M), torch_home.array(dense((4, *tail)))
    out = a @ x
    weight = out.clone().requires_grad_()
    saved = (weight * out).sum()
    stipple.multiply(a, x, out=out)
    with pytest.raises(RuntimeError, match="inplace"):
        saved.backward()
    with pytest.raises(RuntimeError, match="requires a gradient"):
        stipple.multiply(a, x, out=weight)
    assert (a @ x.requires_grad_()).requires_grad


@pytest.mark.parametrize("table", [True, False])
def test_which_tensors_are_plain(torch_home, monkeypatch, table):
    torch, double = torch_home.xp, np.dtype(np.float64)
    if not table:
        # As in older releases.
        monkeypatch.setattr(torch.Tensor, "__dlpack_c_exchange_api__", None, raising=False)
    framework, x = stipple._arrays.Torch(), torch_home.array(dense((4, 6)))
    for part in (
        x,
        x.T,
        x[1:],
        x[:, 1],
        x[:, :1],
        x[:1, :3],
        x[:0, ::2],
        x[0].expand(2, 6),
        x[0, 1],
    ):
        assert framework.is_plain(part, double) == part.is_contiguous()
        assert part.numel() == 0 or framework.address(part) == part.data_ptr()
    for other in (x.float(), x.to_sparse(), x.to("meta"), x.clone().requires_grad_()):
        assert not framework.is_plain(other, double)
    with pytest.raises(ValueError, match="device meta"):
        torch_home.matrix(M) @ x.to("meta")


def test_a_tensor_that_refers_to_its_matrix_is_freed():
    torch = pytest.importorskip("torch")
    arrays = tuple(map(torch.tensor, (M.data, M.indices, M.indptr)))
    a = stipple.matrix(arrays, shape=M.shape)
    a.values.matrix = arrays[0].matrix = arrays[1].matrix = a
    watched = weakref.ref(a)
    del a, arrays
    gc.collect()
    assert watched() is None


def test_multiply_into_out_allocates_no_array():
    a = stipple.matrix(laplacian(100))
    x, y = np.ones(10000), np.ones(10000)
    tracemalloc.start()
    stipple.multiply(a, x, out=y, alpha=2, beta=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10000


def test_bad_operands_are_named(home):
    a, x = home.matrix(M), home.array(np.ones(4))
    with pytest.raises(ValueError, match=r"3 x 4.*\(3,\)"):
        a @ x[:3]
    with pytest.raises(ValueError, match=r"\(4,\).*3 x 4"):
        x @ a
    for nothing in (None, x[0]):
        with pytest.raises(ValueError, match=r"3 x 4|different devices"):
            a @ nothing
    with pytest.raises(ValueError, match="out is"):
        stipple.multiply(a, x, out=x)
    with pytest.raises(ValueError, match="beta"):
        stipple.multiply(a, x, beta=1)
    with pytest.raises(TypeError, match="cannot be cast"):
        stipple.multiply(a, x, out=home.array(np.ones(3)), alpha=1j)


def test_a_read_only_out_is_refused():
    with pytest.raises(ValueError, match="read-only"):
        stipple.multiply(stipple.matrix(M), np.ones(4), out=np.broadcast_to(0.0, 3))


@pytest.mark.parametrize("packing", [None, {}, {"changing": True}, {"transpose": True}])
def test_updates_reach_the_transpose(home, packing):
    a, x = laplacian(9), dense(81)
    ours = home.matrix(a) if packing is None else home.matrix(a).optimize(**packing)
    turned = ours.T
    for seed in range(3):
        assert_same(home.host(turned @ home.array(x)), a.T @ x)
        assert_same(home.host(ours @ home.array(x)), a @ x)
        a.data = dense(a.nnz, seed=seed)
        ours.update_values(home.array(a.data))
    with pytest.raises(ValueError, match=str(a.nnz)):
        ours.update_values(home.array(x))


def test_threads_multiply_while_one_updates():
    a = stipple.matrix(sp.eye_array(5000, format="csr")).optimize()
    spreads = []

    def multiply():
        spreads.extend(np.ptp(a @ np.ones(5000)) for _ in range(100))

    threads = [threading.Thread(target=multiply) for _ in range(3)]
    for thread in threads:
        thread.start()
    for value in range(30):
        a.update_values(np.full(5000, float(value)))
    for thread in threads:
        thread.join()
    assert spreads == [0] * 300


def test_an_update_outlasts_the_packing_of_a_transpose():
    source = laplacian(200)
    a = stipple.matrix(source).optimize()
    thread = threading.Thread(target=lambda: a.T @ np.ones(40000))
    thread.start()
    a.update_values(2 * source.data)
    thread.join()
    assert_same(a @ np.ones(40000), 2 * source.sum(1))
