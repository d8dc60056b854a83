"""Default settings on unlike jobs."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from skimage import data

import corrfilt as cf
from helpers import corners, paste, texture
from jobs import COINS, LETTERS, count_coins, cut, screen, with_margin


@pytest.mark.parametrize("chosen", [[0, 1, 2], [4, 6, 17], [5, 12, 20], [9, 14, 22]])
@pytest.mark.parametrize("margin", [0, 3])
def test_three_coins_find_the_others_and_nothing_else(chosen, margin):
    coins, boxes = data.coins(), with_margin(COINS[chosen], margin)
    for detector in (
        cf.Detector().fit([cut(coins, box) for box in boxes]),
        cf.Detector().fit_scenes([coins], [boxes]),
    ):
        found, others = count_coins(detector.detect(coins))
        assert found >= 23
        assert others == 0


@pytest.mark.parametrize("margin", [0, 1])
def test_any_one_letter_finds_the_others(margin):
    paragraph, letters = data.page()[:150], with_margin(LETTERS, margin)
    for box in letters:
        found = cf.Detector().fit([cut(paragraph, box)]).detect(paragraph, -np.inf)
        assert cf.evaluate(found, letters, rule="centre").average_precision >= 0.95


@pytest.mark.parametrize(("size", "font_size"), [((96, 32), 14), ((200, 60), 11), ((64, 22), 15)])
@pytest.mark.parametrize("margin", [0, 4])
@pytest.mark.parametrize("noise", [0, 8])
def test_one_button_finds_its_copies_and_no_other(rng, size, font_size, margin, noise):
    picture, buttons = screen(size=size, font_size=font_size)
    boxes = with_margin(buttons, margin)
    detector = cf.Detector().fit([cut(picture, boxes[0])])
    result = cf.evaluate(
        detector.detect(picture + rng.normal(0, noise, picture.shape)), boxes, min_overlap=0.98
    )
    assert (result.hits, result.false_alarms) == (4, 0)


@pytest.mark.parametrize("size", [(200, 50), (121, 37), (320, 64), (260, 48)])
@pytest.mark.parametrize("margin", [0, 1, 2])
def test_large_buttons_are_found_wherever_they_lie_on_the_grid(size, margin):
    picture, buttons = screen(size=size, font_size=11)
    boxes = with_margin(buttons, margin)
    result = cf.evaluate(cf.Detector().fit([cut(picture, boxes[0])]).detect(picture), boxes)
    assert (result.hits, result.false_alarms) == (4, 0)


def test_a_button_is_told_from_others_in_a_jpeg():
    picture, buttons = screen()
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "JPEG", quality=90)
    compressed = np.array(Image.open(file))
    result = cf.evaluate(
        cf.Detector().fit([cut(compressed, buttons[0])]).detect(compressed), buttons
    )
    assert (result.hits, result.false_alarms) == (4, 0)


def test_faint_text_in_a_strong_outline_still_counts():
    picture = Image.new("L", (400, 60), 225)
    draw = ImageDraw.Draw(picture)
    for x, word in zip(range(10, 400, 100), ["Save", "Sale", "Same", "Save"], strict=True):
        draw.rectangle((x, 10, x + 79, 39), 225, 0, 2)
        draw.text((x + 40, 25), word, 170, ImageFont.load_default(14), "mm")
    pixels = np.array(picture)
    assert_allclose(
        corners(cf.Detector().fit([pixels[8:42, 8:92]]).detect(pixels)),
        [(8, 8), (308, 8)],
        atol=0.01,
    )


@pytest.mark.parametrize(("width", "height"), [(20, 20), (200, 28)])
@pytest.mark.parametrize("margin", [0, 1])
def test_a_drawing_that_is_all_outline_is_found(width, height, margin):
    picture = Image.new("L", (300, 200), 240)
    boxes = np.array(
        [(20, 20, width, height), (33, 71, width, height), (20, 130, width + 30, height)]
    )
    for x, y, w, h in boxes.tolist():
        ImageDraw.Draw(picture).rectangle((x, y, x + w - 1, y + h - 1), 255, 60)
    pixels, copies = np.array(picture), with_margin(boxes[:2], margin)
    assert_allclose(
        corners(cf.Detector().fit([cut(pixels, copies[0])]).detect(pixels)),
        copies[:, :2],
        atol=0.01,
    )


@pytest.mark.parametrize("radii", [[20, 21, 19, 20, 22, 18], [20, 20, 21], [4, 5, 6]])
def test_drawn_shapes_of_several_sizes_are_all_found(radii):
    y, x = np.indices((100, 500))
    scene = sum(np.hypot(x - 40 - 70 * i, y - 50) <= r for i, r in enumerate(radii))
    boxes = [(37 + 70 * i - r, 47 - r, 2 * r + 7, 2 * r + 7) for i, r in enumerate(radii)]
    assert (
        cf.evaluate(cf.Detector().fit([cut(scene, box) for box in boxes]).detect(scene), boxes).f1
        == 1
    )


def test_one_example_given_again_is_still_one_example():
    coins, box = data.coins(), with_margin(COINS, 3)[4]
    once = cf.Detector().fit([cut(coins, box)]).detect(coins)
    assert_array_equal(cf.Detector().fit([cut(coins, box)] * 2).detect(coins).scores, once.scores)
    shifted = [cut(coins, box + np.array([step, step, 0, 0])) for step in (-1, 0, 1)]
    assert len(cf.Detector().fit(shifted).detect(coins)) >= len(once) - 2


def test_each_label_gets_the_features_that_suit_it():
    (picture, buttons), coins = screen(), data.coins()
    examples = [
        cut(picture, buttons[0]),
        *(cut(coins, box) for box in with_margin(COINS, 3)[[4, 6, 17]]),
    ]
    detector = cf.Detector().fit(examples, ["button", "coin", "coin", "coin"])
    assert detector.features_ == "mixed"
    assert count_coins(detector.detect(coins)) == (24, 0)
    assert detector.detect(picture).labels.tolist() == ["button"] * 4


def test_background_that_holds_the_object_is_named_and_set_aside():
    coins = data.coins()
    examples = [cut(coins, box) for box in with_margin(COINS, 3)[[4, 6, 17]]]
    with pytest.warns(UserWarning, match="background image 1 seems to hold 'object'"):
        detector = cf.Detector().fit(examples, background=[data.gravel(), coins])
    assert count_coins(detector.detect(coins)) == (24, 0)

    faces, others = np.split(ndimage.zoom(data.lfw_subset(), (1, 2, 2), order=1), 2)
    clean = cf.Detector().fit(faces[:20], background=others[:30])
    stray = max(faces[20:40], key=lambda face: clean.score_map(face).max())
    with pytest.warns(UserWarning, match="background image 30 "):
        spoilt = cf.Detector().fit(faces[:20], background=[*others[:30], stray])
    assert spoilt.threshold_ == pytest.approx(clean.threshold_, rel=0.05)


def test_sloppy_crops_of_one_button_are_aligned():
    picture, buttons = screen()
    slop = [(-2, -3, 5, 4), (-5, -1, 8, 6), (-1, -4, 3, 7)]
    detector = cf.Detector().fit([cut(picture, box) for box in buttons[:3] + slop])
    result = cf.evaluate(detector.detect(picture), buttons)
    assert (result.hits, result.false_alarms) == (4, 0)


def test_faces_unlike_each_other_are_found_among_other_things():
    faces, others = np.split(ndimage.zoom(data.lfw_subset(), (1, 2, 2), order=1), 2)
    chips = np.pad([*faces[20:], *others], [(0, 0), (8, 8), (8, 8)], "edge")
    scene = np.block([[*row] for row in chips.reshape(10, 18, 66, 66)])
    truth = [(8 + i % 18 * 66, 8 + i // 18 * 66, 50, 50) for i in range(80)]
    detector = cf.Detector().fit(faces[:20])
    assert cf.evaluate(detector.detect(scene, -np.inf), truth).average_precision > 0.95
    assert cf.evaluate(detector.detect(scene), truth).precision > 0.95


def scatter(rng, draw_object, draw_decoy, noise):
    """A scene of 18 objects and as many decoys, and the objects' boxes."""
    scene, boxes = np.zeros((400, 400)), []
    for i in range(36):
        x, y = 10 + 64 * np.array(divmod(i, 6)) + rng.integers(0, 8, 2)
        patch = draw_decoy() if i % 2 else draw_object()
        paste(scene, patch, x, y)
        boxes.append((x, y, *patch.shape))
    return scene + rng.normal(0, noise, scene.shape), boxes[::2]


