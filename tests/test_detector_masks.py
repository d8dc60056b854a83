import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage
from skimage import data

import corrfilt as cf
from helpers import corners, paste, texture
from jobs import cut, cutout, lay, photographs

CORNERS = [(x, y) for x in (20, 130, 240, 350) for y in (15, 115, 215)]
TRUTH = [(*corner, 64, 64) for corner in CORNERS]


@pytest.fixture(scope="module")
def grounds():
    return photographs()


def shots(rng, kind, ground, count, variation=0):
    """Examples that all lie on one spot, and their masks."""
    laid = [lay(rng, cutout(kind), ground, [(230, 130)], variation) for _ in range(count)]
    return [cut(scene, (230, 130, 64, 64)) for scene, _ in laid], [mask for _, (mask,) in laid]


def with_alpha(grey, mask):
    return np.dstack([grey, grey, grey, 255 * mask]).astype("u1")


def contents(detector):
    return pickle.dumps(detector)


def first(detector):
    return detector.labels_[0].templates[0]


@pytest.mark.parametrize(
    ("kind", "count", "variation"), [("star", 5, 0), ("horse", 5, 1), ("key", 1, 0), ("icon", 3, 0)]
)
def test_an_object_is_found_on_other_backgrounds(rng, grounds, kind, count, variation):
    examples, masks = shots(rng, kind, grounds[0], count, variation)
    scenes = [lay(rng, cutout(kind), ground, CORNERS, variation)[0] for ground in grounds[1:5]]
    masked, plain = (
        cf.evaluate(map(cf.Detector().fit(examples, masks=given).detect, scenes), [TRUTH] * 4)
        for given in (masks, None)
    )
    assert masked.recall >= 0.9
    assert masked.false_alarms <= 1
    assert plain.recall <= masked.recall - 0.3


@pytest.mark.parametrize("features", ["gradients", "intensity"])
def test_what_lies_around_the_mask_plays_no_part(rng, grounds, features):
    examples, masks = shots(rng, "star", grounds[0], 4, 1)

    def model(around):
        images = [np.where(mask, one, around) for one, mask in zip(examples, masks, strict=True)]
        detector = cf.Detector(features=features).fit(images[:3], masks=masks[:3])
        return contents(detector.update(images[3:], masks=masks[3:]))

    assert model(0.0) == model(np.nan) == model(1e9 * rng.random((64, 64)))


def test_a_mask_that_hides_nothing_changes_nothing(rng):
    example = texture(rng, (30, 40)).astype("u1")
    plain = cf.Detector().fit([example])
    assert first(plain).mask is None
    for masks in ([None], [np.ones((30, 40), bool)], np.full((1, 30, 40), 255, "u1")):
        assert contents(cf.Detector().fit([example], masks=masks)) == contents(plain)


def test_intensities_score_as_a_masked_correlation_whatever_is_around(rng):
    example, mask = texture(rng, (37, 37), 0.5), cutout("star", 37)[1]
    detector = cf.Detector(features="intensity").fit([example], masks=[mask])
    assert_array_equal(first(detector).mask, mask)
    kernel = first(detector).kernel
    counted = ndimage.binary_erosion(mask, np.ones((3, 3)), border_value=1)
    assert_array_equal(kernel[..., 0] != 0, counted)

    scene = 30000 + texture(rng, (90, 300)).round()
    scene[10:70, 200:270] = 30000
    scene[40, 100] = 65535
    cut(scene, (20, 30, 37, 37))[mask] = example[mask] / 50
    scores = detector.score_map(scene)
    assert_allclose(
        scores, cf.reference.window_scores(scene[..., None], kernel, 0, counted), atol=2e-3
    )
    assert_allclose(scores[18:-18, 18:-18], cf.match_template(scene, example, counted), atol=2e-3)
    found = detector.detect(scene)
    assert_allclose(found.boxes, [(20, 30, 37, 37)], atol=0.05)
    assert_allclose(found.scores, [1], atol=2e-3)


def test_gradients_score_as_the_reference(rng):
    scene = texture(rng, (210, 600))
    detector = cf.Detector().fit([scene[60:99, 90:129]], masks=[cutout("star", 39)[1]])
    template = first(detector)
    assert (template.features, template.cell) == ("gradients", 3)
    counted = template.mask.reshape(13, 3, 13, 3).any(axis=(1, 3))
    features = cf.reference.gradient_features(scene, 3)
    expected = cf.reference.window_scores(features, template.kernel, 0.03, counted)
    assert_allclose(detector.score_map(scene)[1::3, 1::3], expected, atol=2e-4)


