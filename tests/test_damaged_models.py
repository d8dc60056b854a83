"""A damaged model of any kind is refused by name, or else is safe to use."""

import copy
from contextlib import suppress
from functools import reduce
from operator import getitem

import cbor2
import numpy as np
import pytest

import corrfilt as cf
from corrfilt import _core
from helpers import ROOT, texture
from model_files import HEADER, pack

FORMAT_1 = ROOT / "tests" / "format-1"
SMALLEST = {
    "aligned": _core.Detector,
    "pulse-classifier": _core.FilterClassifier,
    "eigenfaces-grey": _core.Eigenfaces,
    "pulse-signatures": _core.PulseSignature,
    "qcf": _core.QCF,
}
SCENE = texture(np.random.default_rng(0), (40, 44))
every_kind = pytest.mark.parametrize("name", SMALLEST)


def contents_of(name):
    return (FORMAT_1 / f"{name}.corrfilt").read_bytes()


def load_and_use(path, body):
    """Whether the model loads."""
    path.write_bytes(pack(body))
    try:
        model = cf.load(path)
    except ValueError as error:
        if not str(error).startswith(f"cannot load {path}: "):
            raise
        return False
    with suppress(ValueError):
        if isinstance(model, cf.Detector):
            assert np.isfinite(model.detect(SCENE, false_alarms=1e4).boxes).all()
        else:
            chip = np.resize(SCENE, np.minimum(getattr(model, "size_", (9, 9)), 64))
            assert model.predict([chip])[0] in model.classes_
    return True


def places(value, place=()):
    """The path to each field of a document, with the first item standing for a list."""
    if place:
        yield place
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value))[:1]:
            yield from places(value[key], (*place, key))


@every_kind
def test_every_truncation_says_so(name):
    contents = contents_of(name)
    for length in range(1, len(contents), 1 if len(contents) < 10_000 else 3):
        with pytest.raises(ValueError, match="it is truncated"):
            SMALLEST[name].from_bytes(contents[:length])


@every_kind
def test_changed_bytes_are_noticed(name, rng):
    contents = contents_of(name)
    for place, bits in rng.integers((0, 1), (len(contents), 256), (1000, 2)).tolist():
        changed = bytearray(contents)
        changed[place] ^= bits
        with pytest.raises(ValueError, match=r"cannot load.*(damaged|truncated|newer|not a corr)"):
            SMALLEST[name].from_bytes(bytes(changed))


@every_kind
def test_changed_bytes_under_a_right_checksum_do_no_harm(name, rng, tmp_path):
    body = np.frombuffer(contents_of(name), "u1", offset=HEADER.size)
    near_keys = np.flatnonzero(np.convolve((body >= 97) & (body <= 122), np.ones(12), "same") > 7)
    loaded = 0
    for _ in range(150):
        changed = body.copy()
        changed[rng.choice(near_keys) + rng.integers(-1, 1)] = rng.integers(256)
        loaded += load_and_use(tmp_path / "model", changed.tobytes())
    assert loaded < 100


@every_kind
def test_any_value_in_any_field_does_no_harm(name, tmp_path):
    document = cbor2.loads(contents_of(name)[HEADER.size :])
    loaded = []
    for place in places(document):
        for value in (0, -1, 2**31, 2**63, 1e300, np.nan, "integer", [], {}):
            changed = copy.deepcopy(document)
            reduce(getitem, place[:-1], changed)[place[-1]] = value
            loaded.append(load_and_use(tmp_path / "model", cbor2.dumps(changed)))
    assert 0 < np.mean(loaded) < 0.3


@every_kind
def test_a_new_file_tells_its_kind_at_its_start_and_is_still_checked(name, tmp_path):
    path = tmp_path / "model"
    cf.load(FORMAT_1 / f"{name}.corrfilt").save(path)
    contents = path.read_bytes()
    path.write_bytes(contents[:64])
    assert _core.model_kind(path) == cbor2.loads(contents[HEADER.size :])["kind"]
    with pytest.raises(ValueError, match="it is truncated"):
        cf.load(path)
    path.write_bytes(contents[:39] + b"\xbb" + contents[40:])  # The kind becomes a huge map.
    with pytest.raises(ValueError, match="it is damaged"):
        cf.load(path)
    path.write_bytes(pack(contents[HEADER.size :], version=2))
    with pytest.raises(ValueError, match="install a newer"):
        cf.load(path)