@pytest.mark.parametrize(("side", "noise"), [(11, 3), (11, 20), (24, 25), (40, 50)])
def test_faint_spots_are_found_in_noise(rng, side, noise):
    spot = 100 * np.exp(-((np.hypot(*(np.indices((side, side)) - side // 2)) * 6 / side) ** 2) / 2)
    scene, boxes = scatter(rng, lambda: spot, lambda: 0 * spot, noise)
    detector = cf.Detector().fit(spot + rng.normal(0, noise, (5, side, side)))
    assert cf.evaluate(detector.detect(scene), boxes).f1 >= 0.97


@pytest.mark.parametrize("count", [1, 5])
def test_near_misses_as_background_are_told_from_the_object(rng, count):
    def letter(choices):
        picture = Image.new("L", (128, 128))
        ImageDraw.Draw(picture).text(
            tuple(64 + rng.uniform(-2, 2, 2)),
            rng.choice(list(choices)),
            150,
            ImageFont.load_default(115),
            "mm",
        )
        return np.array(picture.reduce(4)) + rng.normal(0, 7, (32, 32))

    scene, boxes = scatter(rng, lambda: letter("E"), lambda: letter("FLB"), 3)
    examples = [letter("E") for _ in range(count)]
    assert cf.evaluate(cf.Detector().fit(examples).detect(scene), boxes).false_alarms > 0
    taught = cf.Detector().fit(examples, background=[letter(one) for one in "FLB" * 4])
    assert cf.evaluate(taught.detect(scene), boxes).f1 == 1


def test_false_alarms_follow_the_rate_asked_for(rng):
    examples = ndimage.zoom(data.lfw_subset()[:5], (1, 1.6, 1.6), order=1)
    seen, unseen = (texture(rng, (2000, 2000), 3) for _ in range(2))
    detector = cf.Detector().fit(examples, background=[seen])
    for rate in (10, 50):
        assert len(detector.detect(unseen, false_alarms=rate)) < 1.5 * rate * 4
    photographs = [data.camera(), data.coffee(), data.chelsea(), data.rocket(), data.gravel()]
    megapixels = sum(p.shape[0] * p.shape[1] for p in photographs) / 1e6
    rate = sum(len(detector.detect(p, false_alarms=50)) for p in photographs) / megapixels
    assert 50 / 3 < rate < 50 * 3
    assert sum(len(detector.detect(p)) for p in photographs) / megapixels < 3
