import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps

import corrfilt as cf


@pytest.fixture
def colour(rng):
    return rng.integers(0, 65536, (6, 9, 3), np.uint16)


def test_depth_is_kept(tmp_path, colour):
    (tmp_path / "deep.PNG").write_bytes(imagecodecs.png_encode(colour))
    tifffile.imwrite(
        tmp_path / "planar.tif",
        np.moveaxis(colour, -1, 0),
        photometric="rgb",
        planarconfig="separate",
        compression="lzw",
    )
    np.save(tmp_path / "array.npy", colour)
    (tmp_path / "deep.jp2").write_bytes(imagecodecs.jpeg2k_encode(colour, level=0))
    (tmp_path / "deep.ppm").write_bytes(b"P6 # note\n9 6\n65535\n" + colour.astype(">u2").tobytes())
    (tmp_path / "plain.ppm").write_text("P3 9 6 65535\n" + " ".join(map(str, colour.flat)))
    for path in tmp_path.iterdir():
        assert_array_equal(cf.read_image(path), colour)


@pytest.mark.parametrize("suffix", ["png", "gif", "bmp"])
def test_palettes_become_colours(tmp_path, colour, suffix):
    picture = Image.fromarray((colour >> 8).astype("u1")).quantize(8)
    picture.save(tmp_path / f"a.{suffix}")
    assert_array_equal(cf.read_image(tmp_path / f"a.{suffix}"), picture.convert("RGB"))


