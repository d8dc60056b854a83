import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import corrfilt as cf

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def threads():
    """Sets the number of threads for one test."""
    yield cf.set_num_threads
    cf.set_num_threads(None)
