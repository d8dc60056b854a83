"""The classifier's accuracy and speed, beside scikit-learn's SVC and batched SciPy transforms."""

import tempfile
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np
from joblib import parallel_config
from scipy import fft
from sklearn.datasets import load_digits
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

import corrfilt as cf
from entry_points import run
from inputs import Table
from timing import milliseconds, race, seconds, versus

Labelled = tuple[np.ndarray, np.ndarray]
MISSING = ["Left out: pass --data with the folder that holds sar/ and faces/"]


@cache
def labelled(folder: Path) -> Labelled:
    files = sorted(folder.glob("*/*.png"))
    return np.array(list(map(cf.read_image, files))), np.array([file.parent.name for file in files])


def sets(data: Path) -> dict[str, tuple[Labelled, Labelled]]:
    digits, numbers = load_digits(return_X_y=True)
    digits = digits.reshape(-1, 8, 8).astype(np.uint8)
    found = {
        name: (labelled(data / name / "train"), labelled(data / name / "test"))
        for name in ("sar", "faces")
    }
    return found | {"digits": ((digits[:900], numbers[:900]), (digits[900:], numbers[900:]))}


def flat(images: np.ndarray) -> np.ndarray:
    return images.reshape(len(images), -1).astype(float)


def rolled(images: np.ndarray) -> np.ndarray:
    steps = np.random.default_rng(0).integers(-6, 7, (len(images), 2))
    return np.array([np.roll(x, step, (0, 1)) for x, step in zip(images, steps, strict=True)])


def lit(light: Callable[[np.ndarray], np.ndarray]) -> Callable[[np.ndarray], np.ndarray]:
    return lambda images: (images * light(np.linspace(0, 1, images.shape[2]))).round()


CHANGES = {
    "sar": {"as they are": np.asarray, "rolled by up to 6 pixels": rolled},
    "faces": {
        "as they are": np.asarray,
        "rolled by up to 6 pixels": rolled,
        "a tenfold ramp, dark on the left": lit(lambda x: 0.1 + 0.9 * x),
        "a tenfold ramp, dark on the right": lit(lambda x: 1 - 0.9 * x),
        "one half in a tenfold shadow": lit(lambda x: np.clip(8 * x - 3.5, 0.1, 1)),
    },
    "digits": {"as they are": np.asarray},
}


def classes(options: Namespace) -> Table:
    if options.data is None:
        yield MISSING
        return
    yield ["training images", "test images", "corrfilt", "RBF SVM"]
    for name, ((images, labels), (tests, truth)) in sets(options.data).items():
        firsts = np.unique(labels, return_index=True)[1]
        parts = {"all": np.s_[:]} | ({"one of each": firsts} if name == "faces" else {})
        for part, chosen in parts.items():
            ours = cf.FilterClassifier().fit(images[chosen], labels[chosen])
            peer = SVC(C=10)
            # It warns of so many classes for so few images.
            twice = np.tile(np.arange(len(labels))[chosen], 1 if part == "all" else 3)
            peer.fit(flat(images[twice]), labels[twice])
            for change, apply in CHANGES[name].items():
                shown = apply(tests)
                scores = ours.score(shown, truth), peer.score(flat(shown), truth)
                yield [f"{name}, {part}", change, *(f"{score:.2%}" for score in scores)]


def rejection(
    model: cf.FilterClassifier | cf.Eigenfaces, images: np.ndarray, known: np.ndarray
) -> list[float]:
    """The area under the curve, and the two rates when 5% is asked for."""
    scores = model.classify(images).scores
    return [
        roc_auc_score(known, scores),
        np.mean(scores[known] < model.threshold(unknown_rate=0.05)),
        np.mean(scores[~known] >= model.threshold(false_accept_rate=0.05)),
    ]


def unknown(options: Namespace) -> Table:
    if options.data is None:
        yield MISSING
        return
    yield [
        "classes left out",
        "area under the curve",
        "known images called unknown, 5% asked",
        "strangers accepted, 5% asked",
        "false claims upheld, 1% asked",
    ]
    for name, count, draws in (("sar", 3, 6), ("faces", 10, 6)):
        (images, labels), (tests, truth) = sets(options.data)[name]
        rows = []
        for seed in range(draws):
            rng = np.random.default_rng(seed)
            left_out = rng.choice(np.unique(labels), count, replace=False)
            kept, known = ~np.isin(labels, left_out), ~np.isin(truth, left_out)
            classifier = cf.FilterClassifier().fit(images[kept], labels[kept])
            claims = rng.choice(classifier.classes_, len(truth))
            upheld = classifier.verify(tests, claims)[claims != truth]
            rows.append([*rejection(classifier, tests, known), upheld.mean()])
        area, *rates = np.transpose(rows)
        yield [
            f"{count} of {name}, {draws} draws",
            f"{area.mean():.3f} ({area.min():.3f} to {area.max():.3f})",
            *(f"{rate.mean():.1%}" for rate in rates),
        ]


