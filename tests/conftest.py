import os

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import corrfilt as cf
from corrfilt.cli import main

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


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs a command line in an empty folder; gives its output and messages."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", os.environ.get("OPENBLAS_NUM_THREADS", ""))

    def run(line, status=0):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        output, messages = capsys.readouterr()
        assert stop.value.code == status, messages
        return output, messages

    return run