@pytest.mark.parametrize("features", ["gradients", "intensity"])
def test_a_copy_is_placed_to_a_fraction_of_a_pixel_and_past_the_edge(rng, features):
    example, mask = texture(rng, (64, 64), 2), cutout("star")[1]
    detector = cf.Detector(features=features).fit([example], masks=[mask])
    scene = 3 * texture(rng, (200, 200), 3) - 256
    for x, y in ((100, 60), (-14, 120)):
        shown = paste(np.zeros(scene.shape, bool), mask, x, y)
        scene[shown] = paste(scene.copy(), example, x, y)[shown]
    found = detector.detect(ndimage.shift(scene, (0.3, -0.4), mode="nearest"))
    assert_allclose(corners(found), [(99.6, 60.3), (-14.4, 120.3)], atol=0.1)


def test_a_drawing_must_match_inside_its_outline_only(rng):
    pixels, mask = cutout("icon")
    detector = cf.Detector().fit([pixels], masks=[mask])
    assert first(detector).scoring == "exact"
    scene, other = rng.uniform(0, 255, (100, 240)), pixels.copy()
    other[20:24, 24:28] = 230
    cut(scene, (20, 10, 64, 64))[mask] = pixels[mask]
    cut(scene, (120, 20, 64, 64))[mask] = other[mask]
    assert_allclose(corners(detector.detect(scene)), [(20, 10)], atol=0.05)


def test_a_silhouette_is_found_by_its_outline(rng, grounds):
    pixels, mask = cutout("silhouette")
    detector = cf.Detector().fit([with_alpha(0 * pixels, mask)])
    scene = lay(rng, (pixels, mask), grounds[4], CORNERS)[0]
    assert cf.evaluate(detector.detect(scene), TRUTH).f1 == 1
    with pytest.raises(ValueError, match="flat under their masks"):
        cf.Detector(features="intensity").fit([pixels], masks=[mask])


def test_alpha_is_a_mask_but_a_fourth_band_is_not(rng):
    pixels, mask = cutout("star")
    rgba = with_alpha(pixels, mask)
    explicit = contents(cf.Detector().fit([rgba[..., :3]], masks=[mask]))
    assert contents(cf.Detector().fit([rgba])) == explicit
    assert (
        contents(cf.Detector().fit([rgba[..., :3]], masks=[with_alpha(0 * mask, mask)])) == explicit
    )
    plain = contents(cf.Detector().fit([with_alpha(pixels, np.ones((64, 64)))]))
    assert contents(cf.Detector().fit([rgba], masks=[np.ones((64, 64))])) == plain
    glow = 255 * np.exp(-(np.hypot(*(np.indices((64, 64)) - 30)) ** 2) / 50)
    for band in (0, 255, rng.integers(0, 256, (64, 64)), glow, rng.poisson(0.3, (64, 64))):
        rgba[..., 3] = band
        assert contents(cf.Detector().fit([rgba])) == plain


def test_the_alpha_of_fine_lines_is_a_mask():
    y, x = np.indices((128, 128)) - 63.5
    ring = (abs(np.hypot(y, x) - 50) < 1.7).reshape(32, 4, 32, 4).mean(axis=(1, 3))
    assert first(cf.Detector().fit([with_alpha(0 * ring, ring)])).mask is not None


def test_a_colour_cutout_is_sought_in_scenes_with_and_without_alpha():
    mask, colours = cutout("star")[1], data.astronaut()[100:164, 190:254]
    scene = data.coffee().copy()
    cut(scene, (300, 200, 64, 64))[mask] = colours[mask]
    detector = cf.Detector(color=True).fit([np.dstack([colours, mask])], background=[data.rocket()])
    for image in (scene, np.dstack([scene, np.full(scene.shape[:2], 255)])):
        assert_allclose(corners(detector.detect(image)), [(300, 200)], atol=0.1)


def test_a_wide_empty_margin_is_cut_off():
    pixels, mask = cutout("star", 40)
    template = first(
        cf.Detector().fit([np.pad(with_alpha(pixels, mask), [(300, 9), (80, 500), (0, 0)])])
    )
    assert max(template.width, template.height) <= 80
    assert template.mask.sum() == mask.sum()


def test_updates_keep_masks_and_bring_them(rng, grounds):
    stars, masks = shots(rng, "star", grounds[0], 4)
    scene = lay(rng, cutout("star"), grounds[1], CORNERS)[0]
    detector = cf.Detector().fit(stars[:2], masks=masks[:2]).update(stars[2:])
    assert len(detector.labels_[0].templates) == 1
    assert cf.evaluate(detector.detect(scene), TRUTH).f1 == 1

    detector = cf.Detector().fit(stars[:2])
    assert cf.evaluate(detector.detect(scene), TRUTH).recall < 0.5
    assert cf.evaluate(detector.update(stars[2:], masks=masks[2:]).detect(scene), TRUTH).f1 == 1


