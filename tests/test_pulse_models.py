"""PulseSignature, and pulse features for the detector and the classifier."""

import csv
import io
import json
import pickle
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from scipy.spatial.distance import cdist
from skimage import data
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import corrfilt as cf
from corrfilt import reference
from helpers import ROOT, corners, paste, texture

SAVED = ROOT / "tests" / "format-1"


def patches(seed, count=6, names=("brick", "grass", "moon")):
    """Of three textures, in many sizes."""
    rng, images = np.random.default_rng(seed), []
    for photograph in (getattr(data, name)() for name in names):
        for top, left, rows, columns in rng.integers(
            [0, 0, 60, 60], [400, 400, 99, 99], (count, 4)
        ):
            images.append(photograph[top : top + rows, left : left + columns])
    return images, np.repeat(names, count)


@pytest.fixture(scope="module")
def trained():
    return cf.PulseSignature().fit(*patches(0))


def test_images_get_the_class_of_the_nearest_signature(trained):
    (images, labels), (tests, truth) = patches(0), patches(1)
    distances = cdist(*(reference.pulse.signatures(x, "deviation") for x in (tests, images)))
    found = trained.classify(tests)
    np.testing.assert_array_equal(found.nearest, distances.argmin(axis=1))
    np.testing.assert_array_equal(found.labels, labels[found.nearest])
    np.testing.assert_allclose(found.distances, distances.min(axis=1))
    np.testing.assert_allclose(
        found.class_scores, 1 / (1 + distances.reshape(18, 3, 6).min(axis=2))
    )
    assert trained.score([np.rot90(x) for x in tests], truth) > 0.9


