"""`linalg.eigh` beside SciPy's and NumPy's solvers."""

from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, eigsh

import corrfilt as cf
import matrices
from inputs import Table, scene
from speed_of_training import settled
from timing import Contenders

TOP = 12


def patch_covariance(rng: np.random.Generator, n: int) -> np.ndarray:
    """Of 2 n patches of a photograph, with n pixels each."""
    rows = int(np.sqrt(n))
    windows = sliding_window_view(scene(1080, 1920), (rows, -(-n // rows)))
    patches = windows[tuple(rng.integers(0, windows.shape[:2], (2 * n, 2)).T)]
    return np.cov(patches.reshape(2 * n, -1)[:, :n], rowvar=False)


def noise_covariance(rng: np.random.Generator, n: int) -> np.ndarray:
    return np.cov(rng.normal(size=(n, 2 * n)))


def checked(ours: Callable[[], cf.linalg.Eigenpairs], peers: Contenders) -> str:
    values = ours().values
    for peer in peers.values():
        theirs = peer()[0]
        np.testing.assert_allclose(values, theirs, atol=1e-11 * abs(theirs).max())
    return settled({"corrfilt": ours, **peers})


def scipy_eigh(a: np.ndarray, b: np.ndarray | None = None, **options: object) -> Callable:
    return partial(linalg.eigh, a.T, b if b is None else b.T, check_finite=False, **options)


def all_pairs(_: Namespace) -> Table:
    kinds = {
        "random": matrices.random,
        "covariance of patches": patch_covariance,
        "three values, repeated": lambda rng, n: matrices.with_values(rng, np.arange(n) % 3 + 1.0),
    }
    yield ["n", *kinds, "random pencil"]
    for n in (3, 12, 64, 199, 512, 1021):
        rng, row = np.random.default_rng(n), [str(n)]
        for make in kinds.values():
            a = make(rng, n)
            drivers = ("ev", "evd") if n <= 12 else ("evd",)
            peers = {driver: scipy_eigh(a, driver=driver) for driver in drivers}
            row.append(checked(partial(cf.linalg.eigh, a), peers))
        a, b = matrices.random(rng, n), noise_covariance(rng, n)
        yield [*row, checked(partial(cf.linalg.eigh, a, b), {"gvd": scipy_eigh(a, b)})]


def stacks(_: Namespace) -> Table:
    yield ["matrices", "against `numpy.linalg.eigh`, alone or on a thread for each core"]
    threads = cf.get_num_threads()
    pool = ThreadPoolExecutor(threads)

    def shared_out(a: np.ndarray) -> tuple[np.ndarray]:
        parts = pool.map(np.linalg.eigh, np.array_split(a, threads))
        return (np.concatenate([part.eigenvalues for part in parts]),)

    for count, n in ((100000, 3), (10000, 6), (10000, 12), (1000, 30), (100, 100)):
        a = np.random.default_rng(n).normal(size=(count, n, n))
        a = a + a.mT
        peers = {"alone": partial(np.linalg.eigh, a), "threads": partial(shared_out, a)}
        yield [f"{count:,} of {n} x {n}", checked(partial(cf.linalg.eigh, a), peers)]


def top_pairs(_: Namespace) -> Table:
    kinds = {
        "patches": patch_covariance,
        "variances of 1 / k": lambda rng, n: matrices.with_values(rng, 1 / np.arange(1, n + 1)),
        "white noise": noise_covariance,
    }
    yield ["n", *kinds]
    for n in (256, 1024, 2048):
        rng, row = np.random.default_rng(n), [str(n)]
        for make in kinds.values():
            a = make(rng, n)
            half = LinearOperator((n, n), partial(linalg.blas.dsymv, 1.0, a.T), dtype=float)
            peers = {"eigsh": partial(eigsh, half, TOP, which="LA")}
            if n <= 1024:
                peers["subset"] = scipy_eigh(a, subset_by_index=(n - TOP, n - 1))
            row.append(checked(partial(cf.linalg.eigh, a, k=TOP), peers))
        yield row
