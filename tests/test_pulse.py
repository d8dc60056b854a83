"""Pulse images, signatures and salient points."""

import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import pyplot
from scipy import ndimage
from scipy.spatial.distance import cdist
from skimage import data

import corrfilt as cf
from corrfilt import reference
from corrfilt.pulse import ICM, PCNN, SCM
from helpers import dtypes, layouts, random_image, seeds, texture
from processes import extra_megabytes, run_python

MODELS = ("scm", "icm", "pcnn")
KINDS = ("time", "entropy", "deviation")


def grey(rng, shape):
    return texture(rng, shape).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def face():
    return data.astronaut()[60:180, 170:280]


@given(seeds, st.sampled_from(MODELS), st.integers(1, 40), st.integers(1, 90), dtypes, layouts)
def test_pulses_are_the_references(seed, model, rows, columns, dtype, layout):
    image = random_image(np.random.default_rng(seed), (rows, columns), dtype, layout)
    limits = {"b": None, "u": 251}.get(image.dtype.kind, (-121, 130))
    pulses = cf.pulse.images(image, model, data_range=limits)
    assert pulses.dtype == bool
    assert pulses.flags.c_contiguous
    np.testing.assert_array_equal(pulses, reference.pulse.images(image, model, data_range=limits))


@given(seeds, st.sampled_from([SCM, ICM, PCNN]), st.sampled_from(["f4", "f8"]), st.booleans())
@settings(max_examples=60)
def test_every_constant_and_the_kernel_can_be_set(seed, kind, dtype, few_weights):
    rng = np.random.default_rng(seed)
    kernel = rng.normal(0.1, 0.2, 2 * rng.integers(0, 5, 2) + 1)
    constants = {name: rng.uniform(0.1, 0.95) for name in vars(kind())}
    model = kind(**constants | {"kernel": kernel.round(1) if few_weights else kernel})
    image = rng.random(rng.integers(1, 50, 2)).astype(dtype)
    np.testing.assert_array_equal(
        cf.pulse.images(image, model, 20), reference.pulse.images(image, model, 20)
    )


@pytest.mark.parametrize(
    ("model", "shape", "steps", "dtype"),
    [
        ("scm", (541, 523), 37, "u1"),
        ("icm", (7, 20011), 12, "u1"),
        ("pcnn", (4001, 17), 70, "f8"),
        (SCM(kernel=np.full((15, 15), 0.01), threshold_jump=1), (151, 503), 6, "f4"),
    ],
)
def test_threads_do_not_show(rng, threads, model, shape, steps, dtype):
    image = grey(rng, shape).astype(dtype)
    expected = reference.pulse.images(image, model, steps, 255)
    for count in (1, 2, 3, 8):
        threads(count)
        assert np.array_equal(cf.pulse.images(image, model, steps, 255), expected)
        shares = cf.pulse.signature(image, "time", model, steps, 255)
        np.testing.assert_array_equal(shares, expected.mean(axis=(1, 2)))


@pytest.mark.parametrize("instructions", ["baseline", "avx2"])
def test_instruction_sets_do_not_show(instructions):
    code = """
        import numpy as np, corrfilt as cf
        rng = np.random.default_rng(0)
        image = rng.integers(0, 256, (61, 75, 3), "u1")
        models = "scm", "icm", "pcnn", cf.pulse.SCM(kernel=rng.random((3, 5)))
        print(all(
            np.array_equal(cf.pulse.images(x, model), cf.reference.pulse.images(x, model))
            for model in models for x in (image, image[..., 0], image[..., 1] / 255)
        ))
    """
    assert run_python(code, CORRFILT_INSTRUCTION_SET=instructions) == "True"


def test_a_lone_neuron_fires_when_the_threshold_has_fallen_to_its_potential():
    stimuli = np.linspace(0.05, 1, 50)[None]
    steps = np.arange(1, 38)[:, None, None]
    fires = stimuli * (1 - 0.2**steps) / 0.8 > 0.9**steps
    firsts = cf.pulse.first_firing(stimuli, SCM(kernel=[[0]]))
    np.testing.assert_array_equal(firsts, fires.argmax(axis=0) + 1)


def test_a_weight_belongs_to_the_neighbour_at_its_place():
    from_the_left = SCM(kernel=[[50, 0, 0]])
    firsts = cf.pulse.first_firing([[0.1, 0.1, 1, 0.1, 0.1]], from_the_left, steps=5)
    assert firsts.tolist() == [[0, 0, 1, 2, 3]]


@pytest.mark.parametrize("model", MODELS)
def test_first_firing_and_signatures_are_the_references(rng, model):
    images = [grey(rng, (rows, 90 - rows)) for rows in (1, 20, 45)]
    np.testing.assert_array_equal(
        cf.pulse.first_firing(images[2], model, 4),
        reference.pulse.first_firing(images[2], model, 4),
    )
    for kind in KINDS:
        rows = cf.pulse.signatures(images, kind, model)
        np.testing.assert_allclose(
            rows, reference.pulse.signatures(images, kind, model), atol=1e-14
        )
        np.testing.assert_array_equal(rows[1], cf.pulse.signature(images[1], kind, model))