def test_a_background_that_holds_the_cutout_is_set_aside(grounds):
    pixels, mask = cutout("star")
    stray = grounds[1].copy()
    cut(stray, (50, 60, 64, 64))[mask] = pixels[mask]
    with pytest.warns(UserWarning, match="background image 1 seems to hold"):
        cf.Detector().fit([pixels], background=[grounds[2], stray], masks=[mask])


@pytest.mark.parametrize(
    ("masks", "message"),
    [
        ([np.eye(20)] * 2, "there are 2 masks but there must be one for each of the 1"),
        ([np.eye(21)], "mask of example 0 is 21 x 21 but must be 20 x 20"),
        ([np.zeros((20, 20))], "all zero"),
        ([-np.eye(20)], "negative"),
        ([np.full((20, 20), np.nan)], "non-finite"),
        ([np.pad([[1]], (9, 10))], "leaves 1 x 1 pixels"),
        ([np.eye(20)], "NaN, infinity or a no-data marker under its mask"),
        (np.eye(20), "one image, but must be many"),
    ],
)
def test_bad_masks_are_named(rng, masks, message):
    example = rng.random((20, 20))
    example[0, 0] = np.nan
    with pytest.raises(ValueError, match=message):
        cf.Detector().fit([example], masks=masks)


def test_the_quadratic_method_takes_no_masks():
    pixels, mask = cutout("star", 20)
    with pytest.raises(ValueError, match="takes none"):
        cf.Detector("quadratic").fit([pixels], masks=[mask])
    rgba = with_alpha(pixels, mask)
    with pytest.raises(ValueError, match="example 0 has transparent parts"):
        cf.Detector("quadratic").fit([rgba])
    whole = cf.Detector("quadratic").fit([rgba], masks=[np.ones((20, 20))])
    opaque = with_alpha(pixels, np.ones((20, 20)))
    assert contents(whole) == contents(cf.Detector("quadratic").fit([opaque]))
    with pytest.raises(ValueError, match="takes none"):
        whole.update([rgba])


@pytest.mark.parametrize("features", ["auto", "gradients", "intensity"])
@pytest.mark.parametrize("shape", [(3, 3), (5, 40), (30, 30), (90, 70)])
def test_any_mask_gives_a_model_that_finds_its_example(rng, features, shape):
    y, x = np.indices(shape)
    scene = texture(rng, (200, 200), 1)
    for mask in (y == x, (y + x) % 2 == 0, (y % (shape[0] - 1) == 0) | (x == 0), x > 0):
        detector = cf.Detector(features=features).fit(
            [cut(scene, (50, 40, *shape[::-1]))], masks=[mask]
        )
        detector = pickle.loads(contents(detector))
        scores = detector.score_map(scene)
        assert np.isfinite(scores).all()
        if mask.mean() > 0.4 and mask.size > 200:
            assert_allclose(detector.detect(scene, -np.inf).boxes[0, :2], (50, 40), atol=2)


def test_the_command_line_takes_alpha_or_a_folder_of_masks(command, rng, grounds):
    (example, other), (mask, _) = shots(rng, "star", grounds[0], 2)
    images = {
        "alpha/a.png": with_alpha(example, mask),
        "crops/a.bmp": np.dstack([example] * 3),
        "crops/masks/A.png": mask,
        "more/b.png": other,
        "scene.png": lay(rng, cutout("star"), grounds[1], CORNERS)[0],
    }
    for name, pixels in images.items():
        Path(name).parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(name)
    assert "64 x 64 pixels, masked" in command("train alpha -o first")[1]
    command("train crops --masks crops/masks -o second")
    assert Path("first").read_bytes() == Path("second").read_bytes()
    command("train more -o third")
    command("update third crops --masks crops/masks")
    assert "Found 12 objects" in command("detect third scene.png")[1]
    assert (
        "no mask with the name of more/b.png"
        in command("update third more --masks crops/masks", 1)[1]
    )
    Image.fromarray(mask[1:]).save("crops/masks/A.png")
    assert "mask of crops/a.bmp is 63 x 64" in command("train crops --masks crops/masks -o x", 1)[1]
    Image.fromarray(~mask).save("crops/masks/A.tif")
    assert "could be crops/masks/A.png or" in command("train crops --masks crops/masks -o x", 1)[1]
