"""Large matrices, which LAPACK gets a panel at a time so that Ctrl-C is heard."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import corrfilt as cf


def test_a_large_pencil_has_the_pairs_that_it_was_made_from(rng):
    order = 1700
    basis = np.eye(order) + rng.standard_normal((order, order)) / 200
    values = np.linspace(-1, 2, order)
    a, b = (basis.T * values) @ basis, basis.T @ basis
    found = cf.linalg.eigh(a, b)
    assert_allclose(found.values, values, atol=1e-12)
    assert_allclose(abs(basis @ found.vectors), np.eye(order), atol=1e-9)
    b[5, 5] = -1
    with pytest.raises(ValueError, match="positive definite"):
        cf.linalg.eigh(a, b)