def scipy_scores(classifier: cf.FilterClassifier, images: np.ndarray) -> Callable[[], np.ndarray]:
    """In float32, a thread to a core, and given the images already prefiltered."""
    filters, views = classifier.filters(), np.array(list(map(classifier.prefiltered, images)))
    order = np.argsort(filters.labels, kind="stable")
    starts = np.unique(filters.labels[order], return_index=True)[1]
    bank = np.ascontiguousarray(fft.rfft2(np.moveaxis(filters.kernels[order], 3, 0)).conj())
    shape = views.shape[1:3]
    block = max(1, 2**17 // (shape[0] * shape[1]))  # What stays in cache is quickest.
    pool = ThreadPoolExecutor(cf.get_num_threads())

    def peaks(spectra: np.ndarray) -> np.ndarray:
        found = []
        for first in range(0, len(order), block):
            product = spectra[0] * bank[0, first : first + block]
            for spectrum, channel in zip(spectra[1:], bank[1:], strict=True):
                product += spectrum * channel[first : first + block]
            planes = fft.irfft2(product, shape, overwrite_x=True)
            found.append(planes.reshape(len(planes), -1).max(axis=1))
        return np.concatenate(found)

    def scores() -> np.ndarray:
        heights = np.array(list(pool.map(peaks, fft.rfft2(np.moveaxis(views, 3, 1)))))
        return np.maximum.reduceat(heights - filters.offsets[order], starts, axis=1)

    return scores


def search_svc(pixels: np.ndarray, labels: np.ndarray) -> None:
    """About as many settings as our own search tries, on as many folds, a thread to a core."""
    usual = 1 / (pixels.shape[1] * pixels.var())
    grid = {"C": [1, 10, 100, 1000], "gamma": usual * np.array([0.1, 0.3, 1, 3])}
    with parallel_config("threading", n_jobs=cf.get_num_threads()):
        GridSearchCV(SVC(), grid, cv=4).fit(pixels, labels)


def classifier_speed(options: Namespace) -> Table:
    if options.data is None:
        yield MISSING
        return
    yield [
        "set",
        "filters",
        "`fit` / a search over SVCs",
        "one SVC, ms",
        "`predict` / SciPy",
        "`predict` / SVC",
        "one image / SciPy",
    ]

    def row(name: str, train: Labelled, tests: np.ndarray) -> list[str]:
        ours, peer, pixels = cf.FilterClassifier(), SVC(C=10), flat(train[0])
        own, one = seconds(partial(ours.fit, *train)), seconds(partial(peer.fit, pixels, train[1]))
        search = seconds(partial(search_svc, pixels, train[1]))
        fit = f"{milliseconds(own)} / {milliseconds(search)} **{search / own:.1f}x**"

        def against_scipy(images: np.ndarray) -> str:
            batched = scipy_scores(ours, images)
            np.testing.assert_allclose(batched(), ours.decision_function(images), atol=1e-5)
            return versus({"corrfilt": lambda: ours.predict(images), "SciPy": batched}, 3)

        shown = flat(tests)
        answers = {"corrfilt": lambda: ours.predict(tests), "SVC": lambda: peer.predict(shown)}
        cells = (
            fit,
            milliseconds(one),
            against_scipy(tests),
            versus(answers, 3),
            against_scipy(tests[:1]),
        )
        return [f"{name}, {len(pixels)} and {len(tests)}", str(len(ours.filters())), *cells]

    for name, (train, (tests, _)) in sets(options.data).items():
        some = {"sar": np.s_[::9], "faces": np.s_[:100]}.get(name, np.s_[:])
        yield row(name, (train[0][some], train[1][some]), tests[:200])


def classifier_entry_points(options: Namespace) -> Table:
    if options.data is None:
        yield MISSING
        return
    yield [
        "test images",
        "`fit` on all, ms",
        "`predict` in Python, ms",
        "in C++, ms",
        "`corrfilt classify`, ms",
    ]

    def row(name: str, folder: Path) -> list[str]:
        train, (tests, _) = sets(options.data)[name]
        classifier = cf.FilterClassifier()
        fit = milliseconds(seconds(partial(classifier.fit, *train)))
        classifier.save(folder / "model")
        tests.tofile(folder / "raw")
        cpp = "not built"
        if options.cpp:
            count, taken = run(
                options.cpp, folder / "model", folder / "raw", *tests.shape[1:]
            ).split()
            assert int(count) == np.sum(classifier.predict(tests) == train[1][0])
            cpp = milliseconds(float(taken))
        files = options.data / name / "test"
        contenders = {
            "corrfilt": lambda: classifier.predict(tests),
            "corrfilt classify": lambda: run("corrfilt", "classify", folder / "model", files),
        }
        python, command = map(milliseconds, race(contenders, rounds=1).values())
        return [f"{len(tests)} of {name}", fit, python, cpp, command]

    with tempfile.TemporaryDirectory() as folder:
        for name in ("faces", "sar"):
            yield row(name, Path(folder))
