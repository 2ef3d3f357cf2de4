"""Triangular solves, factors and Krylov solvers, alone and inside other packages' methods."""

import itertools
import signal
import threading

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as linalg

import stipple
from samples import DTYPES, L, assert_close, assert_same, dense, dominant, laplacian


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("lower", [True, False])
def test_triangles(home, dtype, lower):
    a = dominant(30, dtype)
    table = (np.tril if lower else np.triu)(a.toarray())
    triangle = stipple.Triangle(home.sparse(a), lower=lower)
    for x in (dense(30, dtype), dense((30, 3), dtype), dense((30, 1), np.complex128)):
        assert_close(home.host(triangle @ home.array(table @ x)), x, 1e-5)
        assert_close(home.host(triangle.rmatvec(home.array(table.T.conj() @ x))), x, 1e-5)
        assert_close(
            home.host(triangle @ home.array((table @ x).T.copy()).swapaxes(0, -1)), x, 1e-5
        )


def test_a_triangle_takes_new_values_or_keeps_the_old(home):
    triangle, b = stipple.Triangle(home.sparse(L)), home.array([2.0, 9, 21])
    triangle.update_values(home.array(2 * L.data))
    with pytest.raises(stipple.PivotError, match="row 1") as raised:
        triangle.update_values(home.array([2.0, 1, 0, 3, 5]))
    assert raised.value.row == 1
    assert_close(home.host(triangle.solve(b)), np.array([0.5, 1, 1.5]))
    x = stipple.solve_triangular(home.matrix(L).T, b, lower=False, unit_diagonal=True)
    assert_same(home.host(x), np.array([56.0, -54, 21]))


def test_single_solves_share_a_pattern_and_nothing_else(home):
    source, x = dominant(30), dense(30)
    a = home.matrix(source)
    for scale in (1, 2):
        a.update_values(home.array(scale * source.data))
        whole = scale * source.toarray()
        for form, table in ((a, whole), (a.T, whole.T), (a.astype(complex) * 1j, whole * 1j)):
            for lower, unit in itertools.product((True, False), repeat=2):
                part = (np.tril if lower else np.triu)(table)
                np.fill_diagonal(part, 1 if unit else part.diagonal())
                b = home.array(part @ x)
                found = stipple.solve_triangular(form, b, lower=lower, unit_diagonal=unit)
                assert_close(home.host(found), x)


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize("tail", [(), (5,), (9,)])
def test_a_solve_has_the_same_bits_before_and_after_the_analysis(home, dtype, tail):
    a, b = home.matrix(dominant(60).astype(dtype) / 7), home.array(dense((60, *tail)).astype(dtype))
    for lower in (True, False):
        first, second = (stipple.solve_triangular(a, b, lower=lower) for _ in range(2))
        np.testing.assert_array_equal(home.host(first), home.host(second))


@pytest.mark.parametrize("pivot", [0, np.nan])
def test_each_single_solve_finds_a_bad_pivot(home, pivot):
    a, b = home.matrix(L), home.array([2.0, 9, 21])
    for _ in range(2):
        a.update_values(home.array([2.0, 1, pivot, 3, pivot]))
        with pytest.raises(stipple.PivotError, match="row 1"):
            stipple.solve_triangular(a, b)
        a.update_values(home.array(L.data))
        assert_same(home.host(stipple.solve_triangular(a, b)), np.array([1.0, 2, 3]))


@pytest.mark.parametrize(
    ("kind", "options"), [("ilu", {}), ("ilu", {"level": 1}), ("ic0", {}), ("ilut", {"fill": 40})]
)
def test_factors_match_the_matrix_on_its_pattern(home, kind, options):
    a = laplacian(6)
    factors = stipple.Factors(home.sparse(a), kind, **options)
    factors.update_values(home.array(2 * a.data))
    product = home.host((factors.L @ factors.U).toarray())
    assert_close(product[a.nonzero()], 2 * a.data, 1e-3 if kind == "ilut" else 1e-12)
    assert_close(home.host(factors @ home.array(product @ dense(36))), dense(36))


@pytest.mark.parametrize("dtype", DTYPES)
def test_solve_needs_no_options(home, dtype):
    a = dominant(50, dtype)
    for wanted in (dense(50, dtype), dense((50, 2), dtype)):
        x, report = stipple.solve(home.sparse(a), home.array(a @ wanted))
        assert report.converged
        assert home.host(x).dtype == dtype
        assert_close(home.host(x), wanted, 1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "cg", "preconditioner": None},
        {"method": "gmres", "restart": 50, "preconditioner": "ilu"},
        {"method": "bicgstab", "preconditioner": "amg", "preconditioner_options": {"cycle": "w"}},
        {"method": "minres", "preconditioner": "jacobi", "criterion": "initial-residual"},
    ],
)
def test_named_methods(home, options):
    a, wanted = laplacian(20), dense(400)
    x, report = stipple.solve(home.matrix(a), home.array(a @ wanted), tolerance=1e-11, **options)
    assert (report.converged, report.method) == (True, options["method"])
    assert report.residual <= 1e-11
    assert_close(home.host(x), wanted)


def test_guesses_least_squares_and_null_spaces(home):
    a, wanted = dominant(20), dense(20)
    b = home.array(a @ wanted)
    assert stipple.solve(home.matrix(a), b, guess=home.array(wanted)).report.iterations == 0
    x, _ = stipple.solve(home.matrix(a[:, :9]), b)
    assert_close(home.host(x), np.linalg.lstsq(a[:, :9].toarray(), a @ wanted)[0], 1e-6)
    floating = sp.csr_array(laplacian(5) - sp.diags_array(laplacian(5).sum(1)))
    wanted = dense(25) - dense(25).mean()
    constants = [home.array(np.ones(25))]
    x, _ = stipple.solve(home.matrix(floating), home.array(floating @ wanted), null_space=constants)
    assert_close(home.host(x), wanted, 1e-6)