def test_rates_come_from_held_out_images():
    images, labels = patches(0, 20)
    model = cf.PulseSignature().fit(images, labels)
    distances = cdist(model.signatures_, model.signatures_) + np.diag(np.full(60, np.inf))
    assert model.validation_accuracy_ == np.mean(labels[distances.argmin(axis=1)] == labels)
    known = np.sort(1 / (1 + distances.min(axis=1)))
    strangers = 1 / (1 + np.where(labels[:, None] == labels, np.inf, distances).min(axis=1))
    assert model.threshold(unknown_rate=0.1) == pytest.approx(known[5])
    assert model.threshold(false_accept_rate=0.1) == pytest.approx(np.sort(strangers)[-6])
    assert model.predict([data.text() // 4], unknown_rate=0.05).tolist() == ["unknown"]
    twice = cf.PulseSignature().fit(images * 2, [*labels, *labels])
    assert twice.validation_accuracy_ == model.validation_accuracy_


def test_it_is_a_scikit_learn_transformer_and_classifier(trained):
    images, labels = patches(0)
    with pytest.raises(NotFittedError):
        cf.PulseSignature().transform(images)
    model = clone(cf.PulseSignature("time", cf.pulse.ICM(kernel=np.eye(3)), 9))
    expected = cf.pulse.signatures(images, "time", model.model, 9)
    np.testing.assert_array_equal(model.fit_transform(images, labels), expected)
    np.testing.assert_array_equal(model.fit_transform(iter(images)), expected)
    with pytest.raises(ValueError, match="give labels to fit"):
        model.predict(images)
    pipeline = make_pipeline(cf.PulseSignature(), KNeighborsClassifier(1)).fit(images, labels)
    tests, _ = patches(1)
    np.testing.assert_array_equal(pipeline.predict(tests), trained.predict(tests))
    search = GridSearchCV(cf.PulseSignature(), {"steps": [1, 37]}, cv=2).fit(images, labels)
    assert search.best_params_ == {"steps": 37}


@pytest.mark.parametrize(
    ("convert", "limits"),
    [
        (lambda x: x.astype("u2") * 16, (0, 4095)),
        (lambda x: x.astype("u2") * 257, (0, 65535)),
        (lambda x: x / 255, (0, 1)),
        (lambda x: x.astype("f4"), (0, 255)),
        (lambda x: x.astype("i4") + 30000, None),
        (lambda x: x * np.float32(8e34), None),
        (lambda x: x * 1e-9 - 5e-8, None),
    ],
)
def test_fit_learns_the_range(trained, convert, limits):
    (images, labels), (tests, truth) = patches(0), patches(1)
    converted = list(map(convert, images))
    converted[0][3, 3] = converted[0].max() * 15 if limits != (0, 65535) else 0
    model = cf.PulseSignature().fit(converted, labels)
    if limits:
        assert model.data_range_ == limits
    assert model.score(list(map(convert, tests)), truth) >= trained.score(tests, truth)


def test_images_in_other_units_are_refused(trained):
    images, labels = patches(0)
    for image in (images[0] / 255, images[0] > 99, images[0].astype("u2") * 16):
        with pytest.raises(ValueError, match=r"image 1 has values .* learned is 0 to 255; scale"):
            trained.predict([images[0], image])
    assert trained.predict([images[0].astype("f4")]) == labels[0]
    with pytest.raises(ValueError, match="data_range is 0 to 99"):
        cf.PulseSignature(data_range=99).fit(images, labels)
    with pytest.raises(ValueError, match=r"image [0-9]+ has values"):
        cf.PulseSignature().fit([*images, images[0].astype("u2") * 257])


def test_bytes_are_refused_among_ten_bits():
    images, labels = patches(0)
    ten_bits = [image.astype("u2") * 4 for image in images]
    model = cf.PulseSignature().fit(ten_bits, labels)
    with pytest.raises(ValueError, match="learned is 0 to 1023"):
        model.predict(images[:1])
    with pytest.raises(ValueError, match="learned is 0 to 1023"):
        cf.PulseSignature().fit([*ten_bits, images[0]])


def test_dark_images_of_another_type_are_not_refused(trained):
    images, _ = patches(0)
    dark = images[0] // 10
    masked = np.ma.masked_array(dark, np.eye(*dark.shape))
    expected = cf.pulse.signature(masked, "deviation")
    np.testing.assert_array_equal(trained.transform([masked])[0], expected)
    model, single = (
        cf.PulseSignature().fit([image / 255 for image in images]),
        dark / np.float32(255),
    )
    expected = cf.pulse.signature(single, "deviation")
    np.testing.assert_array_equal(model.transform([single])[0], expected)


def test_a_masked_part_of_the_grid_is_not_taken_for_black():
    images, labels = patches(0)
    model = cf.PulseSignature(grid=(2, 1)).fit(images, labels)
    image = images[0].astype("f4")
    image[:2] = np.nan
    assert model.predict([image]) == labels[0]
    image[:-2] = np.nan
    with pytest.raises(ValueError, match="image 0 is NaN in a whole part of the grid"):
        model.predict([image])


def test_the_columns_have_names():
    images, _ = patches(0)
    with pytest.raises(NotFittedError):
        cf.PulseSignature().get_feature_names_out()
    pipeline = make_pipeline(cf.PulseSignature(steps=2)).fit(images)
    assert pipeline.get_feature_names_out().tolist() == ["deviation1", "deviation2"]
    model = cf.PulseSignature("time", steps=2, grid=(2, 3)).fit(images).set_params(steps=9)
    names = model.get_feature_names_out()
    assert len(names) == model.transform(images).shape[1]
    assert names[[1, 2, 6]].tolist() == [
        "row0_column0_time2",
        "row0_column1_time1",
        "row1_column0_time1",
    ]
    assert not hasattr(model, "set_output")


@pytest.mark.parametrize("value", [0, 0.5, 7, -3])
def test_flat_images_can_be_learned(value):
    assert np.isfinite(cf.PulseSignature().fit_transform([np.full((5, 6), value)])).all()


def test_bad_training_data_is_named():
    image = np.ones((5, 6))
    for images, labels, message in [
        ([], None, "no images"),
        ([image], [], "0 labels for 1 images"),
        ([image, image * np.nan], None, "image 1 holds nan"),
        ([image, image[:0]], "ab", "must be a sequence"),
        ([image, image[:0]], [1, 2], "image 1 is empty"),
    ]:
        with pytest.raises(ValueError, match=message):
            cf.PulseSignature().fit(images, labels)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {
            "model": cf.pulse.PCNN(linking_gain=0.3),
            "steps": 9,
            "data_range": (-5, 300),
            "grid": (2, 3),
        },
    ],
)
@pytest.mark.parametrize("labels", [None, np.arange(18) // 6])
def test_saving_and_pickling_keep_everything(tmp_path, settings, labels):
    images, _ = patches(0)
    model = cf.PulseSignature("entropy", **settings).fit(images, labels)
    model.save(tmp_path / "model")
    for copy in (cf.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert copy.get_params() == model.get_params()
        np.testing.assert_array_equal(copy.transform(images), model.transform(images))
        if labels is not None:
            np.testing.assert_array_equal(copy.predict(images), labels)
            assert copy.threshold(unknown_rate=0.2) == model.threshold(unknown_rate=0.2)


def saved_answers():
    scene = cf.read_image(SAVED / "scene.png")
    chips = [scene[i : i + 40, 2 * i : 2 * i + 40] for i in range(0, 40, 10)]
    signatures, classifier, detector = (
        cf.load(SAVED / f"pulse-{name}.corrfilt")
        for name in ("signatures", "classifier", "detector")
    )
    return {
        "signatures": signatures.classify(chips).class_scores.tolist(),
        "classifier": classifier.classify(chips).class_scores.tolist(),
        "detector": detector.detect(scene, -np.inf, max_detections=3).scores.tolist(),
    }


def test_saved_models_give_their_old_answers():
    answers = saved_answers()
    for name, expected in json.loads((SAVED / "pulse.json").read_text()).items():
        # On another processor a rounding may flip a pulse of the features.
        np.testing.assert_allclose(
            answers[name], expected, atol=1e-12 if name == "signatures" else 2e-3
        )


def test_a_large_gallery_is_searched_exactly(rng):
    images, labels = rng.integers(0, 256, (330, 8, 8), np.uint8), rng.integers(0, 7, 291)
    model = cf.PulseSignature().fit(images[:291], labels)
    distances = cdist(model.transform(images[289:]), model.signatures_)
    found = model.classify(images[289:])
    np.testing.assert_array_equal(found.nearest, distances.argmin(axis=1))
    by_class = [distances[:, labels == label].min(axis=1) for label in range(7)]
    np.testing.assert_allclose(found.class_scores.T, 1 / (1 + np.array(by_class)), rtol=1e-13)
    others = cdist(model.signatures_, model.signatures_) + np.diag(np.full(291, np.inf))
    assert model.validation_accuracy_ == np.mean(labels[others.argmin(axis=1)] == labels)


def test_the_command_line_trains_and_classifies(command):
    for folder, seed in (("train", 0), ("test", 1)):
        for i, (image, label) in enumerate(zip(*patches(seed), strict=True)):
            Path(folder, label).mkdir(parents=True, exist_ok=True)
            Image.fromarray(image.astype("u2") * 16).save(f"{folder}/{label}/{i:02}.png")
    assert "values 0 to 4095" in command("train train --model pulse -o model.corrfilt")[1]
    rows = list(csv.DictReader(io.StringIO(command("classify model.corrfilt test")[0])))
    assert list(rows[0]) == ["image", "label", "score", "distance"]
    expected = cf.load("model.corrfilt").predict([cf.read_image(row["image"]) for row in rows])
    assert [row["label"] for row in rows] == expected.tolist()
    assert "accuracy" in "".join(command("evaluate model.corrfilt test")).lower()

    options = "--signature time --network icm --steps 9 --data-range -1 5000 --grid 2 1"
    command(f"train train --model pulse {options} -o model.corrfilt")
    assert cf.load("model.corrfilt").get_params() == {
        "kind": "time", "model": "icm", "steps": 9, "data_range": (-1, 5000), "grid": (2, 1)
    }  # fmt: skip
    assert "-1 to 5000, given" in command("info model.corrfilt")[0]
    assert "are for --model pulse" in command("train train --steps 3 -o model.corrfilt", 1)[1]
    assert ".png has values" in command("train train --model pulse --data-range 0 9 -o m", 1)[1]


def flipped_share(a, b):
    """A rounding may flip a pulse, which changes the cells around it."""
    assert a.shape == b.shape
    return np.mean(~(abs(a - b) < 2e-3))


@pytest.mark.parametrize("cell", [1, 2, 3, 4, 6, 8])
@pytest.mark.parametrize("bands", [1, 3])
def test_features_are_the_references(cell, bands):
    image = data.astronaut()[50:131, 180:271, :bands].copy()
    image[:30, :40] = 77
    features = cf.pulse.features(image, cell, channel_axis=-1)
    assert flipped_share(features, reference.pulse.features(image, cell, channel_axis=-1)) < 1e-3


@pytest.mark.parametrize("cell", [1, 2, 4, 6])
def test_features_ignore_gain_and_offset(cell):
    image = data.camera()[100:220, 200:330].copy()
    image[:40, :40], image[80:, :60] = 200, np.arange(60)
    features = cf.pulse.features(image, cell)
    for other in (image / np.float32(255), image * np.uint16(16) + 30000, image * 1e-9 - 4):
        assert flipped_share(cf.pulse.features(other, cell), features) < 1e-3


@pytest.mark.parametrize(("cell", "halo"), [(1, 11), (2, 9), (3, 8), (4, 8), (8, 8)])
def test_a_pixel_matters_only_within_the_halo(rng, cell, halo):
    image = texture(rng, (700, 380)).astype("f4")
    whole = cf.pulse.features(image, cell)
    part = cf.pulse.features(image[7 * cell :, 5 * cell : 40 * cell], cell)
    inner = np.s_[halo:, halo:-halo]
    np.testing.assert_array_equal(part[inner], whole[7:, 5:40][inner])

    image[20 * cell, 21 * cell - 1] = np.nan
    holed = cf.pulse.features(image, cell)
    assert np.isnan(holed[20, 20]).any()
    assert abs(np.argwhere(holed != whole)[:, :2] - 20).max() <= halo


@pytest.fixture(scope="module")
def faces():
    return [ndimage.zoom(255 * face, 1.6, order=1) for face in data.lfw_subset()[:40]]


def test_a_detector_scans_pulse_features(rng, threads, tmp_path, faces):
    detector = cf.Detector(features="pulse", clusters=1).fit(faces[:30])
    assert detector.features_ == "pulse"
    scene, places = texture(rng, (520, 900), 4), [(30, 21), (470, 235), (801, 440)]
    for face, place in zip(faces[33:], places, strict=False):
        paste(scene, face, *place)
    scene = scene.clip(0, 255).astype(np.uint8)
    best = {"threshold": -np.inf, "max_detections": 3}
    found = detector.detect(scene, **best)
    np.testing.assert_allclose(corners(found), places, atol=4)

    template = detector.labels_[0].templates[0]
    assert template.cell == 3
    expected = reference.window_scores(cf.pulse.features(scene[:150], 3), template.kernel, 0.03)
    np.testing.assert_allclose(detector.score_map(scene[:150])[2::3, 2::3], expected, atol=2e-5)

    detector.save(tmp_path / "model")
    holed = scene / 255
    holed[400, 100] = np.nan
    threads(3)
    for other in (scene * np.uint16(16) + 999, holed):
        again = cf.load(tmp_path / "model").detect(other, **best)
        np.testing.assert_allclose(again.scores, found.scores, atol=2e-3)
    assert detector.update(faces[33:36]).detect(scene, **best).scores.sum() > found.scores.sum()


def test_pulse_features_serve_chunked_and_turned_scenes():
    scene = data.astronaut()[:400, :400, 1]
    detector = cf.Detector(features="pulse").fit([scene[70:150, 185:265]])
    whole, chunked = (detector.detect(x, 0.05) for x in (scene, da.from_array(scene, chunks=130)))
    assert len(whole) > 3
    np.testing.assert_allclose(chunked.scores, whole.scores, atol=1e-5)
    turned = ndimage.rotate(scene[:220, 115:335], 25, order=1)
    assert detector.detect(turned, angle_range=(-40, 40)).angles[0] == pytest.approx(25, abs=1)


def test_a_classifier_takes_pulse_features(faces):
    images, labels = faces[:12], np.arange(12) // 2
    settings = {"cell": 3, "alpha": 0.8, "remove_common": True}
    native = cf.FilterClassifier("pulse", clusters=2, turn=0, **settings).fit(images, labels)
    plain = reference.FilterClassifier("pulse", **settings).fit(images, labels)
    scores = (model.decision_function(faces[12:16]) for model in (native, plain))
    np.testing.assert_allclose(*scores, atol=2e-3)

    model = cf.FilterClassifier("pulse").fit(images, np.arange(12))
    assert model.settings_["features"] == "pulse"
    changed = [np.roll(face, (3, -2), (0, 1)) / 9 + 50 for face in images]
    np.testing.assert_array_equal(model.predict(changed), np.arange(12))
