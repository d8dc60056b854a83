import pickle
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage import data

import corrfilt as cf
from helpers import ROOT, paste
from jobs import COINS, cut, with_margin

FACES = [ndimage.zoom(255 * face, 2, order=1) for face in data.lfw_subset()[:60]]


def frame(rng, step):
    """An object that turns and grows, its crop, and its box."""
    side = 50 + step // 4
    turned = ndimage.rotate(data.camera()[90:230, 170:310], 1.5 * step, reshape=False, order=1)
    crop = ndimage.zoom(turned[35:105, 35:105], side / 70, order=1) + rng.normal(0, 3, (side, side))
    box = [40 + step, 60, side, side]
    return paste(data.moon()[:250, :300].astype(float), crop, *box[:2]), crop, box


def recall(detector, objects):
    scene = np.tile(data.moon(), (2, 1)).astype(float)
    truth = [(20 + 80 * (i % 6), 20 + 80 * (i // 6), 50, 50) for i in range(len(objects))]
    for chip, box in zip(objects, truth, strict=True):
        paste(scene, chip, *box[:2])
    return cf.evaluate(detector.detect(scene), truth).recall


@pytest.mark.parametrize("method", ["auto", "quadratic"])
def test_a_changing_object_is_followed_and_its_first_views_are_kept(rng, method):
    frames = [frame(rng, step) for step in range(80)]

    def finds(detector, step):
        found = detector.detect(frames[step][0], max_detections=1)
        return cf.evaluate(found, [frames[step][2]]).hits

    detector = cf.Detector(method).fit([crop for _, crop, _ in frames[:4]])
    assert not finds(detector, 60)
    for _, crop, _ in frames[4::3]:
        detector.update([crop])
    assert np.mean([finds(detector, step) for step in range(80)]) >= 0.95


def test_examples_one_by_one_do_about_as_well_as_all_at_once():
    detector = cf.Detector().fit(FACES[:2])
    before = recall(detector, FACES[30:])
    for face in FACES[2:20]:
        detector.update([face])
    assert detector.labels_[0].examples == 20
    assert recall(detector, FACES[30:]) >= max(
        before, recall(cf.Detector().fit(FACES[:20]), FACES[30:]) - 0.1
    )
    assert len(detector.detect(data.gravel())) + len(detector.detect(data.brick())) <= 2


def test_false_alarms_are_unlearned_and_the_objects_kept():
    def ring(gap):
        y, x = np.indices((60, 60)) - 29.5
        shown = (abs(np.hypot(y, x) - 20) < 4) & ((abs(y) > gap) | (x < 0))
        return ndimage.gaussian_filter(shown * 150.0, 1) + data.gravel()[:60, gap : gap + 60] / 4

    detector = cf.Detector(features="gradients").fit([ring(0), ring(0).T])
    scene = paste(paste(data.moon() / 3, ring(0), 50, 50), ring(12), 300, 300)
    assert len(detector.detect(scene)) == 2
    found = detector.update(background=[scene[280:380, 280:380]]).detect(scene)
    assert found.boxes[:, :2].round().tolist() == [[50, 50]]
    # What it learned from the false alarm outlasts new examples.
    assert len(detector.update([ring(0)[::-1]]).detect(scene)) == 1
    with pytest.warns(UserWarning, match="seems to hold"):
        assert len(detector.update(background=[scene]).detect(scene)) == 1


def test_a_new_label_leaves_the_old_one_as_it_was():
    detector = cf.Detector().fit(FACES[:5], 1)
    before = detector.labels_[0].templates[0].kernel
    detector.update([cut(data.coins(), box) for box in with_margin(COINS, 3)[:3]], 2)
    assert np.array_equal(detector.labels_[0].templates[0].kernel, before)
    assert list(detector.detect(data.coins()).labels).count(2) >= 22


def test_the_model_stops_growing(rng):
    detector = cf.Detector(features="intensity").fit(FACES[:1])
    for _ in range(40):
        detector.update([ndimage.gaussian_filter(rng.random((50, 50)), 2)])
    assert len(detector.labels_[0].templates) == 32


@pytest.mark.parametrize("name", ["gradients", "sizes", "colour", "aligned", "coarse", "exact"])
def test_saved_models_of_format_1_can_be_updated(name):
    folder = ROOT / "tests" / "format-1"
    detector, scene = cf.load(folder / f"{name}.corrfilt"), cf.read_image(folder / "scene.png")
    best = detector.detect(scene, max_detections=1)
    detector.update_scenes([scene], [best.boxes], [best.labels.tolist()])
    assert cf.evaluate(pickle.loads(pickle.dumps(detector)).detect(scene), best.boxes).recall == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "examples is empty"),
        ({"examples": FACES[:1]}, "must be given theirs"),
        ({"examples": FACES[:1], "labels": 3}, "all strings or all integers"),
        ({"examples": [FACES[0], np.ones((9, 9))], "labels": "a"}, "example 1 is flat"),
        ({"examples": FACES[:1], "labels": "a", "background": [FACES[1] * np.nan]}, "holds NaN"),
    ],
)
def test_a_failed_update_leaves_the_detector_as_it_was(arguments, message):
    detector = cf.Detector().fit(FACES[:4], list("aabb"))
    before = pickle.dumps(detector)
    with pytest.raises(ValueError, match=message):
        detector.update(**arguments)
    assert pickle.dumps(detector) == before