@pytest.mark.parametrize(
    ("shape", "grid"), [((7, 5), (7, 5)), ((50, 61), (4, 3)), ((90, 2001), (1, 2))]
)
def test_a_grid_gives_the_signature_of_each_part(rng, threads, shape, grid):
    image = rng.random(shape, "f4")
    image[:13, :3] = np.nan
    threads(3)
    for kind in ("time", "entropy"):
        expected = reference.pulse.signature(image, kind, grid=grid)
        np.testing.assert_allclose(cf.pulse.signature(image, kind, grid=grid), expected, atol=1e-14)
    halves = cf.pulse.signatures(
        [np.repeat([[0.0], [1.0]], 4, axis=0)], "time", steps=2, grid=(2, 1)
    )
    assert halves.tolist() == [[0, 0, 1, 0]]


def test_signatures_ignore_turns_and_mirrors_and_nearly_ignore_size(face):
    signature = cf.pulse.signature(face)
    for changed in (np.rot90(face), face[::-1], face[:, ::-1]):
        np.testing.assert_array_equal(cf.pulse.signature(changed), signature)
    larger = ndimage.zoom(face, (1.7, 1.7, 1), order=1)
    near, far = cdist([signature], cf.pulse.signatures([larger, data.camera()]))[0]
    assert near < far / 5


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("kind", KINDS)
def test_black_and_white_give_finite_signatures(model, kind):
    black, white = np.zeros((9, 7), np.uint8), np.full((9, 7, 3), 255, np.uint8)
    rows = cf.pulse.signatures([black, white, white / 255], kind, model)
    assert not rows[0].any()
    assert ((rows >= 0) & (rows <= 1)).all()
    assert rows[1, 0] == (kind == "time")


def test_twelve_bits_fire_as_eight_do(rng):
    image = grey(rng, (40, 50))
    wide = image.astype(np.uint16) * 16
    np.testing.assert_array_equal(cf.pulse.images(wide, data_range=4080), cf.pulse.images(image))
    shifted = cf.pulse.images(wide + 30000, data_range=(30000, 34080))
    np.testing.assert_array_equal(shifted, cf.pulse.images(image))
    narrow = np.float32([[1000.1, 1000.3]])
    assert cf.pulse.first_firing(narrow, data_range=(1000.1, 1000.3)).tolist() == [[0, 1]]


def test_pixels_without_data_are_like_those_outside(rng):
    image = grey(rng, (30, 41)) / np.float32(255)
    framed = np.pad(image, 5, constant_values=np.nan)
    masked = np.ma.masked_array(np.pad(image, 5), np.isnan(framed))
    in_bytes = (masked * 255).round().astype(np.uint8)
    np.testing.assert_array_equal(*cf.pulse.signatures([in_bytes, image]))
    for pixels in (framed, masked, in_bytes):
        np.testing.assert_array_equal(cf.pulse.signature(pixels), cf.pulse.signature(image))
        np.testing.assert_array_equal(
            cf.pulse.salient_points(pixels).positions, cf.pulse.salient_points(image).positions + 5
        )


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_does_not_grow_with_the_steps():
    setup = "image = rng.integers(0, 256, (1000, 1000), 'u1'); sign = cf.pulse.signature"
    few, many = (extra_megabytes(setup, f"sign(image, steps={steps})") for steps in (2, 500))
    assert many < few + 3 < 25


def test_ctrl_c_ends_a_long_run():
    code = """
        import signal, numpy as np, corrfilt as cf
        sign = cf.pulse.signature
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            sign(np.ones((3000, 3000)), model=cf.pulse.SCM(kernel=np.ones((15, 15))), steps=65535)
        except KeyboardInterrupt:
            print("ended")
    """
    assert run_python(code) == "ended"


