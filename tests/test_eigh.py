from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse

import corrfilt as cf
from corrfilt.linalg import eigh
from helpers import LAYOUTS, dtypes, layouts, random_image, seeds
from matrices import EPS, MAKERS, errors, random, tridiagonal, wilkinson, with_values
from processes import run_python

# Found in arithmetic of many digits, and rounded.
HILBERT_12 = [
    1.0479463979622267e-16, 2.6490214934448866e-14, 3.1113548972269166e-12, 2.251964553490077e-10,
    1.122861066751703e-08, 4.0823761103861774e-07, 1.1163357483224427e-05, 0.00023308908902178066,
    0.003722312237891166, 0.04473854875218108, 0.3802752459550371, 1.7953720595619973,
]  # fmt: skip
WILKINSON_21 = [
    -1.1254415221199843, 0.25380581709667815, 0.9475343675292933, 1.7893213526950813,
    2.130209219362506, 2.961058884185727, 3.0430992925788236, 3.996048201383625,
    4.004354023440857, 4.999782477742902, 5.000244425001913, 6.000217522257098, 6.000234031584167,
    7.003951798616375, 7.003952209528675, 8.038941115814273, 8.038941122829023, 9.210678647304919,
    9.210678647361332, 10.746194182903322, 10.746194182903393,
]  # fmt: skip

ends = st.sampled_from(["largest", "smallest", "both"])


def check(a, k=None, which="largest", **options):
    """Residuals, orthogonality and values within 3 n eps."""
    found, n = eigh(a, k=k, which=which, **options), len(a)
    values = np.linalg.eigvalsh(a)
    low, high = np.arange(n) < (k or n), np.arange(n) >= n - (k or n)
    expected = values[{"smallest": low, "largest": high, "both": low | high}[which]]
    limit = 3 * n * EPS * abs(values).max()
    assert errors(a, *found).max() < 3
    assert_allclose(found.values, expected, rtol=0, atol=limit)
    assert (np.diff(found.values) >= 0).all()
    assert (found.residuals <= limit).all()
    assert (found.vectors.max(axis=0) >= -found.vectors.min(axis=0)).all()
    return found


def definite(rng, n):
    return np.cov(rng.normal(size=(n, 3 * n + 2))).reshape(n, n)


@pytest.mark.parametrize("solve", [eigh, cf.linalg.newton_pairs, cf.reference.linalg.eigh])
def test_hilbert_and_wilkinson_match_exact_values(solve):
    assert_allclose(solve(linalg.hilbert(12)).values, HILBERT_12, rtol=0, atol=2e-15)
    found = solve(wilkinson(21))
    assert_allclose(found.values, WILKINSON_21, rtol=0, atol=1e-14)
    assert errors(wilkinson(21), *found).max() < 3


@pytest.mark.parametrize("kind", MAKERS)
def test_every_pair_of_hard_matrices_is_found(kind):
    for seed in range(200):
        rng = np.random.default_rng(seed)
        check(MAKERS[kind](rng, seed % 50 + 1))


@pytest.mark.parametrize("kind", MAKERS)
def test_large_matrices_and_their_ends(rng, kind):
    for n in (159, 161, 400):
        a = MAKERS[kind](rng, n)
        check(a)
        for which in ("largest", "smallest", "both"):
            check(a, int(rng.integers(1, 12)), which)


