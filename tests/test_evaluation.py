from dataclasses import replace

import numpy as np
import pytest

import corrfilt as cf

A, B, FAR = (0, 0, 100, 40), (200, 0, 100, 40), (500, 500, 100, 40)


def detections(*boxes):
    count = len(boxes)
    return cf.Detections(
        np.reshape(boxes, (-1, 4)),
        -np.arange(count),
        np.full(count, "object"),
        np.zeros(count),
        0,
        None,
    )


def table(images, boxes, labels=None, scored=False):
    return cf.BoxTable(
        np.array(images),
        np.array(boxes, float),
        np.array(labels or [""] * len(images)),
        np.ones(len(images)) if scored else None,
    )


def test_each_object_is_hit_once_in_order_of_score():
    result = cf.evaluate(detections(A, A, FAR, B), [A, B, (0, 300, 9, 9)])
    assert (result.hits, result.false_alarms, result.misses) == (2, 2, 1)
    assert result.average_precision == pytest.approx((1 + 2 / 4) / 3)
    assert (result.precision, result.recall, result.f1) == pytest.approx((2 / 4, 2 / 3, 4 / 7))


@pytest.mark.parametrize(
    ("box", "by_overlap", "by_centre"),
    [
        ((25, 0, 100, 40), 1, 1),
        ((30, 0, 100, 40), 1, 0),
        ((34, 0, 100, 40), 0, 0),
        ((0, -30, 100, 100), 0, 1),
        ((-15, 0, 130, 40), 1, 0),
    ],
)
def test_the_two_rules(box, by_overlap, by_centre):
    assert cf.evaluate(detections(box), [A]).hits == by_overlap
    assert cf.evaluate(detections(box), [A], rule="centre").hits == by_centre


@pytest.mark.parametrize("rule", ["overlap", "centre"])
def test_boxes_are_compared_as_they_are_turned(rule):
    def hits(box, angle, true_angle):
        found = replace(detections(box), angles=np.array([angle]))
        truth = replace(table(["s"], [A]), angles=np.array([true_angle]))
        return cf.evaluate(found, truth, rule=rule).hits

    # Turned by 90 degrees, the box is long downwards.
    assert hits((0, 20, 100, 40), 90, 90) == hits((20, 0, 100, 40), 0, 0) == 1
    assert hits((20, 0, 100, 40), 90, 90) == hits((0, 20, 100, 40), 0, 0) == 0
    assert hits((14, -14, 100, 40), 45, 45) == 1
    assert hits((14, 14, 100, 40), 45, 45) == 0


def test_a_box_without_an_angle_is_upright():
    found = replace(detections(A), angles=np.array([90]))
    assert cf.evaluate(found, [A]).hits == 0
    assert cf.evaluate(found, [(30, -30, 40, 100)], min_overlap=0.99).hits == 1


def test_a_crowded_scene_is_matched_as_by_trying_every_pair(rng):
    found, truth = rng.uniform([-99, -99, 5, 5], [200, 200, 30, 30], (2, 400, 4))
    ends = [boxes[:, :2] + boxes[:, 2:] for boxes in (found, truth)]
    sides = np.minimum(ends[0][:, None], ends[1]) - np.maximum(found[:, None, :2], truth[:, :2])
    shared = sides.clip(0).prod(axis=2)
    overlaps = shared / (found[:, None, 2:].prod(axis=2) + truth[:, 2:].prod(axis=1) - shared)
    hits = []
    for row in overlaps:
        hits.append(row.max() >= 0.05)
        if hits[-1]:
            overlaps[:, row.argmax()] = 0
    result = cf.evaluate(detections(*found), truth, min_overlap=0.05)
    np.testing.assert_allclose(result.curve[:, 2], np.cumsum(hits) / 400)


def test_turned_detections_agree_with_the_reference(rng):
    boxes, truth = rng.uniform([0, 0, 10, 10], [60, 60, 50, 50], (2, 30, 4))
    found = replace(detections(*boxes), angles=rng.uniform(-180, 180, 30))
    for least in (0.2, 0.35, 0.5):
        native, expected = (m.evaluate(found, truth, min_overlap=least) for m in (cf, cf.reference))
        assert 0 < native.hits < 30
        np.testing.assert_allclose(native.curve, expected.curve)


def test_scenes_are_kept_apart():
    assert cf.evaluate([detections(A), detections(A), detections()], [[A], [B], []]).hits == 1
    assert cf.evaluate(detections(), []).f1 == 1


def test_names_match_with_more_or_less_of_their_folders():
    found = {
        "scenes/a/1.png": detections(A),
        "scenes/b/1.png": detections(A, B),
        "scenes/2.png": detections(A),
    }
    result = cf.evaluate(found, table([r"C:\data\a\1.PNG", "b/1.png"], [A, B]))
    assert (result.hits, result.false_alarms) == (2, 2)
    with pytest.raises(ValueError, match=r"'1\.png' could be"):
        cf.evaluate(found, table(["1.png"], [A]))


def test_labels_must_agree_once_there_are_several():
    assert cf.evaluate(detections(A), table(["s"], [A], ["car"])).hits == 1
    found = table(["s", "s"], [A, B], ["car", "car"], scored=True)
    assert cf.evaluate(found, table(["s", "s"], [A, B], ["car", "bus"])).hits == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((table(["s"], [A]), table(["s"], [A])), "no score column"),
        (([detections(A)], [[A], [B]]), "boxes for 2 scenes"),
        ((detections(A), [(0, 0, 0, 5)]), "true box 0"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        cf.evaluate(*arguments)
