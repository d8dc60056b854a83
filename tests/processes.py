"""Measurements that need a process of their own. The benchmarks use them too."""

import os
import subprocess
import sys
import textwrap


def run_python(code, **environment):
    """Runs code in a new interpreter and returns what it prints."""
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def extra_megabytes(setup, work):
    """How far `work` raises a new process's memory above what it holds after `setup`."""
    code = f"""
        import re, pathlib, numpy as np, corrfilt as cf
        def status(field):
            text = pathlib.Path("/proc/self/status").read_text()
            return int(re.search(field + r":\\s+(\\d+)", text)[1]) / 1024
        rng = np.random.default_rng(0)
        {setup}
        before = status("VmRSS")
        {work}
        print(status("VmHWM") - before)
    """
    return float(run_python(code, OMP_NUM_THREADS="2"))
