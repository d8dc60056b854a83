"""Scenes that are read window by window give what the whole gives, in little memory."""

import mmap
import pickle
import threading
from itertools import product

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import corrfilt as cf
from corrfilt import _core, _lazy_arrays, _windows
from corrfilt.cli import _overviews
from helpers import ROOT
from movies import assert_same_objects, part_detector, with_parts
from processes import extra_megabytes

# The steps share no factor with the windows', so that parts lie on every kind of seam.
PLACES = list(product(range(-5, 1080, 67), range(-4, 880, 59)))
SCENE = with_parts((900, 1100), PLACES)
COLOUR = np.dstack([SCENE, SCENE // 2, 255 - SCENE // 3])

LAYOUTS = {
    "raw": {},
    "raw, swapped": {"byteorder": ">"},
    "tiles": {"tile": (128, 256), "byteorder": ">"},
    "packed tiles": {"tile": (64, 64), "compression": "zlib", "predictor": True},
    "strips": {"rowsperstrip": 7, "compression": "lzw"},
    "one strip": {"rowsperstrip": 900, "compression": "zstd"},
    "planes": {"planarconfig": "separate"},
    "tiled planes": {"planarconfig": "separate", "tile": (256, 256)},
}


class Sliceable:
    """The least that a scene needs."""

    def __init__(self, pixels):
        self.shape, self._pixels, self.reads = pixels.shape, pixels, []

    def __getitem__(self, key):
        self.reads.append((threading.get_ident(), self._pixels[key].size))
        return self._pixels[key]


@pytest.fixture
def small_windows(monkeypatch):
    monkeypatch.setattr(_lazy_arrays, "LARGEST_WHOLE_BYTES", 100_000)
    monkeypatch.setattr(_windows, "WINDOW_BYTES", 100_000)


sides = st.integers(1, 3000)


@given(st.tuples(sides, sides), st.integers(0, 300), st.tuples(sides, sides), st.integers(60, 900))
def test_windows_answer_for_each_pixel_once_and_hold_their_margin(shape, margin, block, side):
    answers = np.zeros(shape, "u1")
    for read, (y, x, rows, columns) in _core.cut_into_windows(shape, margin, block, side * side):
        answers[y : y + rows, x : x + columns] += 1
        assert read[:2] == (max(y - margin, 0), max(x - margin, 0))
        assert read[0] + read[2] == min(y + rows + margin, shape[0])
        assert read[1] + read[3] == min(x + columns + margin, shape[1])
    assert (answers == 1).all()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_tiff_is_sliced_like_an_array_and_scanned_in_windows(tmp_path, small_windows, layout):
    pixels, options = COLOUR.astype("u2") * 200, LAYOUTS[layout]
    stored = np.moveaxis(pixels, -1, 0) if "planarconfig" in options else pixels
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", **options)
    image = pickle.loads(pickle.dumps(cf.open_image(tmp_path / "a.tif")))
    assert (image.shape, image.dtype) == (pixels.shape, pixels.dtype)
    for key in (*np.s_[:, -1, 60:333, ::-50, 9:9], (120, 7), (..., 1), np.s_[890:999, 3::7, :2]):
        assert_array_equal(image[key], pixels[key])
    assert_same_objects(part_detector().detect(image), part_detector().detect(pixels))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_tiff_is_turned_as_pillow_turns_it(tmp_path, orientation):
    tag = 274, "H", 1, orientation
    tifffile.imwrite(tmp_path / "a.tif", COLOUR[:90, :140], compression="zlib", extratags=[tag])
    with Image.open(tmp_path / "a.tif") as picture:
        shown = np.array(picture.convert("RGB"))
    assert_array_equal(cf.read_image(tmp_path / "a.tif"), shown)
    assert_array_equal(cf.open_image(tmp_path / "a.tif")[7:30, 50:88], shown[7:30, 50:88])


def test_jpeg_palette_and_sparse_tiffs_are_sliced_as_tifffile_reads_them(tmp_path):
    colours = np.arange(768, dtype="u2").reshape(3, 256)
    tifffile.imwrite(tmp_path / "jpeg.tif", COLOUR, tile=(128, 128), compression="jpeg")
    tifffile.imwrite(tmp_path / "palette.tif", SCENE, tile=(128, 128), colormap=colours)
    tiles = iter([SCENE[:512, :512], None, None, SCENE[:512, :512]])
    tifffile.imwrite(tmp_path / "sparse.tif", tiles, shape=(999, 999), dtype="u1", tile=(512, 512))
    for path in tmp_path.iterdir():
        whole = colours.T[SCENE] if path.stem == "palette" else tifffile.imread(path)
        assert_array_equal(cf.open_image(path)[300:700, 401:], whole[300:700, 401:])


@pytest.mark.parametrize("kind", ["aligned", "colour", "gradients", "quadratic", "sizes", "spots"])
def test_every_kind_of_detector_finds_the_same_in_windows(small_windows, rng, kind):
    detector = cf.load(ROOT / f"tests/format-1/{kind}.corrfilt")
    scene = np.tile(cf.read_image(ROOT / "tests/format-1/scene.png"), (5, 5, 1))
    scene = scene + rng.normal(0, 1, scene.shape)
    lazy = Sliceable(scene)
    assert_same_objects(detector.detect(lazy), detector.detect(scene))
    assert len(lazy.reads) > 1


@pytest.mark.parametrize(
    "options", [{}, {"max_detections": 5}, {"threshold": 0.3, "max_overlap": 0.5}], ids=str
)
def test_anything_that_can_be_sliced_is_read_in_parts_by_the_caller(small_windows, options):
    noisy = SCENE + np.random.default_rng(0).normal(0, 3, SCENE.shape)
    scene = Sliceable(noisy)
    found = part_detector().detect(scene, **options)
    assert_same_objects(found, part_detector().detect(noisy, **options))
    assert {thread for thread, _ in scene.reads} == {threading.get_ident()}
    assert max(size for _, size in scene.reads) < SCENE.size / 3


def test_turned_objects_on_the_seams_are_reported_once(small_windows):
    turned = np.rot90(SCENE[:600, :600])
    options = {"angle_range": (60, 120), "scale_range": (0.9, 1.1)}
    scene = Sliceable(turned)
    assert_same_objects(
        part_detector().detect(scene, **options), part_detector().detect(turned, **options)
    )
    assert len(scene.reads) > 1


def test_masked_windows_are_not_read(small_windows):
    mask = np.zeros(SCENE.shape, bool)
    mask[:150, 900:] = True
    everywhere, corner = Sliceable(SCENE), Sliceable(SCENE)
    assert len(part_detector().detect(everywhere)) == len(PLACES)
    found = part_detector().detect(corner, mask=Sliceable(mask))
    assert_same_objects(found, part_detector().detect(SCENE, mask=mask))
    assert len(corner.reads) < len(everywhere.reads) / 2
    with pytest.raises(ValueError, match="mask has shape"):
        part_detector().detect(corner, mask=mask.T)


@pytest.mark.parametrize("kind", ["r+", "c", "private"])
def test_changes_to_a_memory_map_are_scanned_and_kept(tmp_path, small_windows, kind):
    np.zeros_like(SCENE).tofile(tmp_path / "raw")
    if kind == "private":
        scene = np.ndarray(SCENE.shape, "u1", mmap.mmap(-1, SCENE.size, mmap.MAP_PRIVATE))
    else:
        scene = np.memmap(tmp_path / "raw", "u1", kind, shape=SCENE.shape, order="F")
    scene[:] = SCENE
    assert len(part_detector().detect(scene)) == len(PLACES)
    assert_array_equal(scene, SCENE)


@pytest.mark.parametrize("shape", [(900,), (3, 900, 1100), (2, 90, 90, 3)])
def test_a_lazy_scene_of_the_wrong_shape_is_refused(shape):
    with pytest.raises(ValueError, match="scene has shape"):
        part_detector().detect(Sliceable(np.zeros(shape, "u1")))


def test_the_command_scans_in_windows_and_names_a_file_that_is_cut_short(command, small_windows):
    part_detector().save("model")
    np.save("whole.npy", SCENE)
    tifffile.imwrite("mask.tif", np.ones(SCENE.shape, bool), tile=(256, 256))
    for name in ("whole.tif", "cut.tif"):
        tifffile.imwrite(name, SCENE, tile=(128, 128), compression="zlib")
    with open("cut.tif", "r+b") as file:  # noqa: PTH123
        file.truncate(300_000)
    messages = command("detect model whole.npy cut.tif whole.tif --mask mask.tif --draw out", 1)[1]
    assert "cannot read cut.tif" in messages
    assert f"Found {2 * len(PLACES)} objects in 2 scenes" in messages


def test_a_huge_scene_is_drawn_smaller(command, small_windows, monkeypatch):
    monkeypatch.setattr(_overviews, "MOST_DRAWN_PIXELS", SCENE.size // 2)
    part_detector().save("model")
    scene = with_parts(SCENE.shape, [(600, 750)])
    tifffile.imwrite("a.tif", scene, tile=(128, 128))
    command("detect model a.tif --max-detections 1 --draw out")
    drawn = cf.read_image("out/a.png")
    boxed = np.ptp(drawn, axis=2) > 0
    assert_array_equal(drawn[:220, :, 0], scene[:660:3, ::3])
    assert boxed[255, 200]


def test_the_scores_of_a_huge_scene_are_mapped_in_windows(command, small_windows, monkeypatch):
    monkeypatch.setattr(_overviews, "MOST_DRAWN_PIXELS", SCENE.size // 2)
    whole = np.pad(part_detector().score_map(SCENE), ((0, 0), (0, 1)))
    expected = 255 * whole.reshape(300, 3, 367, 3).max(axis=(1, 3)).clip(0)
    sizes, score_map = [], cf.Detector.score_map
    monkeypatch.setattr(
        cf.Detector,
        "score_map",
        lambda self, part: sizes.append(part.size) or score_map(self, part),
    )
    part_detector().save("model")
    tifffile.imwrite("a.tif", SCENE, tile=(128, 128))
    command("detect model a.tif --score-maps out")
    assert_allclose(cf.read_image("out/a.png"), expected, atol=0.51)
    assert max(sizes) < SCENE.size / 3


def test_threads_without_work_take_no_memory():
    setup = f"""
        cf.set_num_threads(64)
        detector = cf.load('{ROOT}/tests/format-1/gradients.corrfilt')
        scene = rng.integers(0, 256, (1500, 1500), 'u1')
    """
    assert extra_megabytes(setup, "for _ in range(40): detector.detect(scene)") < 90


@pytest.mark.parametrize("name", ["tiles.tif", "strips.tif", "map.npy", "columns.npy"])
def test_resident_memory_stays_far_below_the_scene(tmp_path, name):
    shape, path = (9216, 9216), tmp_path / name  # 680 MB, of which the disk holds little.
    if path.suffix == ".npy":
        np.lib.format.open_memmap(path, "w+", "f8", shape, fortran_order=name == "columns.npy")
    else:
        piece = (512, 512) if name == "tiles.tif" else (16, shape[1])
        coded = [imagecodecs.zstd_encode(np.zeros(piece))] * (9216**2 // (piece[0] * piece[1]))
        layout = {"tile": piece} if name == "tiles.tif" else {"rowsperstrip": piece[0]}
        tifffile.imwrite(path, iter(coded), shape=shape, dtype="f8", compression="zstd", **layout)
    part_detector().save(tmp_path / "model")
    setup = f"detector, scene = cf.load('{tmp_path}/model'), cf.open_image('{path}')"
    assert extra_megabytes(setup, "detector.detect(scene)") < 220
