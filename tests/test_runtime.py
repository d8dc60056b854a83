"""Threads, processes, instruction sets and other libraries."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl
from numpy.testing import assert_array_equal

import corrfilt as cf
from helpers import ROOT, texture
from processes import run_python

SCAN = """
def scan():
    import hashlib, numpy as np, corrfilt as cf
    image = np.random.default_rng(0).random((700, 900), "f4")
    results = [
        cf.match_template(image, image[:40, :50]),
        cf.filters.mace(image[:640].reshape(20, 160, 180)).kernel,
        cf.Detector().fit([image[:40, :50]]).detect(image, -np.inf).scores,
    ]
    return hashlib.sha256(b"".join(r.tobytes() for r in results)).hexdigest()
"""


def work(seed):
    rng = np.random.default_rng(seed)
    scene = texture(rng, rng.integers(150, 400, 2))
    example = scene[: rng.integers(8, 90), : rng.integers(8, 90)]
    return [
        cf.Detector().fit([example]).detect(scene, -np.inf).boxes,
        cf.match_template(scene, example),
        cf.filters.mace(rng.random((6, *example.shape))).kernel,
    ]


def test_eight_threads_making_and_dropping_models_agree_with_one():
    blas_threads = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(work, range(48)))
    assert [pool["num_threads"] for pool in threadpoolctl.threadpool_info()][
        : len(blas_threads)
    ] == blas_threads
    for seed, results in enumerate(together):
        for result, expected in zip(results, work(seed), strict=True):
            assert_array_equal(result, expected)


def test_one_model_serves_eight_threads(rng):
    scenes = [texture(rng, rng.integers(100, 500, 2)) for _ in range(48)]
    detector = cf.Detector().fit([scenes[0][:60, :70]])
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda scene: detector.detect(scene, -np.inf).scores, scenes))
    for scene, scores in zip(scenes, together, strict=True):
        assert_array_equal(scores, detector.detect(scene, -np.inf).scores)


def test_the_number_of_threads_may_change_during_a_scan():
    code = """
        import sys, threading, numpy as np, corrfilt as cf
        image = np.random.default_rng(0).random((120, 120))
        expected = cf.correlate(image, image[:100, :100])
        done = threading.Event()
        def change():
            while not done.is_set():
                cf.set_num_threads(1)
                cf.set_num_threads(2)
        sys.setswitchinterval(1e-5)
        threading.Thread(target=change).start()
        print(all((cf.correlate(image, image[:100, :100]) == expected).all() for _ in range(2000)))
        done.set()
    """
    assert run_python(code) == "True"


def test_a_forked_child_scans_like_its_parent():
    code = """
import multiprocessing
first = scan()
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(first == pool.apply_async(scan).get(60) == scan())
"""
    assert run_python(SCAN + code, OMP_NUM_THREADS="2") == "True"


def test_results_depend_neither_on_threads_nor_on_other_libraries():
    others = "import sklearn.cluster, cv2, pyfftw\npyfftw.builders.fft(pyfftw.zeros_aligned(256))\n"
    results = {
        run_python(SCAN + "print(scan())", OMP_NUM_THREADS="1"),
        run_python(others + SCAN + "print(scan())", OMP_NUM_THREADS="3"),
        run_python(SCAN + "scan()\n" + others + "print(scan())"),
    }
    assert len(results) == 1


def test_the_extension_neither_exports_nor_imports_fftw():
    from corrfilt import _core

    symbols = subprocess.run(
        ["nm", "--dynamic", _core.__file__], capture_output=True, text=True, check=True
    ).stdout
    assert "PyInit__core" in symbols
    assert "fftw" not in symbols


def test_threads_follow_openmp_until_they_are_set(threads):
    cf.get_num_threads()
    with threadpoolctl.threadpool_limits(1, "openmp"):
        assert cf.get_num_threads() == 1
        threads(3)
        assert cf.get_num_threads() == 3
    assert (
        run_python("import corrfilt; print(corrfilt.get_num_threads())", OMP_NUM_THREADS="5") == "5"
    )
    with pytest.raises(ValueError, match="number of threads is -1"):
        threads(-1)


@pytest.mark.parametrize("name", ["baseline", "avx2"])
def test_lesser_instruction_sets_compute_the_same(name):
    order = ["baseline", "avx2", "avx512"]
    if order.index(name) >= order.index(cf.instruction_set()):
        pytest.skip("the other tests run on this set, or the processor lacks it")
    assert (
        run_python(
            "import corrfilt; print(corrfilt.instruction_set())", CORRFILT_INSTRUCTION_SET=name
        )
        == name
    )
    files = [
        f"tests/test_{part}.py"
        for part in (
            "correlate",
            "match_template",
            "peaks",
            "features",
            "detector",
            "register",
            "classifier",
        )
    ]
    result = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-qx",
            "-p",
            "no:cacheprovider",
            "-k",
            "not memory",
            *files,
        ],
        cwd=ROOT,
        env=os.environ | {"CORRFILT_INSTRUCTION_SET": name},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stdout


def test_ctrl_c_ends_a_long_scan():
    # The scene repeats one row, so it takes no memory; scanning all of it would take many minutes.
    printed = run_python("""
        import signal, numpy as np, corrfilt as cf
        noise = np.random.default_rng(0).integers(0, 256, (40, 1_000_000), np.uint8)
        detector = cf.Detector().fit([noise[:, :40]])
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        try:
            detector.detect(np.broadcast_to(noise[0], (1_000_000, 1_000_000)))
        except KeyboardInterrupt:
            print("stopped")
    """)
    assert printed == "stopped"


def test_each_use_loads_only_what_it_needs():
    printed = run_python("""
        import sys, numpy as np, corrfilt as cf
        cf.reference.correlate(np.eye(4), np.eye(2))
        print("corrfilt._core" in sys.modules)
    """)
    assert printed == "False"
    printed = run_python("""
        import sys, numpy as np, corrfilt as cf
        cf.Detector().fit([np.eye(9)]).detect(np.eye(20))
        print({"scipy", "sklearn", "PIL"} & set(sys.modules))
    """)
    assert printed == "set()"


@pytest.mark.parametrize("count", ["x", 1.5, -1, 2**70])
def test_a_bad_number_of_threads_is_named(count):
    with pytest.raises(ValueError, match=r"count is|number of threads is"):
        cf.set_num_threads(count)


def test_every_public_name_resolves():
    assert all(getattr(cf, name) is not None for name in cf.__all__)
