import json
from functools import reduce
from operator import getitem

import cbor2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skimage import data

import corrfilt as cf
from helpers import ROOT, texture
from model_files import HEADER, array, full_spectrum, pack
from processes import run_python

FORMAT_1 = ROOT / "tests" / "format-1"


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "modèle.corrfilt"
    cf.Detector(features="gradients").fit(data.lfw_subset()[:4, 3:21, 2:22]).save(path)
    return path


def load(path, contents):
    path.write_bytes(contents)
    return cf.load(path)


def test_a_loaded_model_is_whole_and_gives_the_same_answers(rng, tmp_path):
    scene = np.dstack([texture(rng, (150, 150)) for _ in range(3)])
    detector = cf.Detector(color=True, seed=5).fit([scene[:40, :50], scene[70:, 90:]], ["a", "b"])
    detector.save(tmp_path / "first")
    loaded = cf.load(str(tmp_path / "first"))
    loaded.save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    assert repr(loaded) == repr(detector)
    for options in ({}, {"false_alarms": 500}):
        assert list(loaded.detect(scene, **options).rows()) == list(
            detector.detect(scene, **options).rows()
        )


@pytest.mark.parametrize(
    "name",
    ["gradients", "sizes", "colour", "aligned", "coarse", "exact", "spots", "quadratic", "masked"],
)
def test_models_of_format_1_give_their_first_answers(name):
    own = FORMAT_1 / f"{name}.json"
    expected = json.loads((own if own.exists() else FORMAT_1 / "answers.json").read_text())[name]
    scene = cf.read_image(FORMAT_1 / "scene.png")
    found = cf.load(FORMAT_1 / f"{name}.corrfilt").detect(
        scene, false_alarms=expected["false_alarms"]
    )
    assert found.threshold == pytest.approx(expected["threshold"], abs=1e-6)
    assert_allclose(found.scores, expected["scores"], atol=1e-3)
    # Rounding may swap equal scores.
    order, first = (
        np.argsort(np.dot(boxes, [1, 0.3, 0, 0])) for boxes in (found.boxes, expected["boxes"])
    )
    assert_array_equal(found.labels[order], np.take(expected["labels"], first))
    assert_allclose(found.boxes[order], np.take(expected["boxes"], first, axis=0), atol=0.05)


@pytest.mark.parametrize("name", json.loads((FORMAT_1 / "classes.json").read_text()))
def test_classifiers_of_format_1_give_their_first_answers(name):
    expected = json.loads((FORMAT_1 / "classes.json").read_text())[name]
    model = cf.load(FORMAT_1 / f"{name}.corrfilt")
    found = model.classify(np.hsplit(cf.read_image(FORMAT_1 / "chips.png"), 4))
    thresholds = model.threshold(unknown_rate=0.2), model.threshold(false_accept_rate=0.2)
    assert found.labels.tolist() == expected.pop("labels")
    assert_allclose(thresholds, expected.pop("thresholds"), atol=1e-12)
    for field, values in expected.items():
        assert_allclose(getattr(found, field), values, atol=1e-3 if field == "shifts" else 1e-5)


@pytest.mark.parametrize(
    ("name", "place", "value"),
    [
        ("classifier-contrast", ["height"], 10**6),
        ("classifier-contrast", ["bands"], 3),
        ("classifier-contrast", ["labels"], []),
        ("classifier-contrast", ["labels", 0, "filters"], []),
        ("classifier-contrast", ["labels", 0, "filters", 0, "offset"], np.nan),
        ("classifier-contrast", ["settings", "cell"], 0),
        ("classifier-contrast", ["settings", "features"], "gradients"),
        ("classifier-contrast", ["calibration", "known"], [0.5, 0.1]),
        ("classifier-contrast", ["prefilter", "shape"], [1, 1, 1]),
        ("qcf", ["width"], 4),
        ("qcf", ["options", "n_filters"], 3),
        ("qcf", ["targets"], 0),
        ("spots", ["labels", 0, "templates", 0, "statistics", "ridge"], 0),
        ("spots", ["labels", 0, "templates", 0, "normalization"], "window"),
        ("gradients", ["labels", 0, "templates", 0, "statistics"], {}),
        ("masked", ["labels", 0, "templates", 0, "mask", "shape"], [1, 14, 56]),
        ("masked", ["labels", 0, "templates", 1, "window_mask", "data"], bytes(4 * 81)),
        ("eigenfaces-grey", ["height"], 24),
        ("eigenfaces-grey", ["bands"], 3),
        ("eigenfaces-grey", ["variances"], [1.0]),
        ("eigenfaces-grey", ["total_variance"], 0),
        ("eigenfaces-grey", ["labels"], ["one"]),
        ("eigenfaces-grey", ["components", "dtype"], "<f4"),
    ],
)
def test_another_model_with_impossible_values_is_refused(tmp_path, name, place, value):
    document = cbor2.loads((FORMAT_1 / f"{name}.corrfilt").read_bytes()[HEADER.size :])
    reduce(getitem, place[:-1], document)[place[-1]] = value
    with pytest.raises(ValueError, match="damaged"):
        load(tmp_path / "model", pack(cbor2.dumps(document)))


