"""Objects whose views differ too much for one filter."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

import corrfilt as cf
from helpers import paste

FACES = [ndimage.zoom(255 * face, (2.4, 1.4), order=1) for face in data.lfw_subset()[:40]]


def turned(rng, angle):
    view = ndimage.rotate(data.camera()[90:230, 170:310], angle, reshape=False, order=1)
    return view[40:100, 40:100] + rng.normal(0, 4, (60, 60))


def recall(detector, objects):
    scene = np.tile(data.moon(), (2, 1)).astype(float)
    corners = [(20 + 120 * (i % 4), 20 + 120 * (i // 4)) for i in range(len(objects))]
    for chip, corner in zip(objects, corners, strict=True):
        paste(scene, chip, *corner)
    truth = [(*corner, *chip.shape[::-1]) for chip, corner in zip(objects, corners, strict=True)]
    result = cf.evaluate(detector.detect(scene), truth)
    assert result.false_alarms <= 2
    return result.recall


def clusters(detector):
    return detector.labels_[0].templates[-1].cluster + 1


def test_views_from_all_round_get_several_filters(rng):
    examples = [turned(rng, angle) for angle in range(0, 360, 5)]
    objects = [turned(rng, angle) for angle in rng.uniform(0, 360, 24)]
    assert recall(cf.Detector().fit(examples), objects) >= 0.95
    assert recall(cf.Detector(clusters=1).fit(examples), objects) < 0.7


def test_each_cluster_has_its_own_proportions(tmp_path):
    views = [np.rot90(face, i % 2) for i, face in enumerate(FACES)]
    cf.Detector().fit(views[:20]).save(tmp_path / "model")
    detector = cf.load(tmp_path / "model")
    assert {(t.width, t.height) for t in detector.labels_[0].templates} == {(35, 60), (60, 35)}
    assert clusters(detector) == 2
    sorted_by_label = cf.Detector().fit(views[:20], [0, 1] * 10)
    assert recall(detector, views[20:]) >= recall(sorted_by_label, views[20:]) - 0.1 > 0.4


def test_one_example_of_each_view_is_enough(rng):
    detector = cf.Detector().fit([turned(rng, angle) for angle in (0, 90, 180)])
    assert clusters(detector) == 3
    assert recall(detector, [turned(rng, angle) for angle in (3, 86, 184)]) == 1


@pytest.mark.parametrize("count", [5, 40])
def test_examples_of_one_view_and_a_mistake_keep_one_filter(count):
    assert clusters(cf.Detector().fit(FACES[:count])) == 1
    assert clusters(cf.Detector().fit([*FACES[:20], data.gravel()[:60, :35]])) == 1


def test_the_number_can_be_given(tmp_path):
    cf.Detector(clusters=2).fit(FACES[:12]).save(tmp_path / "model")
    detector = cf.load(tmp_path / "model")
    assert (detector.clusters, clusters(detector)) == (2, 2)
    with pytest.raises(ValueError, match="clusters is 0"):
        cf.Detector(clusters=0).fit(FACES[:2])


def test_views_too_far_apart_to_vouch_for_each_other_are_all_found(rng):
    examples = [turned(rng, angle) for angle in range(0, 360, 45)]
    assert recall(cf.Detector().fit(examples), examples) == 1
