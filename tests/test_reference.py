"""Every public numerical function has a twin in the reference, and is compared with it."""

import dataclasses
import inspect
from operator import attrgetter

import numpy as np
import pytest
from numpy.testing import assert_allclose

import corrfilt as cf
from corrfilt._validation import checks

NOT_NUMERICAL = """BoxTable Frame TableWriter get_num_threads instruction_set load open_image
read_boxes read_frames read_image set_num_threads save linalg.ConvergenceError linalg.Starts"""
# These choose settings and thresholds from held-out images. What they score with has its twin.
CHOOSING = "Detector classify filters threshold validation_accuracy verify"
SCIKIT_LEARN = "get_feature_names_out"
WITHOUT_TWIN = set(f"{NOT_NUMERICAL} {CHOOSING} {SCIKIT_LEARN}".split())

# Parameters that a twin leaves out, by the last part of its name.
LEFT_OUT = {
    "correlate": {"out"},
    "match_template": {"out"},
    "predict": {"unknown_rate", "false_accept_rate", "threshold", "unknown_label"},
    "partial_fit": {"classes"},
    "QCF": {"update"},
    "FilterClassifier": {"clusters", "turn"},
}
# What they return is compared through other methods.
COMPARED_INDIRECTLY = {"fit", "enroll", "predict"}


def methods_of(kind):
    return [
        name
        for name, member in inspect.getmembers(kind, inspect.isroutine)
        if callable(member)
        and not name.startswith("_")
        and member.__module__.startswith("corrfilt")
    ]


def numerical_names():
    modules = ("fields", "filters", "linalg", "pulse")
    names = [f"{module}.{name}" for module in modules for name in getattr(cf, module).__all__]
    for name in sorted({*names, *cf.__all__} - WITHOUT_TWIN):
        thing = attrgetter(name)(cf)
        if inspect.isfunction(thing):
            yield name
        elif inspect.isclass(thing) and name != "Detections":
            methods = [method for method in methods_of(thing) if method not in WITHOUT_TWIN]
            # A class without methods only holds results.
            if methods and name != "linalg.Circulant":
                yield name
            yield from (f"{name}.{method}" for method in methods)


NAMES = list(numerical_names())


@pytest.mark.parametrize("name", NAMES)
def test_the_twin_has_the_same_signature(name):
    native, twin = (inspect.signature(attrgetter(name)(m)).parameters for m in (cf, cf.reference))
    left_out = LEFT_OUT.get(name.rpartition(".")[2], ())
    # The reference's classifier chooses no settings, so they must be given.
    described = attrgetter("name", "kind", *["default"] * (name != "FilterClassifier"))
    expected = [described(parameter) for key, parameter in native.items() if key not in left_out]
    assert list(map(described, twin.values())) == expected


def test_validation_compares_every_twin():
    results = list(checks())
    assert [check for check in results if not check.passed] == []
    compared = {check.name.partition(",")[0] for check in results}
    for name in NAMES:
        parts = name.split(".")
        is_method = any(part[0].isupper() for part in parts[:-1])
        if parts[-1][0].islower() and not (is_method and parts[-1] in COMPARED_INDIRECTLY):
            assert ".".join(parts[-2:]) in compared


@pytest.mark.parametrize("rule", ["overlap", "centre"])
def test_evaluations_agree_over_several_crowded_scenes(rule, rng):
    truth = [np.c_[rng.uniform(0, 60, (n, 2)), rng.uniform(15, 25, (n, 2))] for n in (9, 1, 14)]
    found = []
    for boxes in truth:
        guesses = np.tile(boxes, (2, 1)) + rng.uniform(-7, 7, (2 * len(boxes), 4))
        blank = np.zeros(len(guesses))
        found.append(cf.Detections(guesses, rng.random(len(guesses)), blank, blank, 0, None))
    native, expected = (m.evaluate(found, truth, rule=rule) for m in (cf, cf.reference))
    assert 0 < native.hits < 24
    for field in dataclasses.fields(native):
        assert_allclose(getattr(native, field.name), getattr(expected, field.name), rtol=1e-12)


def test_bands_with_gaps_and_unequal_noise_are_restored_alike(rng):
    fields = [cf.fields.ARField((rho, rho)) for rho in (0.9, 0.8, 0.7)]
    sources = np.dstack([field.simulate((40, 50), seed) for seed, field in enumerate(fields)])
    noise = np.array([0.3, 0.5, 0.2])
    seen = sources @ np.tri(3) + noise**0.5 * rng.standard_normal(sources.shape)
    seen[10:20, 5:25] = seen[::7, :, 1] = -99
    native, expected = (
        m.fields.denoise_with_report(seen, noise, -1, multiplicity=1, no_data=-99, adaptive=False)
        for m in (cf, cf.reference)
    )
    # The core fits to bins of frequencies.
    assert np.std(native.data - expected.data) < 0.03 * np.std(seen - expected.data)
    assert_allclose(native.noise_variance, expected.noise_variance, rtol=1e-9)
    assert_allclose(native.error_variance, expected.error_variance, rtol=0.03)
    assert_allclose(native.fields[0].rho, expected.fields[0].rho, atol=0.01)
