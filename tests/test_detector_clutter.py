import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage
from skimage import data
from skimage.transform import resize

import corrfilt as cf
from jobs import cut, faint_spots


def standard(image):
    return (image - image.mean()) / np.linalg.norm(image - image.mean())


def test_small_objects_that_vary_are_whitened_by_their_fitted_fields(rng):
    scenes, boxes = faint_spots(rng, 6)
    crops = [
        cut(scene, (x - 5, y - 4, 15, 13))
        for scene, ((x, y, _, _),) in zip(scenes, boxes, strict=True)
    ]
    (template,) = cf.Detector(clusters=1).fit(crops).labels_[0].templates

    # The expected power of a window's transform, from the covariance of any two of its pixels.
    pixels = np.argwhere(np.ones((13, 15)))
    covariance = 0
    for crop in crops:
        field = cf.fields.fit(standard(crop).astype("f4"))
        own = field.variance * field.correlation(pixels[:, None] - pixels)
        own += field.noise_variance * np.eye(len(pixels))
        covariance += own / own[0, 0]
    waves = np.kron(np.fft.fft(np.eye(13)), np.fft.fft(np.eye(15)))
    power = np.einsum("fi,ij,fj->f", waves, covariance, waves.conj()).real.reshape(13, 15)
    power[0, 0] = 0
    mean = np.mean([standard(crop) for crop in crops], axis=0)
    expected = standard(np.fft.ifft2(np.fft.fft2(mean) / (power + 30 * power.mean())).real)
    assert_allclose(template.kernel[..., 0], expected, atol=1e-3)
    assert abs(expected - standard(mean)).max() > 0.01


def test_small_objects_that_vary_do_not_draw_the_threshold_down_into_clutter(rng):
    scenes, boxes = faint_spots(rng, 12)
    crops = [
        cut(scene, (x - 5, y - 5, 13, 13))
        for scene, ((x, y, _, _),) in zip(scenes, boxes, strict=True)
    ]
    photograph = data.camera()
    for clusters in (1, 3):
        detector = cf.Detector(clusters=clusters).fit(crops[:10])
        for _ in range(2):
            assert detector.threshold_ >= detector.detect(photograph, false_alarms=5).threshold
            detector.update(crops[10:])


@pytest.mark.parametrize("side", [7, 9, 11, 13])
@pytest.mark.parametrize("chosen", [slice(5), slice(10, 13)], ids=["one filter", "clusters"])
def test_the_detail_of_tiny_objects_is_not_taken_for_noise(side, chosen):
    faces = [resize(face, (side, side)) for face in data.lfw_subset()[chosen]]
    assert len(cf.Detector().fit(faces).detect(data.camera())) <= 3


@pytest.mark.parametrize("blur", [0, 0.5, 0.6, 0.8])
def test_smooth_noise_does_not_pass_for_a_faint_object(rng, blur):
    examples, scene = np.split(ndimage.gaussian_filter(rng.normal(size=(511, 500)), blur), [11])
    y, x = np.mgrid[-5:6, -5:6]
    spot = 3 * scene.std() * np.exp(-(x**2 + y**2) / 4.5)
    detector = cf.Detector().fit([examples[:, 50 * i : 50 * i + 11] + spot for i in range(5)])
    assert len(detector.detect(scene)) <= 3


@pytest.mark.parametrize("shape", [(3, 3), (3, 70), (12, 9, 3)])
def test_any_small_shape_trains_and_updates(rng, shape):
    examples = [*rng.random((5, *shape)), np.indices(shape)[1]]
    detector = cf.Detector(color=True, clusters=1).fit(examples).update(examples[:1])
    kernel = detector.labels_[0].templates[0].kernel
    assert_allclose(np.linalg.norm(kernel), 1, atol=1e-5)
    assert np.vdot(kernel, standard(sum(map(standard, examples)))) > 0.8
