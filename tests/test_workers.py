"""Every kind of work in threads and processes, under Ctrl-C, and over many calls."""

import multiprocessing
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from helpers import ROOT, texture
from processes import run_python
from public_calls import CALLS, SIDE, outcome, trained

MODELS = ["Detector", "FilterClassifier", "Eigenfaces", "PulseSignature", "QCF"]
HERE = str(ROOT / "tests")


def chip(seed):
    return texture(np.random.default_rng(seed), (SIDE, SIDE)) / 255


def everything(seed):
    results = [outcome(call, chip(seed)) for call in CALLS]
    return np.concatenate([x for x in results if not isinstance(x, Exception)])


def answers(models):
    scores = [model.decision_function([chip(0)]) for model in models[1:]]
    return np.concatenate([models[0].detect(np.tile(chip(0), (30, 30)), -np.inf).scores, *scores])


def test_eight_threads_share_every_model():
    expected = [everything(seed) for seed in range(2)]
    with ThreadPoolExecutor(8) as pool:
        for seed, found in enumerate(pool.map(everything, [0, 1] * 4)):
            assert_array_equal(found, expected[seed % 2])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn", "joblib"])
def test_other_processes_answer_alike(method, threads):
    threads(2)
    models = [trained(name) for name in MODELS]
    expected = answers(models), everything(0)
    if method == "joblib":
        jobs = joblib.delayed(answers)(models), joblib.delayed(everything)(0)
        found = joblib.Parallel(2, timeout=120)(jobs)
    else:
        with multiprocessing.get_context(method).Pool(1) as pool:
            jobs = pool.apply_async(answers, [models]), pool.apply_async(everything, [0])
            found = [job.get(120) for job in jobs]
    for ours, theirs in zip(expected, found, strict=True):
        np.testing.assert_allclose(theirs, ours, rtol=1e-6, atol=1e-8)
    assert_array_equal(answers(pickle.loads(pickle.dumps(models))), expected[0])


LONG_WORK = {
    "angle search": "detector.detect(wide(20_000), angle_range=(-180, 180))",
    "sequence": "list(detector.detect_sequence(itertools.repeat(wide(1500))))",
    "match_template": "cf.match_template(wide(6000), noise[:900, :900], noise[:900, :900] > 99)",
    "Detector.fit": "cf.Detector(clusters=8).fit(chips(3000, 96))",
    "Detector.fit_scenes": "cf.Detector().fit_scenes(chips(200, 900), [[(9, 9, 30, 30)]] * 200)",
    "FilterClassifier.fit": "cf.FilterClassifier().fit(chips(4000, 64), np.arange(4000) % 40)",
    "Eigenfaces.fit": "cf.Eigenfaces(None).fit(chips(3000, 64))",
    "QCF.fit": "cf.QCF().fit(chips(500, 48), np.arange(500) % 2)",
    "PulseSignature.fit": "cf.PulseSignature(steps=60_000).fit(chips(4, 900), list('aabb'))",
    "mace": "cf.filters.mace(chips(3000, 96), zero_aliasing=True)",
    "denoise": "cf.fields.denoise(wide(9000))",
    "eigh": "cf.linalg.eigh(np.add.outer(row[:3000], row[:3000]) ** 2)",
}


def longest_waits(work, seconds):
    """For each job, the most processor time that a signal waited in its first so many seconds."""
    printed = run_python(
        f"""
        import itertools, signal, time, numpy as np, corrfilt as cf, scipy.linalg
        from numpy.lib.stride_tricks import sliding_window_view
        noise = np.random.default_rng(0).integers(0, 256, (1000, 1000), np.uint8)
        row, detector = noise.ravel(), cf.Detector().fit([noise[:40, :50]])
        wide = lambda side: sliding_window_view(row, side)[::37][:side]
        corners = lambda count: np.random.default_rng(1).integers(0, 100, (count, 2)).tolist()
        chips = lambda count, side: [noise[y : y + side, x : x + side] for y, x in corners(count)]
        times, _ = [], cf.QCF  # This imports scikit-learn.

        def on_signal(*_):
            times.append(time.process_time())
            if times[-1] - times[0] > {seconds}:
                signal.setitimer(signal.ITIMER_REAL, 0)
                raise KeyboardInterrupt

        signal.signal(signal.SIGALRM, on_signal)
        for work in {work!r}:
            times[:] = [time.process_time()]
            signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
            try:
                eval("lambda: " + work)()
                signal.setitimer(signal.ITIMER_REAL, 0)
                print("nan")
            except KeyboardInterrupt:
                print(np.diff([*times, time.process_time()]).max())
        """,
        OMP_NUM_THREADS="1",
        OPENBLAS_NUM_THREADS="1",
    )
    return np.array(printed.split(), float)


def test_ctrl_c_ends_long_work():
    # Processor time, unlike the clock's, does not grow on a busy machine.
    waits = dict(zip(LONG_WORK, longest_waits(list(LONG_WORK.values()), 0.1), strict=True))
    assert {name: wait for name, wait in waits.items() if not wait < 1} == {}


def test_memory_stays_flat_over_ever_changing_sizes():
    calls = int(os.environ.get("CORRFILT_MANY_CALLS", "4000"))
    printed = run_python(
        f"""
        import contextlib, os, sys, numpy as np, corrfilt as cf
        sys.path.insert(0, {HERE!r})
        from public_calls import trained
        rng, detector = np.random.default_rng(0), trained("Detector")
        noise = rng.random((96, 96), "f4")
        work = [
            lambda x: cf.match_template(x, x[: len(x) // 2, :9]),
            lambda x: cf.correlate(x, x[:5, 3:], "full"),
            lambda x: cf.register(x, x[::-1]),
            lambda x: cf.find_peaks(x),
            lambda x: cf.pulse.signature(x, steps=5),
            lambda x: cf.filters.mace([x, x[::-1]]),
            lambda x: cf.linalg.eigh(x[:12].T[:, :12] @ x[:12], k=1),
            lambda x: detector.detect(x),
            lambda x: detector.detect(x[:20], angle_range=(0, x.shape[1] / 8)),
            lambda x: trained("ARField").wiener_filter(x),
            lambda x: trained("FilterClassifier").predict([x]),
            lambda x: trained("QCF").score_map(x),
            lambda x: cf.match_template(x[:3], x),
        ]
        for _ in range(4):
            for i, (rows, columns) in enumerate(rng.integers(16, 97, ({calls // 4}, 2))):
                with contextlib.suppress(ValueError):
                    work[i % len(work)](noise[:rows, :columns])
            print(int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6)
        """,
        OMP_NUM_THREADS="1",
    )
    megabytes = np.array(printed.split(), float)
    assert megabytes[-1] - megabytes[1] < 5, megabytes
