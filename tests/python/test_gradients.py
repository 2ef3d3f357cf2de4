"""stipple.torch."""

import contextlib

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import spsolve

import stipple
from samples import assert_close, assert_same, dense, dominant, in_format, laplacian

torch = pytest.importorskip("torch")


def leaf(home, x):
    return home.array(x).requires_grad_()


def check_gradients(function, *operands):
    assert torch.autograd.gradcheck(function, operands, atol=1e-6)
    assert torch.autograd.gradgradcheck(function, operands, atol=1e-6, fast_mode=True)


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("format", ["csr", "csc", "coo", "ell"])
def test_gradients_of_products(torch_home, dtype, format):
    home = torch_home
    a = in_format(home.matrix(dominant(5)[:3]), format).T
    for values, x in (((), (3,)), ((2,), (3, 2)), ((), (2, 3, 1))):
        operands = (leaf(home, dense(shape, dtype)) for shape in ((*values, a.nnz), x))
        check_gradients(lambda values, x: stipple.torch.multiply(a, values, x), *operands)
    operands = (leaf(home, dense(shape, dtype)) for shape in ((2, 5, 2), (3, 2)))
    check_gradients(lambda u, v: stipple.torch.sddmm(a, u, v), *operands)


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("tail", [(), (2,)])
def test_gradients_of_solves(torch_home, dtype, tail):
    a = dominant(4, dtype)
    pattern = torch_home.matrix(a)
    operands = leaf(torch_home, a.data), leaf(torch_home, dense((4, *tail), dtype))
    check_gradients(lambda values, b: stipple.torch.solve(pattern, values, b), *operands)


@pytest.mark.parametrize("name", ["float16", "bfloat16", "float32"])
def test_batches_in_each_precision(torch_home, name):
    home, dtype, a = torch_home, getattr(torch, name), dominant(9)[:7]
    pattern, (i, j) = home.matrix(a), a.tocoo().coords
    values, x, u = dense((2, 1, a.nnz)), dense((3, 9, 4)), dense((3, 7, 4))
    tables = np.zeros((2, 1, 7, 9))
    tables[..., i, j] = values
    held = [home.array(each).to(dtype).requires_grad_() for each in (values, x, u)]
    y = stipple.torch.multiply(pattern, held[0], held[1])
    sampled = stipple.torch.sddmm(pattern, held[2], held[1])
    y.sum().backward()
    assert y.dtype == sampled.dtype == held[0].grad.dtype == dtype
    assert_same(home.host(y.double()), tables @ x)
    assert_same(home.host(sampled.double()), (u @ x.swapaxes(1, 2))[:, i, j])
    assert_same(home.host(held[0].grad.double())[1, 0], x.sum((0, 2))[j])


def test_a_gradient_takes_memory_by_the_entries(torch_home):
    size = 10**6
    a = torch_home.matrix(sp.eye_array(size, format="csr"))
    values, x = leaf(torch_home, np.full(size, 2.0)), leaf(torch_home, np.full(size, 3.0))
    stipple.torch.multiply(a, values, x).sum().backward()
    assert_same(torch_home.host(values.grad), np.full(size, 3.0))
    assert_same(torch_home.host(x.grad), np.full(size, 2.0))


def test_no_gradient_is_dropped_unseen(torch_home):
    a = dominant(5)
    ours, x = torch_home.matrix(a), leaf(torch_home, dense(5))
    (ours @ x + x @ ours).sum().backward()
    assert_same(torch_home.host(x.grad), a.sum(0) + a.sum(1))
    for call in (stipple.solve, stipple.multiply, stipple.solve_triangular):
        with pytest.raises(RuntimeError, match="requires a gradient"):
            call(ours, x)
    with torch.no_grad():
        assert stipple.solve(ours, x).report.converged


def test_a_solve_that_fails_raises(torch_home):
    a, b = torch_home.matrix(dominant(30)), leaf(torch_home, dense(30))
    with pytest.raises(stipple.ConvergenceError):
        stipple.torch.solve(a, None, b, method="gmres", preconditioner=None, max_iterations=1)


def test_writing_to_a_saved_tensor_is_noticed(torch_home):
    a, x = torch_home.matrix(dominant(5)), torch_home.array(dense(5))
    for y in (a @ x, a @ x[:, None]):
        loss = (torch.ones_like(y, requires_grad=True) * y).sum()
        stipple.multiply(a, x.reshape(y.shape), out=y, alpha=2)
        with pytest.raises(RuntimeError, match="modified by an inplace"):
            loss.backward()


@pytest.mark.filterwarnings("ignore")
def test_a_tangent_is_not_dropped(torch_home):
    a, x = torch_home.matrix(dominant(5)), torch_home.array(dense(5))
    with torch.autograd.forward_ad.dual_level(), pytest.raises(NotImplementedError, match="jvp"):
        a @ torch.autograd.forward_ad.make_dual(x, x)


def test_a_small_gradient_is_solved_for(torch_home):
    a, b = dominant(9), leaf(torch_home, dense(9))
    x = stipple.torch.solve(torch_home.matrix(a), None, b, absolute_tolerance=1e-6)
    (1e-8 * x.sum()).backward()
    assert_close(torch_home.host(b.grad), np.linalg.solve(a.T.toarray(), np.full(9, 1e-8)))


def test_single_precision_is_content_with_what_it_can_reach(torch_home):
    a, b = laplacian(60), np.ones(3600, np.float32)
    ours, wanted = torch_home.matrix(a.astype(np.float32)), spsolve(a, b.astype(float))
    for x in (
        stipple.torch.solve(ours, None, torch_home.array(b)),
        stipple.Solver(ours) @ torch_home.array(b),
    ):
        assert_close(torch_home.host(x), wanted, 1e-4)


def test_a_sum_under_a_fake_mode_spoils_no_later_one():
    a = stipple.matrix(torch.eye(3, dtype=torch.float64).to_sparse_csr())
    with torch._subclasses.FakeTensorMode(), contextlib.suppress(Exception):
        a.sum(axis=1)
    assert a.sum(axis=1).tolist() == [1, 1, 1]
