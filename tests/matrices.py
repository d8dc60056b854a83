"""Symmetric matrices that are hard for eigensolvers. Each maker takes a generator and an order."""

import numpy as np
from scipy import linalg

EPS = np.finfo(float).eps


def with_values(rng, values):
    basis = np.linalg.qr(rng.normal(size=(len(values),) * 2)).Q
    a = basis * values @ basis.T
    return (a + a.T) / 2


def tridiagonal(diagonal, off):
    off = np.broadcast_to(off, len(diagonal) - 1)
    return np.diag(diagonal) + np.diag(off, 1) + np.diag(off, -1)


def wilkinson(n):
    return tridiagonal(abs(np.arange(n) - n // 2), 1.0)


def random(rng, n):
    a = rng.normal(size=(n, n))
    return a + a.T


def glued_wilkinson(rng, n):
    size, place = rng.choice([3, 5, 11, 21]), np.arange(n)
    glue = 10.0 ** rng.integers(-16, -2)
    return tridiagonal(abs(place % size - size // 2), np.where(place[1:] % size, 1, glue))


def clustered(rng, n):
    centres = rng.choice(rng.normal(size=rng.integers(1, 5)), n)
    return with_values(rng, centres + 10.0 ** rng.uniform(-17, -6) * rng.normal(size=n))


def low_rank(rng, n):
    factor = rng.normal(size=(n, rng.integers(1, n // 2 + 2)))
    return factor @ factor.T


def graded_rows(rng, n):
    scales = np.logspace(0, -rng.uniform(2, 30), n)[:: rng.choice([-1, 1])]
    return random(rng, n) * np.outer(scales, scales)


def graph(rng, n):
    edges = np.triu(rng.random((n, n)) < 2 / n, 1).astype(float)
    return edges + edges.T - rng.integers(2) * np.diag((edges + edges.T).sum(0))


MAKERS = {
    "random": random,
    "integers": lambda rng, n: np.round(random(rng, n) / 2),
    "diagonal": lambda rng, n: np.diag(rng.integers(-3, 4, n) / 3),
    "zero": lambda rng, n: np.zeros((n, n)),
    "ones": lambda rng, n: np.ones((n, n)) + rng.integers(2) * np.eye(n),
    "rank-deficient": low_rank,
    "repeated": lambda rng, n: with_values(rng, rng.integers(-1, rng.integers(0, 6), n) * 1.0),
    "clustered": clustered,
    "chain of near ties": lambda rng, n: with_values(
        rng, np.r_[-1, 1 + np.arange(n - 1) * EPS * 10 ** rng.uniform(-1, 3)]
    ),
    "graded values": lambda rng, n: with_values(rng, np.logspace(0, -rng.uniform(2, 30), n)),
    "graded rows": graded_rows,
    "glued Wilkinson": glued_wilkinson,
    "turned Wilkinson": lambda rng, n: with_values(
        rng, np.linalg.eigvalsh(glued_wilkinson(rng, n))
    ),
    "exchange": lambda rng, n: np.eye(n)[::-1],
    "second difference": lambda rng, n: tridiagonal(np.full(n, 2.0), -1.0),
    "hollow": lambda rng, n: tridiagonal(np.zeros(n), 10 ** rng.uniform(-16, 0, n - 1)),
    "circulant": lambda rng, n: linalg.circulant(0.8 ** np.minimum(np.r_[:n], n - np.r_[:n])),
    "graph": graph,
    "Hilbert": lambda rng, n: linalg.hilbert(n),
    "tiny": lambda rng, n: 1e-150 * random(rng, n),
    "huge": lambda rng, n: 1e150 * clustered(rng, n),
}


def errors(a, values, vectors):
    """The largest residual and departure from orthonormal, in units of n eps."""
    a, values = (x / (abs(a).max() or 1) for x in (a, values))
    residual = np.linalg.norm(a @ vectors - vectors * values, axis=0).max()
    skew = abs(vectors.T @ vectors - np.eye(len(values))).max()
    return np.array([residual / (np.linalg.norm(a, 2) or 1), skew]) / (len(a) * EPS)
