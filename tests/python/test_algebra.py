"""Operations whose result is sparse, and sums."""

import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samples import (
    BLOCK_FORMATS,
    PLAIN_FORMATS,
    M,
    assert_same,
    dense,
    dominant,
    dtypes,
    in_format,
    matrices,
)


@given(data=st.data())
def test_sparse_operands(home, data):
    a = data.draw(matrices())
    rows, cols = map(st.just, a.shape)
    b = data.draw(matrices(cols, rows))
    left, right = home.matrix(a), home.matrix(b)
    assert_same(home.host((left @ right).toarray()), a.toarray() @ b.toarray())
    assert_same(home.host((left.H @ right.T).toarray()), a.toarray().T.conj() @ b.toarray().T)
    for operate in (operator.add, operator.sub, operator.mul):
        found = operate(left, right.H)
        assert_same(home.host(found.toarray()), operate(a.toarray(), b.toarray().T.conj()))


def test_the_other_operand_may_be_a_packages_own(scipy_home):
    home, a = scipy_home, dominant(7)
    ours, other, table = home.matrix(a), home.sparse(a.T), a.toarray()
    for operate in (operator.matmul, operator.add, operator.sub):
        assert_same(home.host(operate(ours, other).toarray()), operate(table, table.T))
        assert_same(home.host(operate(other, ours).toarray()), operate(table.T, table))


@given(a=matrices(), number=st.sampled_from([2, -0.5, 1j, np.float32(4), np.float64(2)]))
def test_numbers_scale(home, a, number):
    ours, table = home.matrix(a).H, a.toarray().T.conj()
    assert_same(home.host((ours * number).toarray()), table * number)
    assert_same(home.host((number * ours).toarray()), number * table)
    assert_same(home.host((ours / number).toarray()), table / number)
    assert_same(home.host((-ours).toarray()), -table)


@given(a=matrices(), dtype=dtypes, adjoint=st.booleans())
def test_sums_diagonals_and_scaling(home, a, dtype, adjoint):
    ours, table = home.matrix(a), a.toarray()
    if adjoint:
        ours, table = ours.H, table.T.conj()
    assert complex(ours.sum()) == table.sum()
    for axis in (0, 1, -1):
        assert_same(home.host(ours.sum(axis)), table.sum(axis))
    for offset in (-50, -2, 0, 1):
        assert_same(home.host(ours.diagonal(offset)), table.diagonal(offset))
    by_row, by_column = (dense(size, dtype) for size in table.shape)
    assert_same(home.host(ours.scale_rows(home.array(by_row)).toarray()), by_row[:, None] * table)
    assert_same(home.host(ours.scale_columns(home.array(by_column)).toarray()), table * by_column)


@pytest.mark.parametrize("format", PLAIN_FORMATS + BLOCK_FORMATS)
def test_every_format_takes_part(home, format):
    a = dominant(9)
    ours, table, factors = in_format(home.matrix(a), format).T, a.toarray().T, dense(9)
    assert_same(home.host((ours @ ours - 2 * ours).toarray()), table @ table - 2 * table)
    assert_same(home.host(ours.scale_columns(home.array(factors)).toarray()), table * factors)
    assert_same(home.host(ours.diagonal(1)), table.diagonal(1))


def test_bad_operands_are_named(home):
    a = home.matrix(M)
    with pytest.raises(ValueError, match="3 x 4"):
        a @ a
    with pytest.raises(ValueError, match="4 x 3"):
        a + a.T
    with pytest.raises(TypeError):
        a + 1
    with pytest.raises(TypeError):
        a * home.array(np.ones(4))
    with pytest.raises(np.exceptions.AxisError):
        a.sum(2)
    with pytest.raises(ValueError, match="3 are needed"):
        a.scale_rows(home.array(np.ones(4)))
    with pytest.raises(ValueError, match="'crs' is none of 'csr'"):
        a.asformat("crs")