@pytest.mark.parametrize("distinct", [2, 3, 12, 40])
@pytest.mark.parametrize("spread", [0, 3 * EPS, 1e-13])
def test_values_that_are_each_repeated_many_times(rng, distinct, spread):
    for n in (80, 97, 333):
        values = np.arange(n) % distinct - 1 + spread * rng.normal(size=n)
        a = with_values(rng, values)
        # Far less than the 3 n eps that is promised.
        assert errors(a, *check(a)).max() * n < 60
        check(a, 2 * n // 3)
        check(a, n // 3, "both")


def test_a_few_repeated_values_among_many_single_ones(rng):
    values = np.linspace(-1, 1, 300)
    for middle in (50, 150, 250):
        values[middle - 10 : middle + 10] = values[middle]
    check(with_values(rng, values))


def test_a_matrix_for_the_threads_of_blas(rng):
    a = with_values(rng, np.r_[1 / np.arange(1, 1001) ** 2, np.ones(50)])
    check(a)
    check(a, 55)


@given(seeds, st.sampled_from(list(MAKERS)), st.integers(1, 60), ends)
def test_some_pairs_at_either_end(seed, kind, n, which):
    rng = np.random.default_rng(seed)
    check(MAKERS[kind](rng, n), int(rng.integers(1, n + 1)), which)


@pytest.mark.parametrize("copies", [2, 3, 12, 20])
@pytest.mark.parametrize("spread", [0, 1e-14, 1e-11])
def test_a_krylov_space_misses_no_copy_of_an_eigenvalue(rng, copies, spread):
    values = 1 / np.arange(1, 501)
    values[8 : 8 + copies] = values[8] + spread * rng.random(copies)
    check(with_values(rng, values), 12)
    check(with_values(rng, -values), 12, "smallest")


def test_a_start_that_lacks_the_largest_pair_does_not_hide_it(rng):
    a = np.diag(1 / np.arange(1, 401))
    check(a, 5, start=np.eye(400)[:, 1:6])
    check(a, 5, start=np.zeros(400))
    check(random(rng, 30), start=rng.normal(size=(30, 30)) * 1e200)


@given(seeds, st.integers(1, 12), ends, st.booleans())
def test_pairs_equal_the_reference(seed, n, which, pencil):
    rng = np.random.default_rng(seed)
    problem = random(rng, n), definite(rng, n) if pencil else None, (n + 1) // 2, which
    for ours, theirs in zip(eigh(*problem), cf.reference.linalg.eigh(*problem), strict=True):
        assert_allclose(ours, theirs, atol=1e-10)


def test_the_iteration_does_the_work_and_a_warm_start_saves_it(rng):
    for n in (40, 200):
        a = random(rng, n)
        cold = check(a)
        assert 2 <= cold.iterations.min() <= cold.iterations.max() <= 8
        assert check(a + 1e-6 * random(rng, n), start=cold).iterations.mean() < 1.5
        assert check(a, 3, start=cold.vectors[:, -3:]).iterations.max() <= 1
    assert_array_equal(eigh(np.diag([3, 1, 2])).iterations, 0)
    assert_array_equal(eigh(np.diag([3, 1, 2])).vectors, np.eye(3)[:, [1, 2, 0]])


@pytest.mark.parametrize(("n", "k"), [(1, None), (7, None), (170, None), (300, 4)])
@pytest.mark.parametrize("scale", [1, 2e-150, 1e150])
def test_pencils(rng, n, k, scale):
    a, b = with_values(rng, 1 / np.arange(1, n + 1) ** 2), definite(rng, n) * scale
    for start in (None, eigh(a, b, k)):
        values, vectors = eigh(a, b, k, start=start)
        assert_allclose(values * scale, linalg.eigh(a, b / scale)[0][-(k or n) :], atol=1e-13)
        assert_allclose(vectors.T @ b @ vectors, np.eye(k or n), atol=1e-13)
        assert_allclose((a @ vectors - b @ vectors * values) * scale**0.5, 0, atol=1e-13)


@pytest.mark.parametrize(("stack", "n"), [((3, 40), 5), ((2,), 170), ((1,), 3), ((0,), 3)])
def test_a_stack_gives_what_its_members_do(rng, stack, n):
    a, b = (
        np.reshape([make(rng, n) for _ in np.ndindex(stack)], (*stack, n, n))
        for make in (random, definite)
    )
    for metric in (None, b, definite(rng, n)):
        found = eigh(a, metric, 2, start=eigh(a, metric, 2))
        assert found.vectors.shape == (*stack, n, 2)
        assert found.values.shape == found.residuals.shape == found.iterations.shape == (*stack, 2)
        for index in np.ndindex(stack):
            alone = eigh(a[index], b[index] if metric is b else metric, 2)
            assert_allclose(found.values[index], alone.values, atol=1e-12)
            assert_allclose(found.vectors[index], alone.vectors, atol=1e-10)


@pytest.mark.parametrize("n", [1, 2, 3, 4, 7, 16])
def test_tiny_matrices_side_by_side(rng, n):
    stack = np.array([make(rng, n) for make in MAKERS.values() for _ in range(9)], float)
    found = eigh(stack)
    limits = 3 * n * EPS * abs(found.values).max(axis=1, keepdims=True)
    assert max(errors(*each).max() for each in zip(stack, *found, strict=True)) < 3
    assert (abs(found.values - np.linalg.eigvalsh(stack)) <= limits).all()
    assert (np.diff(found.values) >= 0).all()
    assert (found.residuals <= limits).all()
    assert (found.vectors.max(axis=1) >= -found.vectors.min(axis=1)).all()
    # No matrix is touched by its neighbours.
    assert_array_equal(eigh(stack[::-2]).vectors, found.vectors[::-2])
    for which, columns in {"smallest": [0], "largest": [n - 1], "both": sorted({0, n - 1})}.items():
        assert_array_equal(eigh(stack, k=1, which=which).vectors, found.vectors[..., columns])


def test_no_tiny_matrix_stalls_among_equal_values(rng):
    # One that did would be solved alone, where the basis of a repeated value depends on k.
    stack = np.array([MAKERS["repeated"](rng, 16) for _ in range(500)])
    assert_array_equal(eigh(stack, k=1).vectors, eigh(stack).vectors[..., -1:])


def test_a_stack_of_tiny_matrices_has_the_limits_of_one(rng):
    a = with_values(rng, [-1, 0.5, 1])
    scales = np.array([1e-310, 1e-300, 1e-150, 1, 7, 1e150, 1e300, 1e308])
    found = eigh(a * scales[:, None, None])
    assert_allclose(found.values / scales[:, None], [[-1, 0.5, 1]] * 8, atol=1e-12)
    assert_array_equal(eigh([np.diag([3, 1, 2])] * 8).iterations, 0)
    for bad, message in [
        (np.tri(3), r"a\[17\] must be symmetric"),
        (np.triu(np.ones((3, 3)), 1) * 1e-320, r"a\[17\] must be symmetric"),
        (np.diag([1, np.nan, 1]), r"a\[17\] is nan"),
        (np.diag([1, 1, np.inf]), r"a\[17\] is inf"),
        (np.full((3, 3), 1e308), "too large for a double"),
    ]:
        with pytest.raises(ValueError, match=message):
            eigh([a] * 17 + [bad, a])


@given(seeds, dtypes, layouts, st.sampled_from([3, 8, 21]))
def test_any_type_and_layout(seed, dtype, layout, n):
    a = random_image(np.random.default_rng(seed), (n, n), dtype)
    a = LAYOUTS[layout](np.where(np.tri(n, dtype=bool), a, a.T).astype(dtype))
    for given_as in (a, np.broadcast_to(a, (9, n, n))):
        plain = np.array(given_as, float, order="C")
        assert_array_equal(eigh(given_as).vectors, eigh(plain).vectors)


def test_extreme_scales_and_rounding_asymmetry(rng):
    for n, k in ((20, None), (300, 3)):
        a = with_values(rng, 1 / np.arange(1, n + 1))
        for scale in (1e-300, 1e-150, 1e150, 1e307):
            assert_allclose(eigh(a * scale, k=k).values / scale, eigh(a, k=k).values, atol=1e-14)
    assert_allclose(eigh(np.linalg.inv(a)).values, np.arange(1, 301))
    assert_allclose(eigh([[0, 5e-324], [5e-324, 0]]).values, [-5e-324, 5e-324])


def test_results_depend_on_no_thread(rng, threads):
    problems = [MAKERS[kind](rng, n) for kind in ("random", "repeated") for n in (30, 150, 250)]
    expected = [eigh(a) for a in problems]
    with ThreadPoolExecutor(4) as pool:
        for found, first in zip(pool.map(eigh, problems * 3), expected * 3, strict=True):
            assert_array_equal(found.vectors, first.vectors)
    threads(1)
    assert_array_equal(eigh(problems[1]).vectors, expected[1].vectors)


def test_ctrl_c_ends_a_long_stack():
    printed = run_python("""
        import signal, numpy as np, corrfilt as cf
        stack = np.broadcast_to(np.cov(np.random.rand(150, 300)), (2_000_000, 150, 150))
        cf.linalg.eigh(stack[0])
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        try:
            cf.linalg.eigh(stack, k=1)
        except KeyboardInterrupt:
            print("stopped")
    """)
    assert printed == "stopped"


@given(st.sampled_from([2, 7, 9, 70, 131]), seeds, st.sampled_from([np.nan, np.inf, 0.5]))
def test_one_bad_element_is_found_and_named(n, seed, value):
    i, j = np.random.default_rng(seed).choice(n, 2, replace=False)
    a = np.eye(n)
    a[i, j] = value
    with pytest.raises(ValueError, match=rf"^a .*\({i}, {j}\)"):
        eigh(a)
    a[j, i] = value
    if value != 0.5:
        with pytest.raises(ValueError, match="must be finite"):
            eigh(a)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"a": np.ones((2, 3))}, "a is 2 x 3 but must be square"),
        ({"a": np.ones((0, 0))}, "not empty"),
        ({"a": np.ones(3)}, r"shape \(3,\) but must be a dense matrix"),
        ({"a": sparse.eye_array(3)}, "must be a dense matrix"),
        ({"a": np.eye(2) * 1j}, "must hold real numbers"),
        ({"a": np.broadcast_to(1.0, (40000, 40000))}, "may have 32768"),
        ({"a": [np.eye(2), [[1, 2], [3, 4]]]}, r"a\[1\] must be symmetric"),
        ({"a": np.full((2, 2), 1e308)}, "too large for a double"),
        ({"b": np.eye(2)}, "b is 2 x 2 but must be 3 x 3"),
        ({"b": np.diag([1, -1, 1])}, "b must be positive definite"),
        ({"b": np.zeros((3, 3))}, "b must be positive definite"),
        ({"b": np.cov([[1, 2, 4], [0.1, 0.7, 0.3], [3, 1, 0.2]])}, "b must be positive definite"),
        ({"b": [[5, 9, 1], [9, 17, -1], [1, -1, 10]]}, "b must be positive definite"),
        ({"b": np.tri(3)}, "b must be symmetric"),
        ({"b": np.ones((2, 3, 3))}, "b is of shape"),
        ({"k": 0}, "k is 0 but must be from 1 to 3"),
        ({"k": 4}, "k is 4"),
        ({"k": 1.5}, "must be an integer"),
        ({"which": "LA"}, "which is 'LA'"),
        ({"start": np.eye(2)}, "start is 2 x 2 but must have 3 rows"),
        ({"start": [1, np.nan, 0]}, "start is nan"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        eigh(**{"a": tridiagonal([1, 2, 3], 1)} | arguments)


@given(seeds, st.sampled_from([2, 5, 20, 100]))
def test_a_singular_b_is_refused_and_a_badly_scaled_one_is_not(seed, n):
    rng = np.random.default_rng(seed)
    factor, scales = rng.integers(-4, 5, (n, n - 1)), np.logspace(0, 30, n)
    with pytest.raises(ValueError, match="positive definite"):
        eigh(np.eye(n), factor @ factor.T)
    b = definite(rng, n) * np.outer(scales, scales)
    assert_allclose(eigh(b, b).values, 1)
