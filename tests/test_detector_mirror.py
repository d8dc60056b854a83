import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from skimage import data

import corrfilt as cf
from helpers import corners, paste, texture
from jobs import COINS, count_coins, cut, cutout, faint_spots, lay, photographs, screen


def both_ways(rng, patch):
    return paste(paste(texture(rng, (150, 260), 3), patch, 20, 30), patch[:, ::-1], 150, 70)


@pytest.mark.parametrize("features", ["gradients", "intensity"])
def test_a_mirror_image_is_found_only_if_asked_for(rng, features):
    patch = texture(rng, (41, 50), 2)
    scene = both_ways(rng, patch)
    plain, mirrored = (cf.Detector(features=features, mirror=m).fit([patch]) for m in (False, True))
    assert_allclose(corners(plain.detect(scene)), [(20, 30)], atol=0.1)
    assert_allclose(corners(mirrored.detect(scene)), [(20, 30), (150, 70)], atol=0.1)
    assert mirrored.labels_[0].examples == 1


def test_a_symmetric_object_needs_no_second_filter(rng):
    patch = texture(rng, (40, 40), 2)
    for features in ("gradients", "intensity"):
        detector = cf.Detector(features=features, mirror=True).fit([patch + patch[:, ::-1]])
        assert len(detector.labels_[0].templates) == 1
    coins = data.coins()
    detector = cf.Detector(mirror=True).fit_scenes([coins], [COINS[[4, 6, 17]]])
    assert detector.labels_[0].templates[-1].cluster == 0
    assert count_coins(detector.detect(coins)) == (24, 0)


def test_a_nearly_symmetric_drawing_gets_its_own():
    picture, buttons = screen()
    detector = cf.Detector(mirror=True).fit([cut(picture, buttons[0])])
    assert len(detector.detect(picture)) == len(detector.detect(picture[:, ::-1])) == len(buttons)


def test_a_mask_is_mirrored_too(rng):
    pixels, mask = cutout("key")
    detector = cf.Detector(mirror=True).fit([pixels], masks=[mask])
    scene = lay(rng, (pixels, mask), photographs()[1], [(20, 30), (300, 250)])[0]
    assert_allclose(corners(detector.detect(scene[:, ::-1])), [(516, 30), (236, 250)], atol=2)


@pytest.mark.parametrize("clusters", [None, 1])
def test_the_option_is_saved_and_updates_follow_it(rng, tmp_path, clusters):
    first, view, other = (texture(rng, (40, 48), 2) for _ in range(3))
    cf.Detector(mirror=True, clusters=clusters).fit([first], "a").save(tmp_path / "model")
    detector = pickle.loads(pickle.dumps(cf.load(tmp_path / "model")))
    assert detector.mirror
    detector.update([view, other], ["a", "b"])
    for patch, label in ((first, "a"), (view, "a"), (other, "b")):
        found = detector.detect(both_ways(rng, patch), max_detections=2)
        assert found.labels.tolist() == [label] * 2
        assert_allclose(corners(found), [(20, 30), (150, 70)], atol=1)


def test_the_other_methods_mirror_too(rng):
    patch = texture(rng, (16, 18), 1)
    examples = [patch + rng.normal(0, 5, patch.shape) for _ in range(8)]
    found = cf.Detector("quadratic", mirror=True).fit(examples).detect(both_ways(rng, patch))
    assert_allclose(corners(found), [(20, 30), (150, 70)], atol=0.5)

    scenes, boxes = faint_spots(rng, 12)
    detector = cf.Detector(mirror=True).fit_scenes(scenes[:10], boxes[:10])
    (template,) = detector.update_scenes(scenes[10:], boxes[10:]).labels_[0].templates
    assert template.normalization == "surround"
    mean = template.kernel[..., 0]
    assert np.vdot(mean, mean[:, ::-1]) > 0.9


def test_the_command_line(command, rng):
    patch = texture(rng, (40, 48), 2)
    for name, pixels in (("example.png", patch), ("scene.png", both_ways(rng, patch))):
        Image.fromarray(pixels.clip(0, 255).astype("u1")).save(name)
    command("train example.png --mirror -o model")
    assert cf.load(Path("model")).mirror
    assert "Found 2 objects" in command("detect model scene.png")[1]
    assert "for detectors" in command("train example.png --mirror --model classifier -o x", 1)[1]
