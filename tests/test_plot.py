import io

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from skimage import data

import corrfilt as cf

FACES = data.lfw_subset()[:8]


@pytest.fixture(autouse=True)
def rendered():
    matplotlib.use("agg")
    yield
    for number in pyplot.get_fignums():
        pyplot.figure(number).savefig(io.BytesIO())
    pyplot.close("all")


def test_a_filter_is_drawn_with_zero_in_the_middle_of_its_colours():
    designed = cf.filters.otsdf(FACES)
    (image,) = cf.plot.filter(designed).images
    assert_array_equal(image.get_array(), designed.kernel)
    assert image.norm(0) == 0.5


def test_channels_lie_side_by_side_for_any_kind_of_filter(rng):
    designed = cf.filters.mosse(rng.random((4, 3, 8, 9)), channel_axis=0)
    assert_array_equal(
        cf.plot.filter(designed).images[0].get_array()[:8, 10:19], designed.kernel[1]
    )
    template = cf.Detector().fit(FACES).labels_[0].templates[0]
    for drawn in (template, template.kernel):
        picture = cf.plot.filter(drawn).images[0].get_array()
        assert picture.count() == template.kernel.size


def test_a_spectrum_has_the_lowest_frequency_in_the_middle():
    picture = cf.plot.filter(np.ones((9, 8)), spectrum=True).images[0].get_array()
    assert (picture[4, 4], picture[0, 0]) == (0, -80)


def test_a_large_plane_keeps_its_peak():
    plane = np.zeros((700, 333))
    plane[401, 77] = -3
    assert cf.plot.plane(plane, intensity=True).get_zlim()[1] >= 9
    with pytest.raises(ValueError, match="3d"):
        cf.plot.plane(plane, ax=pyplot.subplots()[1])


def test_energies_are_drawn_before_and_after():
    reduction = cf.filters.reduce_scatter(FACES)
    before, _, after, mean = cf.plot.energies(reduction).lines
    assert_array_equal([before.get_ydata(), after.get_ydata()], reduction.energies[[0, -1]])
    assert mean.get_ydata()[0] == reduction.mean_energy[-1]


def test_the_area_under_precision_against_recall_is_the_average_precision():
    boxes = np.array([(20 * i, 0, 10, 10) for i in range(5)], float)
    found = cf.Detections(boxes, np.arange(5.0), np.full(5, ""), np.zeros(5), 0, None)
    result = cf.evaluate(found, [*boxes[[4, 2, 1]], (0, 50, 9, 9)])
    assert_allclose(result.curve[:, 0], [4, 3, 2, 1, 0])
    recall, precision = cf.plot.precision_recall(result, label="$_{").lines[0].get_data()
    assert np.diff(recall) @ precision[1:] == pytest.approx(result.average_precision)


def test_eigenfaces_are_drawn_largest_over_smallest():
    model = cf.Eigenfaces().fit(FACES)
    ax = cf.plot.eigenfaces(model, 2)
    assert [text.get_text().split(":")[0] for text in ax.texts] == ["1", "2", "6", "7"]
    pictures = [*ax.images, *cf.plot.mean_face(model).images]
    pictures += cf.plot.reconstruction(model, np.dstack([FACES[0].T] * 3)).images
    expected = [*model.components_[[0, 1, 5, 6]], model.mean_, FACES[0].T]
    for picture, face in zip(pictures, [*expected, *model.reconstruct([FACES[0].T])], strict=True):
        assert np.corrcoef(picture.get_array().ravel(), face.ravel())[0, 1] == pytest.approx(1)


def test_quadratic_filters_and_their_spectrum(rng):
    model = cf.QCF(2).fit(rng.random((40, 4, 5)), np.arange(40) % 2)
    ax = cf.plot.quadratic_filters(model)
    titles = [float(text.get_text()) for text in ax.texts]
    assert_allclose(titles, model.eigenvalues_[[3, 2, 0, 1]], atol=1e-3)
    everything, targets, _ = (line.get_ydata() for line in cf.plot.spectrum(model).lines)
    assert len(everything) == 20
    assert_allclose(targets, model.eigenvalues_[2:])


def test_error_curves_hold_the_fields_errors():
    expected = cf.fields.ARField.from_intervals([20, 20], 2).wiener_error(0.3)
    for ax in (
        cf.plot.error_by_interval([5, 20], 0.3, [2], [2]),
        cf.plot.error_by_snr([0.1, 0.3], 20, 2, [2]),
        cf.plot.error_by_dimension([1, 2], 20, 0.3, [2]),
    ):
        assert ax.lines[0].get_ydata()[1] == pytest.approx(expected)