def test_the_command_replaces_the_model_or_leaves_it_whole(rng, command):
    scene, crop, box = frame(rng, 60)
    images = {"first": frame(rng, 0)[1], "scene": scene, "crop": crop, "flat": 0 * crop}
    for name, pixels in (images | {"other": data.gravel()}).items():
        Image.fromarray(pixels.clip(0, 255).astype("u1")).save(f"{name}.png")
    Path("boxes.csv").write_text("image,x,y,width,height\nscene.png,{},{},{},{}\n".format(*box))
    command("train first.png --label Man --method quadratic -o m.corrfilt")
    before = Path("m.corrfilt").read_bytes()
    assert "flat.png is flat" in command("update m.corrfilt flat.png", status=1)[1]
    assert "Man: 2 examples" in command("update m.corrfilt crop.png --label man -o n.corrfilt")[1]
    assert Path("m.corrfilt").read_bytes() == before
    command("update m.corrfilt --boxes boxes.csv --background other.png")
    assert cf.evaluate(cf.load("m.corrfilt").detect(scene), [box]).f1 == 1
    assert "quadratic detector" in command("info m.corrfilt")[0]


def test_a_copy_does_not_make_objects_in_the_background_pass_for_false_alarms():
    coin = data.coins()[31:78, 19:70]
    detector = cf.Detector().fit([coin]).update([coin])
    with pytest.warns(UserWarning, match="seems to hold"):
        assert len(detector.update(background=[data.coins()[90:]]).detect(data.coins())) >= 22


def test_objects_in_many_background_images_are_all_set_aside():
    coin = data.coins()[31:78, 19:70]
    scene = paste(data.moon()[:100, :100].copy(), coin, 20, 20)
    detector = cf.Detector().fit([coin])
    threshold = detector.threshold_
    with pytest.warns(UserWarning, match="seems to hold"):
        detector.update(background=[scene] * 70 + [data.moon()[:100, :100]])
    assert detector.labels_[0].ignored_background == tuple(range(70))
    assert detector.threshold_ == pytest.approx(threshold)


def test_a_new_label_meets_the_background_as_in_a_fit():
    coin, background = data.coins()[31:78, 19:70], [data.brick()[:330, :330], data.coins()]
    with pytest.warns(UserWarning, match="image 1 seems to hold"):
        detector = cf.Detector().fit(FACES[:3], "face").update([coin], "coin", background)
    assert detector.labels_[1].ignored_background == (1,)


def test_many_labels_are_learned_alike_on_any_threads(threads):
    models = []
    for count in (1, 2):
        threads(count)
        models.append(pickle.dumps(cf.Detector().fit(FACES[:14], np.arange(14) // 2)))
    assert models[0] == models[1]