def test_a_qcf_of_format_1_gives_its_first_answers_and_learns_on():
    expected = json.loads((FORMAT_1 / "qcf.json").read_text())
    model, scene = cf.load(FORMAT_1 / "qcf.corrfilt"), cf.read_image(FORMAT_1 / "chips.png")
    assert_allclose(model.score_map(scene)[9, :20], expected["scores"], atol=1e-4)
    assert_allclose(model.partial_fit([scene[:5, :6]], True).eigenvalues_, expected["then"])


def test_the_saved_filter_solves_the_saved_statistics(path):
    contents = path.read_bytes()
    assert contents == pack(contents[HEADER.size :])
    template = cbor2.loads(contents[HEADER.size :])["labels"][0]["templates"][0]
    mean = array(template["statistics"]["mean_window"])
    spectra = (template["statistics"][f"{name}_spectrum"] for name in ("example", "clutter"))
    expected = cf.reference.unconstrained_filter(
        mean, *(full_spectrum(saved, mean.shape) for saved in spectra)
    )
    assert_allclose(array(template["kernel"]), expected, atol=1e-6)


def test_a_truncated_file_says_so(path):
    contents = path.read_bytes()
    for length in [*range(1, 40), *range(40, len(contents), 499), len(contents) - 1]:
        with pytest.raises(ValueError, match=r"modèle\.corrfilt: it is truncated"):
            load(path, contents[:length])


def test_any_changed_byte_is_noticed(rng, path):
    contents = path.read_bytes()
    for place in [*range(HEADER.size), *rng.integers(0, len(contents), 200)]:
        changed = bytearray(contents)
        changed[place] ^= 1 << rng.integers(8)
        with pytest.raises(ValueError, match="cannot load"):
            load(path, changed)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "it is empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(99), "not a corrfilt model"),
        (pack(b"\xa0", 2), "format version 2.*install a newer"),
        (pack(cbor2.dumps({"kind": "oracle"})), "kind 'oracle'"),
        (pack(b"\x81" * 200000), "nested too deeply"),
        (pack(b"\x7f" * 200000), "damaged"),
        (pack(b"\x9b" + (2**60).to_bytes(8)), "damaged"),
        (pack(b"\x5b" + (2**60).to_bytes(8)), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_foreign_files_are_named(tmp_path, contents, message):
    with pytest.raises(ValueError, match=message):
        load(tmp_path / "file", contents)


@pytest.mark.parametrize(
    ("field", "value"),
    [("cell", 0), ("cell", 3), ("width", 10**9), ("height", 40), ("gain", 0),
     ("scoring", "best"), ("kernel", 1), ("rate_scores", [0.5]),
     ("appearance", {"dtype": "<f4", "shape": [2**31] * 3, "data": bytes(4)})],
)  # fmt: skip
def test_a_well_formed_file_with_impossible_values_is_refused(path, field, value):
    document = cbor2.loads(path.read_bytes()[HEADER.size :])
    document["labels"][0]["templates"][0][field] = value
    with pytest.raises(ValueError, match="damaged"):
        load(path, pack(cbor2.dumps(document)))


def test_a_failed_save_leaves_the_old_file_whole(path):
    before = path.read_bytes()
    printed = run_python(f"""
        import resource, signal, corrfilt as cf
        detector = cf.load({str(path)!r})
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        try:
            detector.save({str(path)!r})
        except OSError as error:
            print(error.strerror)
    """)
    assert printed == "File too large"
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_saving_follows_links_and_keeps_permissions(path):
    link = path.with_name("link")
    link.symlink_to(path)
    path.chmod(0o600)
    cf.Detector().fit([np.eye(9)], "new").save(link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert cf.load(path).labels_[0].name == "new"


def test_missing_files_and_folders_are_os_errors(path):
    with pytest.raises(FileNotFoundError, match="absent"):
        cf.load(path.with_name("absent"))
    with pytest.raises(FileNotFoundError, match="absent"):
        cf.load(path).save(path.with_name("absent") / "model")