def test_a_solver_is_reused(home):
    a, wanted = dominant(40, np.complex128), dense(40)
    solver = stipple.Solver(home.matrix(a).H, tolerance=1e-10)
    assert_close(home.host(solver @ home.array(a.T.conj() @ wanted)), wanted)
    solver.update_values(home.array(3 * a.data))
    assert_close(home.host(solver.solve(home.array(3 * a.T @ wanted)).x), wanted)
    assert_close(home.host(solver.rmatvec(home.array(3 * a.conj() @ wanted))), wanted)


def test_not_converging_is_reported_unless_it_would_pass_unseen(home):
    a, b = home.matrix(laplacian(20)), home.array(np.ones(400))
    options = {"method": "cg", "preconditioner": None, "max_iterations": 3}
    assert not stipple.solve(a, b, **options).report.converged
    with pytest.raises(stipple.ConvergenceError, match="3 iterations of cg"):
        stipple.Solver(a, **options) @ b


def test_the_callers_operators(scipy_home):
    home, a, wanted = scipy_home, dominant(30), dense(30)
    theirs, b = home.sparse(a), home.array(a @ wanted)
    diagonal = home.array(a.diagonal())
    for system, preconditioner in (
        (home.linalg.aslinearoperator(theirs), lambda r: r / diagonal),
        (theirs, stipple.Factors(theirs)),
    ):
        x, _ = stipple.solve(system, b, preconditioner=preconditioner, tolerance=1e-10)
        assert_close(home.host(x), wanted)
    with pytest.raises(ZeroDivisionError):
        stipple.solve(theirs, b, preconditioner=lambda r: 1 / 0)


def test_progress_may_stop_a_solve(home):
    seen = []

    def progress(iterations, residual):
        seen.append(iterations)
        return False

    a, b = home.matrix(laplacian(100)), home.array(dense(10000))
    _, report = stipple.solve(a, b, method="cg", preconditioner=None, progress=progress)
    assert len(seen) == 1
    assert not report.converged


def test_bad_options_are_named():
    b = np.ones(3)
    with pytest.raises(TypeError, match="no option 'tol'"):
        stipple.solve(L, b, tol=1e-3)
    with pytest.raises(ValueError, match="'sg' is none of"):
        stipple.solve(L, b, method="sg")
    with pytest.raises(TypeError, match="no option 'levels'; it takes level"):
        stipple.Factors(L, levels=1)
    with pytest.raises(ValueError, match=r"3 x 3.*\(2,\)"):
        stipple.solve(L, b[:2])


def test_inside_other_packages_solvers(scipy_home):
    home, a, wanted = scipy_home, laplacian(12), dense(144)
    ours, b = home.matrix(a).optimize(), home.array(a @ wanted)
    for preconditioner in (stipple.Preconditioner(ours), stipple.Factors(ours, "ic0")):
        for method in (home.linalg.cg, home.linalg.gmres):
            x, info = method(ours, b, M=preconditioner, rtol=1e-11)
            assert info == 0
            assert_close(home.host(x), wanted)
    assert_close(
        home.host(home.linalg.lsmr(ours, b, atol=1e-12, btol=1e-12, maxiter=999)[0]), wanted
    )


def test_inside_lobpcg(scipy_home):
    home, a = scipy_home, laplacian(12)
    ours, start = home.matrix(a), home.array(np.random.default_rng(1).random((144, 3)))
    found, _ = home.linalg.lobpcg(
        ours, start, M=stipple.Preconditioner(ours), largest=False, tol=1e-7, maxiter=100
    )
    assert_close(np.sort(home.host(found)), np.linalg.eigvalsh(a.toarray())[:3])


def test_inside_shift_invert_eigsh():
    a = laplacian(12)
    inverse = stipple.Solver(a - 0.05 * sp.eye_array(144), tolerance=1e-12)
    found, _ = linalg.eigsh(stipple.matrix(a), 4, sigma=0.05, OPinv=inverse, v0=dense(144))
    assert_close(np.sort(found), np.linalg.eigvalsh(a.toarray())[:4])


def test_another_thread_runs_and_its_ctrl_c_stops_a_solve(home):
    size = 300000
    a = home.matrix(sp.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(size, size)).tocsr())
    solver = stipple.Solver(a, method="cg", preconditioner=None, max_iterations=10**6)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        solver.solve(home.array(np.ones(size)))
    assert solver.solve(home.array(np.zeros(size))).report.converged


def test_new_values_may_move_the_zeros_of_a_dense_matrix(home):
    first, second = np.eye(3) * 4 + np.eye(3, k=1), np.eye(3) * 4 + np.eye(3, k=2)
    solver = stipple.Solver(stipple.matrix(home.array(first), format="dense").T)
    solver.update_values(home.array(second.ravel()))
    assert_close(second.T @ home.host(solver @ home.array(np.ones(3))), np.ones(3))


def test_inside_expm_multiply():
    a, x = laplacian(5), dense(25)
    ours = stipple.matrix(a)
    found = linalg.expm_multiply(linalg.aslinearoperator(ours), x, traceA=ours.trace())
    assert_close(found, linalg.expm_multiply(a, x))