ONES = np.ones((4, 5))


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (ONES.astype("u2"), {}, r"give data_range, such as \(0, 4095\)"),
        (ONES * 200, {}, "from 200 to 200 but the range of floats is 0 to 1; give a data_range"),
        (ONES.astype("u1"), {"data_range": (2, 9)}, "data_range is 2 to 9; give .* or clip"),
        (ONES * np.inf, {}, "holds infinity"),
        (ONES * np.nan, {}, "NaN everywhere"),
        (ONES[:0], {}, "image is empty"),
        (ONES[0], {}, r"must be \(rows, columns\)"),
        (ONES, {"data_range": (1, 1)}, "from a lower number to a higher"),
        (ONES, {"data_range": np.nan}, "from a lower number to a higher"),
        (ONES, {"data_range": "auto"}, r"must be \(low, high\)"),
        (ONES.astype("f4"), {"data_range": 1e50}, "float32 cannot hold"),
        (ONES, {"steps": 0}, "steps is 0 but must be from 1 to 65535"),
        (ONES, {"steps": 10**30}, "must be from 1 to 65535"),
        (ONES, {"steps": 2.5}, "must be an integer"),
        (ONES, {"model": "SCN"}, "must be one of 'scm', 'icm', 'pcnn'"),
        (ONES, {"model": SCM(decay=1)}, "decay is 1 but must be at least 0 and below 1"),
        (ONES, {"model": ICM(threshold_decay=0)}, "threshold_decay is 0 but must be above 0"),
        (ONES, {"model": PCNN(linking_decay=np.nan)}, "linking_decay is nan"),
        (ONES, {"model": SCM(threshold_jump=-1)}, "threshold_jump is -1"),
        (ONES, {"model": SCM(decay="0.2")}, "must be a number"),
        (ONES, {"model": SCM(kernel=np.ones((2, 3)))}, "odd sides"),
        (ONES, {"model": SCM(kernel=np.ones((17, 1)))}, "at most 15"),
        (ONES, {"model": SCM(kernel=[[np.inf]])}, "kernel holds inf"),
    ],
)
def test_bad_arguments_are_named(image, options, message):
    pulse = cf.pulse
    for function in (pulse.images, pulse.first_firing, pulse.signature, pulse.salient_points):
        with pytest.raises(ValueError, match=message):
            function(image, **options)


def test_other_bad_arguments_are_named():
    with pytest.raises(ValueError, match="image 1 has values"):
        cf.pulse.signatures([ONES, -ONES])
    with pytest.raises(ValueError, match="kind is 'mean'"):
        cf.pulse.signature(ONES, "mean")
    with pytest.raises(ValueError, match="take fewer steps"):
        cf.pulse.images(np.broadcast_to(0.5, (50000, 50000)))
    with pytest.raises(ValueError, match="scale is 0 but"):
        cf.pulse.salient_points(ONES, scale=0)
    for grid, message in [
        ((5, 1), "a pixel for each part"),
        ((0, 1), "1 to 64"),
        (2, "two integers"),
    ]:
        with pytest.raises(ValueError, match=message):
            cf.pulse.signature(ONES, grid=grid)
    assert cf.pulse.signatures([]).shape == (0, 37)


@pytest.mark.parametrize(("scale", "model"), [(2, "scm"), (1.2, "scm"), (3, "icm")])
def test_salient_points_are_the_references(face, scale, model):
    image = face[30:100, 20:90] / 255
    image[20:24, 30:33] = np.nan
    found, expected = (
        m.pulse.salient_points(image, 6, scale=scale, model=model) for m in (cf, reference)
    )
    assert len(found) > 2
    np.testing.assert_array_equal(found.positions, expected.positions)
    np.testing.assert_allclose(found.values, expected.values, rtol=1e-5)


def test_salient_points_are_dark_marks_in_bright_surroundings():
    image = np.full((60, 120), 0.7)
    image[:, 70:] = 0.2
    image[19:24, 29:34], image[40:43, 20:23], image[30:35, 95:100] = 0.2, 0.3, 0.03
    assert cf.pulse.salient_points(image, 3).positions.tolist() == [[21, 31], [41, 21], [32, 97]]
    for flat in (np.zeros((9, 9)), np.ones((9, 9)), np.ones((1, 1))):
        assert cf.pulse.salient_points(flat).positions.shape == (0, 2)


def test_salient_points_follow_shifts_and_turns(face):
    scene = np.pad(face, [(40, 40), (40, 40), (0, 0)])
    found = cf.pulse.salient_points(scene)
    moved = cf.pulse.salient_points(np.roll(scene, (-13, 21), (0, 1)))
    np.testing.assert_array_equal(moved.positions, found.positions + np.array([-13, 21]))
    np.testing.assert_array_equal(moved.values, found.values)

    cos, sin = np.cos(np.radians(10)), np.sin(np.radians(10))
    centre = (np.array(scene.shape[:2]) - 1) / 2
    expected = (found.positions - centre) @ [[cos, sin], [-sin, cos]] + centre
    turned = cf.pulse.salient_points(ndimage.rotate(scene, 10, reshape=False, order=1))
    assert np.mean(cdist(expected, turned.positions).min(axis=1) <= 2) >= 0.7


def test_plots_show_what_they_are_given(face):
    pulses, found = cf.pulse.images(face, steps=7), cf.pulse.salient_points(face)
    shown = cf.plot.pulses(pulses).images
    np.testing.assert_array_equal([picture.get_array() for picture in shown], pulses)
    marks = cf.plot.points(face, found).collections[0].get_offsets()
    np.testing.assert_array_equal(marks, found.positions[:, ::-1])

    rows, labels = cf.pulse.signatures([face, face // 2, face // 3]), ["_a", r"$\b$", "_a"]
    ax = cf.plot.signatures(rows, labels)
    ax.figure.canvas.draw()
    np.testing.assert_array_equal([line.get_ydata() for line in ax.lines], rows)
    assert ax.lines[0].get_color() == ax.lines[2].get_color() != ax.lines[1].get_color()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == labels[:2]
    pyplot.close("all")
