"""The modified Newton iteration, its starts, and the recovery of lost pairs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg

import corrfilt as cf
from corrfilt.linalg import newton, newton_pairs, optimal_circulant, superoptimal_circulant
from helpers import seeds
from matrices import EPS, MAKERS, errors, random, tridiagonal, with_values

KINDS = ["diagonal", "optimal", "superoptimal"]
both = pytest.mark.parametrize(
    "module", [cf.linalg, cf.reference.linalg], ids=["core", "reference"]
)


@given(seeds, st.integers(2, 30), st.booleans())
def test_the_iteration_follows_the_reference(seed, n, shifted):
    rng = np.random.default_rng(seed)
    problem = random(rng, n), rng.normal(size=n), rng.normal() if shifted else None
    ours, theirs = (m.linalg.newton(*problem, tolerance=1e-6) for m in (cf, cf.reference))
    assert_allclose(ours.shifts, theirs.shifts, atol=1e-7)
    assert_allclose(ours.residuals, theirs.residuals, atol=1e-7)
    assert abs(ours.vector @ theirs.vector) == pytest.approx(1)


@given(seeds)
def test_the_residual_never_rises_and_the_shift_is_the_rayleigh_quotient(seed):
    rng = np.random.default_rng(seed)
    a, start = random(rng, 12), np.eye(12)[seed % 12]
    run = newton(a, start, safeguard=False)
    assert run.shifts[0] == pytest.approx(start @ a @ start)
    assert (np.diff(run.residuals) <= 1e-14).all()
    assert np.linalg.norm(a @ run.vector - run.value * run.vector) < 8 * EPS * np.linalg.norm(a)
    one = newton(a, start, tolerance=run.residuals[1] * (1 + 1e-9), safeguard=False)
    assert one.value == pytest.approx(one.vector @ a @ one.vector)


def test_convergence_is_cubic(rng):
    a = with_values(rng, np.arange(8.0))
    before, after = newton(a, cf.linalg.eigh(a).vectors[:, 3] + 0.003).residuals[:2]
    assert after < before**3


@both
@pytest.mark.parametrize("a", [np.eye(2)[::-1], tridiagonal(np.full(20, 2.0), -1.0)])
def test_a_stall_is_an_error_without_the_safeguard(module, a):
    start = np.eye(len(a))[0]
    with pytest.raises(cf.linalg.ConvergenceError, match="residual is"):
        module.newton(a, start, safeguard=False, max_iterations=12)
    assert abs(np.linalg.eigvalsh(a) - module.newton(a, start).value).min() < 1e-14


@both
def test_the_starts_of_the_paper_find_half_of_its_table(module):
    a = linalg.hilbert(12)
    assert len(module.newton_pairs(a, recover=False).values) == 6
    found = module.newton_pairs(a)
    assert (len(found.values), np.sum(found.rounds == 1)) == (12, 6)


@pytest.mark.parametrize("kind", MAKERS)
def test_recovery_finds_every_pair(kind):
    for seed in range(60):
        a = MAKERS[kind](np.random.default_rng(seed), 200 if seed == 0 else seed % 40 + 1)
        found = newton_pairs(a, KINDS[seed % 2])
        assert found.vectors.shape == a.shape
        assert errors(a, *found).max() < 8


def test_recovery_that_cannot_converge_is_an_error(rng):
    with pytest.raises(np.linalg.LinAlgError, match="9 of the 9 pairs were not found"):
        newton_pairs(random(rng, 9), max_iterations=1)
    assert newton_pairs(random(rng, 9), recover=False, max_iterations=0).vectors.shape == (9, 0)


def test_circulant_starts_lose_fewer_pairs_of_a_toeplitz_matrix():
    a = linalg.toeplitz(0.9 ** np.arange(64))
    diagonal, *circulant = (len(newton_pairs(a, kind, recover=False).values) for kind in KINDS)
    assert diagonal < 16 < 40 < min(circulant)


@given(seeds, st.integers(1, 20), st.sampled_from(KINDS))
def test_starts_equal_the_reference_and_are_the_pairs_of_their_matrix(seed, n, kind):
    a = random(np.random.default_rng(seed), n) + 9 * n * np.eye(n)
    shifts, vectors = cf.linalg.starts(a, kind)
    for ours, theirs in zip((shifts, vectors), cf.reference.linalg.starts(a, kind), strict=True):
        assert_allclose(ours, theirs, atol=1e-11)
    make = optimal_circulant if kind == "optimal" else superoptimal_circulant
    simple = np.diag(np.diag(a)) if kind == "diagonal" else linalg.circulant(make(a).column)
    assert_allclose(vectors * shifts @ vectors.T, simple, atol=1e-11)


@given(seeds, st.integers(2, 20))
def test_no_circulant_is_better_than_the_optimal_ones(seed, n):
    rng = np.random.default_rng(seed)
    a = np.cov(rng.normal(size=(n, 3 * n)))
    near, inverse = optimal_circulant(a).column, superoptimal_circulant(a).inverse().column
    for change in rng.normal(0, 1e-3, (5, n)):
        distances = [np.linalg.norm(linalg.circulant(near + x) - a) for x in (0, change)]
        misfits = [
            np.linalg.norm(np.eye(n) - linalg.circulant(inverse + x) @ a) for x in (0, change)
        ]
        assert distances[0] < distances[1]
        assert misfits[0] < misfits[1]


@given(seeds, st.integers(1, 40), st.sampled_from([optimal_circulant, superoptimal_circulant]))
def test_a_toeplitz_column_is_enough_and_the_inverse_solves(seed, n, make):
    rng = np.random.default_rng(seed)
    column, b = rng.normal(size=n) + 4 * n * np.eye(n)[0], rng.normal(size=(n, 3))
    circulant = make(column * 1e200)
    assert_allclose(circulant.column / 1e200, make(linalg.toeplitz(column)).column, atol=1e-12)
    assert_allclose(linalg.circulant(circulant.column) @ circulant.solve(b), b, atol=1e-12)
    assert_array_equal(circulant.solve(b[:, 1]), circulant.solve(b)[:, 1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: newton(np.eye(3), [0, 0, 0]), "start is zero"),
        (lambda: newton(np.eye(3), [1, 0]), "start has 2 elements"),
        (lambda: newton(np.eye(3), np.eye(3)), "must be a real vector"),
        (lambda: newton(np.eye(2), [1, 0], np.nan), "shift is nan"),
        (lambda: newton(np.eye(2), [1, 0], tolerance=-1), "tolerance is -1"),
        (lambda: newton(np.tri(2), [1, 0]), "must be symmetric"),
        (lambda: newton_pairs(np.eye(2), "fourier"), "kind is 'fourier'"),
        (lambda: superoptimal_circulant([0, 1, 0]), "must be definite"),
        (lambda: optimal_circulant(np.ones(4)).solve(np.ones(4)), "singular"),
        (lambda: optimal_circulant([2, 1]).solve(np.ones(4)), "b has 4 rows"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
