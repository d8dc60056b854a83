"""Eigenfaces beside scikit-learn's PCA, OpenCV's recogniser and NumPy."""

import tempfile
from argparse import Namespace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from sklearn.decomposition import PCA

import corrfilt as cf
from classifying import CHANGES, MISSING, flat, rejection, sets
from entry_points import run
from inputs import Table
from speed_of_training import BLAS_SETTLING_SECONDS, settled
from timing import milliseconds, race

COMPONENTS = 50


def recognition(options: Namespace) -> Table:
    if options.data is None:
        yield MISSING
        return
    yield [
        "`normalize`",
        "accuracy",
        "at half the brightness",
        "with a tenfold ramp",
        "10 people left out, 6 draws: area under the curve",
        "known images called unknown, 5% asked",
        "strangers accepted, 5% asked",
    ]
    (images, labels), (tests, truth) = sets(options.data)["faces"]
    changed = tests, tests / 2, CHANGES["faces"]["a tenfold ramp, dark on the left"](tests)
    for normalize in (False, True):
        model, rows = cf.Eigenfaces(normalize=normalize), []
        accuracies = [model.fit(images, labels).score(shown, truth) for shown in changed]
        for seed in range(6):
            left_out = np.random.default_rng(seed).choice(np.unique(labels), 10, replace=False)
            kept = ~np.isin(labels, left_out)
            model.fit(images[kept], labels[kept])
            rows.append(rejection(model, tests, ~np.isin(truth, left_out)))
        area, *rates = np.mean(rows, axis=0)
        shares = [f"{share:.1%}" for share in (*accuracies, *rates)]
        yield [str(normalize), *shares[:3], f"{area:.3f}", *shares[3:]]


def numpy_fit(images: np.ndarray) -> tuple[np.ndarray, ...]:
    """Variances, components, mean and weights, through the smaller square matrix."""
    rows = flat(images)
    mean = rows.mean(axis=0)
    rows -= mean
    is_gram = len(rows) <= rows.shape[1]
    squares, vectors = np.linalg.eigh(rows @ rows.T if is_gram else rows.T @ rows)
    squares, vectors = squares[::-1][:COMPONENTS], vectors[:, ::-1][:, :COMPONENTS].copy()
    components = (vectors / np.sqrt(squares)).T @ rows if is_gram else vectors.T
    weights = vectors * np.sqrt(squares) if is_gram else rows @ vectors
    return squares / (len(rows) - 1), components, mean, weights


def speed_row(name: str, images: np.ndarray, labels: np.ndarray) -> list[str]:
    ours, numbers = cf.Eigenfaces(normalize=False), np.unique(labels, return_inverse=True)[1]
    fit = {"corrfilt": partial(ours.fit, images, labels)}
    pca, recognizer = PCA(COMPONENTS), cv2.face.EigenFaceRecognizer.create(COMPONENTS)
    peers = {"scikit-learn": lambda: pca.fit(flat(images))}
    # It is the slower by far for more images.
    if len(images) <= 200:
        peers["OpenCV"] = partial(recognizer.train, list(images.copy()), numbers)
    cells = [settled(fit | peers, 1), settled(fit | {"NumPy": partial(numpy_fit, images)})]
    variances, components, mean, weights = numpy_fit(images)
    np.testing.assert_allclose(ours.explained_variance_, variances, rtol=1e-9)
    # By default it may take a randomised solver, whose last components are rough.
    np.testing.assert_allclose(pca.explained_variance_[:10], variances[:10], rtol=1e-4)
    if "OpenCV" in peers:
        theirs = recognizer.getEigenValues().ravel() * len(images) / (len(images) - 1)
        np.testing.assert_allclose(theirs, variances, rtol=1e-9)

    halves, shown = (weights**2).sum(axis=1) / 2, images[:200, :, ::-1].copy()

    def transform(some: np.ndarray) -> np.ndarray:
        rows = flat(some)
        return np.subtract(rows, mean, out=rows) @ components.T

    def inverse_transform(some: np.ndarray) -> np.ndarray:
        rows = some @ components
        return np.add(rows, mean, out=rows)

    def predict(some: np.ndarray) -> np.ndarray:
        products = transform(some) @ weights.T
        return labels[np.subtract(products, halves, out=products).argmax(axis=1)]

    np.testing.assert_array_equal(ours.predict(shown), predict(shown))
    rebuilt = flat(ours.inverse_transform(ours.transform(shown)))
    np.testing.assert_allclose(rebuilt, inverse_transform(transform(shown)), atol=1e-6)
    jobs = (transform, shown), (inverse_transform, weights[:200]), (predict, shown)
    for peer, given in (*jobs, (predict, shown[:1])):
        own = getattr(ours, peer.__name__)
        cells.append(settled({"corrfilt": partial(own, given), "NumPy": partial(peer, given)}))
    return [name, *cells]


def eigenfaces_speed(options: Namespace) -> Table:
    if options.data is None:
        yield MISSING
        return
    yield [
        "images",
        "`fit` / scikit-learn or OpenCV",
        "`fit` / NumPy",
        "`transform` 200",
        "`inverse_transform` 200",
        "`predict` 200",
        "`predict` 1",
    ]
    data = sets(options.data)
    (faces, people), (digits, numbers) = (
        map(np.concatenate, zip(*data[name], strict=True)) for name in ("faces", "digits")
    )
    chips, vehicles = data["sar"][0]
    yield speed_row("400 faces of 92 x 112", faces, people)
    yield speed_row(
        "200 of 46 x 53, strided uint16", faces.astype("u2")[::2, :106:2, :92:2], people[::2]
    )
    yield speed_row("916 radar chips of 64 x 64, float32", chips[::3].astype("f4"), vehicles[::3])
    yield speed_row("1797 digits of 8 x 8", digits, numbers)


def eigen_entry_points(options: Namespace) -> Table:
    if options.data is None or options.cpp is None:
        yield MISSING
        return
    yield ["job", "Python, ms", "C++, ms", "command line, ms"]
    (images, labels), (tests, _) = sets(options.data)["faces"]
    files, model = options.data / "faces", cf.Eigenfaces().fit(images, labels)

    def row(name: str, job: object, data: np.ndarray, python: partial, *line: object) -> list[str]:
        data.tofile(raw)
        cpp = float(run(options.cpp, job, raw, *data.shape[-2:]).split()[1])
        calls = {"corrfilt": python} | ({"corrfilt command": partial(run, *line)} if line else {})
        first, *command = map(milliseconds, race(calls, 2, BLAS_SETTLING_SECONDS).values())
        return [name, first, milliseconds(cpp), *(command or [""])]

    with tempfile.TemporaryDirectory() as folder:
        raw, saved = Path(folder, "raw"), Path(folder, "model")
        train = "corrfilt", "train", files / "train", "--model", "eigenfaces", "-o", saved
        yield row("fit 200 faces", "fit", images, partial(model.fit, images, labels), *train)
        classify = "corrfilt", "classify", saved, files / "test"
        yield row("name 200 faces", saved, tests, partial(model.predict, tests), *classify)
        for n in (50, 700):
            a = np.random.default_rng(n).integers(0, 128, (n, n), np.uint8)
            yield row(f"all pairs, n = {n}", "eigh", a + a.T, partial(cf.linalg.eigh, a + a.T))