def test_strips_that_threads_share_are_put_in_their_places(tmp_path, rng):
    pixels = rng.integers(0, 256, (483, 640), np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", pixels, compression="lzw", rowsperstrip=12)
    assert_array_equal(cf.read_image(tmp_path / "a.tif"), pixels)


def test_white_is_high_whatever_the_file_says(tmp_path, colour):
    tifffile.imwrite(tmp_path / "a.tif", colour[..., 0], photometric="miniswhite")
    assert_array_equal(cf.read_image(tmp_path / "a.tif"), 65535 - colour[..., 0])


def test_other_colour_models_and_spare_axes(tmp_path, colour):
    grey = (colour[..., 0] >> 8).astype("u1")
    Image.fromarray(grey).convert("CMYK").save(tmp_path / "inks.tif")
    Image.fromarray(np.dstack([grey, grey[::-1]])).save(tmp_path / "alpha.png")
    tifffile.imwrite(tmp_path / "first.tif", grey[None])
    tifffile.imwrite(tmp_path / "last.tif", grey[..., None])
    for path in tmp_path.iterdir():
        assert (np.atleast_3d(cf.read_image(path))[..., :3] == grey[..., None]).all()


def test_photographs_are_turned_upright(tmp_path):
    pixels, exif = np.zeros((16, 32), "u1"), Image.Exif()
    pixels[:8, :8], exif[0x0112] = 255, 6
    Image.fromarray(pixels).save(tmp_path / "a.jpg", exif=exif)
    assert_array_equal(cf.read_image(tmp_path / "a.jpg") > 128, np.rot90(pixels, -1) > 128)


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_jpeg_is_turned_as_pillow_turns_it(tmp_path, rng, mode, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    picture = Image.fromarray(rng.integers(0, 256, (37, 51, 3), np.uint8)).convert(mode)
    picture.save(tmp_path / "a.jpg", exif=exif)
    with Image.open(tmp_path / "a.jpg") as saved:
        assert_array_equal(
            cf.read_image(tmp_path / "a.jpg"),
            ImageOps.exif_transpose(saved).convert(mode.replace("CMYK", "RGB")),
        )


def test_other_files_are_named(tmp_path):
    (tmp_path / "cut.jpg").write_bytes(imagecodecs.jpeg8_encode(255 * np.eye(99, dtype="u1"))[:-99])
    (tmp_path / "text.png").write_text("no image")
    (tmp_path / "cut.png").write_bytes(imagecodecs.png_encode(np.eye(99, dtype="u1"))[:60])
    tifffile.imwrite(tmp_path / "stack.tif", np.zeros((5, 6, 7), "u1"))
    np.save(tmp_path / "objects.npy", np.array([{}]))
    np.save(tmp_path / "row.npy", np.arange(9))
    (tmp_path / "cut.ppm").write_bytes(b"P6 9 6 65535 " + bytes(100))
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match=f"cannot read .*{path.name}"):
            cf.read_image(path)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_png_is_turned_at_its_full_depth(tmp_path, colour, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    chunk = b"eXIf" + exif.tobytes()[6:]
    chunk = (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
    plain = imagecodecs.png_encode(colour)
    (tmp_path / "a.png").write_bytes(plain[:33] + chunk + plain[33:])
    pixels = cf.read_image(tmp_path / "a.png")
    assert_array_equal(pixels >> 8, ImageOps.exif_transpose(Image.open(tmp_path / "a.png")))
    assert_array_equal(np.sort(pixels, None), np.sort(colour, None))


@pytest.mark.parametrize("suffix", ["png", "gif", "webp"])
def test_transparency_becomes_alpha(tmp_path, suffix):
    picture = Image.fromarray(np.eye(8, dtype="u1"), "P")
    picture.putpalette([9, 9, 9, 200, 100, 50])
    picture.info["transparency"] = 0
    (picture.convert("RGBA") if suffix == "webp" else picture).save(
        tmp_path / f"a.{suffix}", lossless=True
    )
    pixels = cf.read_image(tmp_path / f"a.{suffix}")
    assert_array_equal(pixels[..., 3], 255 * np.eye(8))
    assert pixels[3, 3].tolist() == [200, 100, 50, 255]


def test_grey_with_alpha_becomes_rgba_but_two_bands_stay(tmp_path, colour):
    both = np.ascontiguousarray(colour[..., :2])
    (tmp_path / "a.jp2").write_bytes(imagecodecs.jpeg2k_encode(both, level=0))
    for name, pixels, photometric, extra in (
        ("black.tif", both, "minisblack", "unassalpha"),
        ("white.tif", both ^ np.uint16([65535, 0]), "miniswhite", "assocalpha"),
        ("bands.tif", both, "minisblack", "unspecified"),
    ):
        tifffile.imwrite(tmp_path / name, pixels, photometric=photometric, extrasamples=[extra])
    for path in tmp_path.iterdir():
        expected = both if path.stem == "bands" else both[..., [0, 0, 0, 1]]
        assert_array_equal(cf.read_image(path), expected)
    assert_array_equal(cf.open_image(tmp_path / "black.tif")[2:4, :, 3], both[2:4, :, 1])


def test_a_ppm_is_stretched_as_a_pgm_is(tmp_path, colour):
    values = (colour >> 4).astype(">u2").tobytes()
    (tmp_path / "a.ppm").write_bytes(b"P6 9 6 4095 " + values)
    (tmp_path / "a.pgm").write_bytes(b"P5 27 6 4095 " + values)
    assert_array_equal(
        cf.read_image(tmp_path / "a.ppm").reshape(6, 27), cf.read_image(tmp_path / "a.pgm")
    )


def test_portable_maps_bitmaps_and_webp(tmp_path, colour):
    grey, shallow = colour[..., 0], (colour >> 8).astype("u1")
    (tmp_path / "a.pgm").write_bytes(b"P5\n# note\n9 6\n65535\n" + grey.astype(">u2").tobytes())
    assert_array_equal(cf.read_image(tmp_path / "a.pgm"), grey)
    for suffix in ("ppm", "bmp", "webp"):
        Image.fromarray(shallow).save(tmp_path / f"a.{suffix}", lossless=True)
        assert_array_equal(cf.read_image(tmp_path / f"a.{suffix}"), shallow)


@pytest.mark.parametrize("mode", ["P", "LA", "CMYK"])
def test_a_pillow_image_counts_as_it_looks(rng, mode):
    picture = Image.fromarray(rng.integers(0, 256, (20, 30, 3), np.uint8)).convert(mode)
    shown = np.array(picture.convert("RGBA" if mode == "LA" else "RGB"))
    scores = cf.match_template(picture, shown[4:12, 5:15])
    assert_array_equal(scores, cf.match_template(shown, shown[4:12, 5:15]))
