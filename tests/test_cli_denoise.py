import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image
from skimage import data

import corrfilt as cf

CLEAN = data.astronaut()[40:140, 150:280] * 0.6 + 50
GEOTIFF = [
    (33550, "d", 3, (28.5, 28.5, 0.0)),
    (33922, "d", 6, (0, 0, 0, 288776.25, 9120760.75, 0)),
    (34735, "H", 8, (1, 1, 0, 1, 3072, 0, 1, 31985)),
    (34737, "s", 0, "SIRGAS 2000 / UTM zone 25S|"),
    (42113, "s", 0, "0"),
]


@pytest.fixture
def noisy(rng):
    return (CLEAN + 12 * rng.standard_normal(CLEAN.shape)).clip(1, 255).round()


def assert_better(result, noisy, clean=CLEAN):
    assert np.mean((result - clean) ** 2) < 0.4 * np.mean((noisy - clean) ** 2)


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("dtype", ["u1", ">u2", "i4", "f4"])
def test_a_geotiff_keeps_its_type_bands_tags_and_no_data(planar, dtype, noisy, command):
    noisy[:20, :30] = 0
    tifffile.imwrite(
        "in.tif",
        (np.moveaxis(noisy, -1, 0) if planar else noisy).astype(dtype),
        photometric="minisblack",
        planarconfig="separate" if planar else "contig",
        compression="zlib",
        predictor=True,
        tile=(32, 48),
        resolution=(30, 40),
        extratags=GEOTIFF,
        metadata=None,
    )
    printed, _ = command("denoise in.tif -o out.tif")
    with tifffile.TiffFile("in.tif") as before, tifffile.TiffFile("out.tif") as after:
        tags = [
            {tag.name: tag.value for tag in tiff.pages.first.tags if tag.code not in (324, 325)}
            for tiff in (before, after)
        ]
        assert tags[0] == tags[1]
        assert before.byteorder == after.byteorder
    result = cf.read_image("out.tif")
    assert_array_equal(result == 0, noisy == 0)
    assert_better(result[20:], noisy[20:], CLEAN[20:])

    expected = cf.fields.denoise_with_report(noisy.astype(dtype), None, -1, no_data=0)
    assert abs(result - expected.data).max() <= 0.501
    assert f"{expected.fields[0].rho[0]:.5f}" in printed
    assert f"{expected.error_variance[2]:.4g}" in printed.splitlines()[-1]


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.png", mode) for mode in ("L", "LA", "RGB", "RGBA")]
    + [("a.JPG", "RGB"), ("a.bmp", "L"), ("a.pgm", "L"), ("a.webp", "RGB"), ("a.tif", "RGBA")],
)
def test_a_picture_keeps_its_format_and_alpha(name, mode, noisy, command):
    picture = Image.fromarray(noisy.astype(np.uint8)).convert(mode)
    alpha = np.tile(np.arange(130, dtype=np.uint8) // 10 * 20, (100, 1))
    if "A" in mode:
        picture.putalpha(Image.fromarray(alpha))
    picture.save(
        name, **({"quality": 100, "subsampling": 0} if "JPG" in name else {}), lossless=True
    )
    command(f"denoise {name} -o out{name}")
    with Image.open(name) as before, Image.open(f"out{name}") as after:
        assert (after.format, after.mode, after.size) == (before.format, mode, before.size)
        old, new = np.atleast_3d(before), np.atleast_3d(after)
    clean = np.atleast_3d(Image.fromarray(CLEAN.astype(np.uint8)).convert(mode))
    assert_better(new[:, 10:, 0], old[:, 10:, 0].astype(float), clean[:, 10:, 0].astype(float))
    if "A" in mode:
        assert_array_equal(new[..., -1], alpha)
        assert_array_equal(new[:, :10], old[:, :10])


def test_deep_colour_stays_deep(noisy, command, tmp_path):
    (tmp_path / "in.png").write_bytes(imagecodecs.png_encode((200 * noisy).astype(np.uint16)))
    for name in ("out.png", "out.tif", "out.npy"):
        command(f"denoise in.png -o {name} --noise-variance {144 * 200**2}")
        assert cf.read_image(name).dtype == np.uint16
        assert_better(cf.read_image(name) / 200, noisy)


def test_a_stack_is_a_volume_and_keeps_its_spacing(command, rng):
    clean = 100 * cf.fields.ARField([0.9] * 3, 2).simulate((20, 40, 50))
    stack = (clean + 50 * rng.standard_normal(clean.shape)).astype(np.float32)
    tifffile.imwrite("in.tif", stack, imagej=True, metadata={"axes": "ZYX", "spacing": 2.5})
    np.save("in.npy", stack)
    command("denoise in.tif -o out.tif")
    command("denoise in.npy -o out.npy --volume")
    with tifffile.TiffFile("out.tif") as tiff:
        assert (tiff.imagej_metadata["spacing"], tiff.series[0].axes) == (2.5, "ZYX")
        assert_array_equal(tiff.asarray(), cf.fields.denoise(stack))
        assert_array_equal(tiff.asarray(), np.load("out.npy"))


def test_a_tiffs_mask_is_no_data_and_is_kept(noisy, command):
    valid = np.tri(100, 130, 60, bool)
    pixels = (noisy * valid[..., None]).astype(np.uint8)
    with tifffile.TiffWriter("in.tif") as tiff:
        tiff.write(pixels, metadata=None)
        tiff.write(valid, photometric="mask", subfiletype=4, metadata=None)
        tiff.write(pixels[::2, ::2], subfiletype=1, metadata=None)
    command("denoise in.tif -o out.tif")
    result, mask = (tifffile.imread("out.tif", key=page) for page in (0, 1))
    assert_array_equal(mask, valid)
    assert not result[~valid].any()
    assert_better(result[valid], noisy[valid], CLEAN[valid])


def test_a_stack_that_would_lose_or_swap_planes_is_refused(command, rng, tmp_path):
    stack = rng.integers(0, 256, (12, 64, 64), np.uint8)
    tifffile.imwrite("cut.tif", stack, imagej=True)
    (tmp_path / "cut.tif").write_bytes((tmp_path / "cut.tif").read_bytes()[:30000])
    assert "cut short" in command("denoise cut.tif -o out.tif", status=1)[1]

    tifffile.imwrite("in.ome.tif", stack[:2], metadata={"axes": "ZYX"})
    command("denoise in.ome.tif -o out.ome.tif")
    swapped = '<TiffData IFD="1" FirstZ="0"/><TiffData IFD="0" FirstZ="1"/>'
    xml = tifffile.tiffcomment("in.ome.tif").replace('<TiffData IFD="0" PlaneCount="2"/>', swapped)
    tifffile.tiffcomment("in.ome.tif", xml)
    assert "out of order" in command("denoise in.ome.tif -o out.ome.tif", status=1)[1]


def test_a_photograph_keeps_its_exif_and_comes_out_upright(noisy, command):
    exif = Image.Exif()
    exif.update({272: "a camera", 274: 6})
    Image.fromarray(noisy.astype(np.uint8)).save("in.jpg", exif=exif)
    command("denoise in.jpg -o out.jpg")
    with Image.open("out.jpg") as result:
        assert (dict(result.getexif()), result.size) == ({272: "a camera"}, (100, 130))


def test_dark_data_does_not_turn_into_no_data(command, rng):
    pixels = rng.choice(np.array([-2, -1, 1, 2], np.int16), (60, 60))
    np.save("in.npy", pixels)
    command("denoise in.npy -o out.npy --no-data 0")
    assert np.all(abs(np.load("out.npy")) == 1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("in.npy -o in.npy", "is an input"),
        ("in.npy -o out.png", "cannot hold float64"),
        ("in.npy -o out.xyz", "write a .tif or a .npy"),
        ("in.npy -o nowhere/out.npy", "no folder"),
        ("in.npy -o out.npy --noise-variance -1", "noise_variance is -1"),
        ("in.npy -o out.npy --multiplicity 0", "multiplicity is 0"),
        ("missing.tif -o out.tif", "missing.tif"),
        ("text.tif -o out.tif", "text.tif"),
    ],
)
def test_faults_are_named_and_nothing_is_written(line, message, noisy, command, tmp_path):
    np.save("in.npy", noisy)
    (tmp_path / "text.tif").write_text("no image")
    assert message in command(f"denoise {line}", status=1)[1]
    assert {file.name for file in tmp_path.iterdir()} == {"in.npy", "text.tif"}
    assert_array_equal(np.load("in.npy"), noisy)
