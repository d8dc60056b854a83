"""Installs the C++ library, for the tests that use it as a C++ program would."""

import os
import subprocess

import pytest


def install_library(prefix):
    if "CORRFILT_CPP_BUILD" not in os.environ:
        pytest.skip("`make test` builds the C++ library and sets CORRFILT_CPP_BUILD")
    build = os.environ["CORRFILT_CPP_BUILD"]
    subprocess.run(["cmake", "--install", build, "--prefix", prefix], check=True)
    return prefix
