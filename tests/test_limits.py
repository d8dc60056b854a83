"""Each limit in docs/limits.md is refused at once, in little memory."""

import json
import re

import pytest

from helpers import ROOT
from processes import run_python

# One call past each row of the table, in its order.
PAST_LIMITS = [
    "cf.Detector().fit([huge(100_000, 100_000)])",
    "cf.Detector(color=True).fit([huge(5000, 5000, 33)])",
    "cf.Detector(clusters=257).fit([small])",
    "detector.detect(huge(9999, 9999), angle_range=(700, 721))",
    "detector.detect(huge(9999, 9999), scale_range=(1, 101))",
    "detector.detect(huge(9999, 9999), scale_range=(1, 99))",
    "detector.detect(huge(9999, 9999), angle_range=(0, 180), angle_step=1e-9)",
    "detector.detect(Sliced(100, 2**31 + 1))",
    "detector.detect(Sliced(2**30, 2**30))",
    "cf.gradient_features(huge(99_999, 99_999), 4100)",
    "cf.FilterClassifier(color=True).fit([huge(5000, 5000, 33)] * 2, 'a b'.split())",
    "cf.FilterClassifier(turn=46).fit([small] * 2, 'a b'.split())",
    "cf.filters.mace(huge(20_001, 500, 500))",
    "cf.filters.mosse([huge(500, 500, 257)], channel_axis=-1)",
    "cf.filters.mace([huge(16_385, 16_384)])",
    "cf.filters.mvsdf([huge(129, 128)], covariance=huge(129 * 128, 129 * 128))",
    "cf.QCF().fit([huge(91, 91)] * 2, [0, 1])",
    "cf.Eigenfaces().fit(huge(32_769, 182, 182))",
    "cf.linalg.eigh(huge(32_769, 32_769))",
    "cf.linalg.newton(np.eye(3), np.ones(3), max_iterations=10**6 + 1)",
    "cf.pulse.signature(huge(99_999, 99_999), steps=65_536)",
    "cf.pulse.signature(huge(99_999, 99_999), grid=(65, 1))",
    "cf.pulse.signature(huge(99_999, 99_999), model=cf.pulse.SCM(kernel=np.ones((17, 17))))",
    "cf.pulse.salient_points(huge(99_999, 99_999), scale=101)",
    "cf.pulse.images(huge(50_000, 50_000))",
    "cf.fields.ARField([0.5] * 65)",
    "cf.fields.denoise(huge(99_999, 99_999), multiplicity=17)",
    "cf.fields.denoise(huge(999, 999, 1025), channel_axis=-1)",
    "field.simulate((2**18 + 1, 2**18))",
    "field.wiener_weights(1, 2049)",
    "cf.fields.ARField([0.5] * 3).wiener_weights(1, 232)",
    "cf.read_image('huge.pgm')",
    "cf.load('huge.corrfilt')",
    "cf.set_num_threads(1025)",
]
PAST_MEMORY = [
    "cf.fields.denoise(huge(200_000, 200_000))",
    "cf.fields.ARField((0.5, 0.5)).wiener_filter(huge(200_000, 200_000), 1)",
    "cf.correlate(huge(10**6, 10**6), small)",
    "cf.match_template(huge(10**6, 10**6), small)",
    "cf.gradient_features(huge(10**6, 10**6))",
    "cf.pulse.first_firing(huge(10**6, 10**6))",
    "detector.score_map(huge(10**6, 10**6))",
]
ROWS = re.findall(r"^\| (.+) \| ([\d,]+) \|$", (ROOT / "docs/limits.md").read_text(), re.MULTILINE)


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    """The error's type, its message and the processor's seconds, by call."""
    folder = tmp_path_factory.mktemp("limits")
    starts = {"huge.pgm": b"P5 13400 13400 255\n", "huge.corrfilt": b"CORRFILT\1"}
    for name, start in starts.items():
        with (folder / name).open("wb") as file:
            file.write(start)
            file.truncate(2**32 + 1)  # A hole, which takes no room.
    printed = run_python(
        f"""
        import json, os, resource, time, numpy as np, corrfilt as cf, PIL.Image
        os.chdir({str(folder)!r})
        small = np.random.default_rng(0).integers(0, 256, (90, 90), np.uint8)
        detector, field, _ = cf.Detector().fit([small]), cf.fields.ARField((0.5, 0.5)), cf.QCF
        huge = lambda *shape: np.broadcast_to(np.uint8(1), shape)
        kind_of = lambda x: "ValueError" if isinstance(x, ValueError) else type(x).__name__

        class Sliced:
            def __init__(self, *shape):
                self.shape, self.ndim, self.dtype = shape, 2, small.dtype
            def __getitem__(self, index):
                return huge(*self.shape)[index]

        resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
        for call in {PAST_LIMITS + PAST_MEMORY!r}:
            start = time.process_time()
            try:
                error = eval(call)
            except Exception as raised:
                error = raised
            print(json.dumps([call, kind_of(error), str(error), time.process_time() - start]))
        """,
        OMP_NUM_THREADS="1",
        OPENBLAS_NUM_THREADS="1",
    )
    return {call: rest for call, *rest in map(json.loads, printed.splitlines())}


@pytest.mark.parametrize(("call", "row"), list(zip(PAST_LIMITS, ROWS, strict=True)), ids=str)
def test_a_limit_is_refused_at_once_and_named(refusals, call, row):
    kind, message, seconds = refusals[call]
    assert kind == "ValueError", message
    numbers = map(float, re.findall(r"\d+(?:e\+\d+)?", re.sub(r"(?<=\d),(?=\d)", "", message)))
    assert int(row[1].replace(",", "")) in numbers, message
    assert seconds < 1


@pytest.mark.parametrize("call", PAST_MEMORY)
def test_a_result_without_room_fails_at_once(refusals, call):
    kind, message, seconds = refusals[call]
    assert kind == "MemoryError", message
    assert seconds < 1
