"""`corrfilt train`"""

import re
from argparse import Namespace
from typing import Any

from .._detector import Detector
from .._types import Array
from ._lessons import chips_and_classes, teach
from ._terminal import count, say
lazy from .._classifier import Classifier
lazy from .._eigenfaces import FaceRecognizer
lazy from .._signatures import SignatureRecognizer

# What a saved model is made of, and its held-out accuracy.
type _Summary = tuple[str, float | None]

_MOST_NAMES = 10


def run(options: Namespace) -> int:
    _check(options)
    if options.model == "detector":
        settings = ("method", "features", "color", "seed", "clusters", "mirror")
        teach(Detector(**{name: getattr(options, name) for name in settings}), options)
        return 0
    train = {"classifier": _classifier, "eigenfaces": _eigenfaces, "pulse": _signatures}
    with chips_and_classes(options) as (chips, labels):
        made_of, accuracy = train[options.model](options, chips, labels)
    names = list(dict.fromkeys(labels))
    shown = ", ".join(names[:_MOST_NAMES]) + (", ..." if len(names) > _MOST_NAMES else "")
    checked = "" if accuracy is None else f", {accuracy:.1%} right on held-out images"
    say(f"{count(len(labels), 'example')} of {count(len(names), 'class')}: {shown}")
    say(f"Wrote {options.output}: {made_of}{checked}")
    return 0


def _check(options: Namespace) -> None:
    """Refuses the options that this kind of model would ignore."""
    model, has_filters = options.model, options.features != "auto" or options.clusters is not None
    if options.boxes is None and not options.examples:
        raise ValueError("give some examples, or a table of boxes with --boxes")
    if model != "detector" and options.background:
        raise ValueError("--background is for detectors; a classifier takes it as one more class")
    if model != "detector" and options.method != "auto":
        raise ValueError("--method is for detectors")
    if model != "detector" and (options.masks or options.mirror):
        raise ValueError("--masks and --mirror are for detectors")
    if model == "eigenfaces" and has_filters:
        raise ValueError("--features and --clusters are not for eigenfaces")
    if model != "eigenfaces" and (options.components is not None or not options.normalize):
        raise ValueError("--components and --no-normalize are for --model eigenfaces")
    if model != "pulse" and _pulse_settings(options):
        raise ValueError(
            "--signature, --network, --steps, --data-range and --grid are for --model pulse"
        )
    if model == "pulse" and (has_filters or options.color):
        raise ValueError("--features, --clusters and --color are not for --model pulse")


def _classifier(options: Namespace, images: list[Array], labels: list[str]) -> _Summary:
    if len(set(labels)) < 2:
        raise ValueError(
            f"every example is a {labels[0]!r}, but a classifier needs two classes; put each "
            "class's images in a folder of its own"
        )
    model = Classifier(features=options.features, color=options.color, clusters=options.clusters)
    model.fit(images, labels).save(options.output)
    return f"{model.settings_['features']} features", model.validation_accuracy_


def _eigenfaces(options: Namespace, images: list[Array], labels: list[str]) -> _Summary:
    model = FaceRecognizer(normalize=options.normalize, color=options.color)
    if (components := options.components) == "all":
        model.n_components = None
    elif components is not None:
        if not re.fullmatch(r"[0-9]+|0?\.[0-9]+", components):
            raise ValueError(
                f"--components is {components} but must be a count, a share below 1, or 'all'"
            )
        model.n_components = float(components) if "." in components else int(components)
    model.fit(images, labels).save(options.output)
    share = model.explained_variance_ratio_.sum()
    made_of = f"{count(model.n_components_, 'eigenface')} with {share:.1%} of the variance"
    return made_of, model.validation_accuracy()


def _signatures(options: Namespace, images: list[Array], labels: list[str]) -> _Summary:
    model = SignatureRecognizer(**_pulse_settings(options))
    model.fit(images, labels).save(options.output)
    low, high = model.data_range_
    return f"{model.kind} signatures of values {low:g} to {high:g}", model.validation_accuracy_


def _pulse_settings(options: Namespace) -> dict[str, Any]:
    settings = {
        "kind": options.signature,
        "model": options.network,
        "steps": options.steps,
        "data_range": options.data_range and tuple(options.data_range),
        "grid": options.grid and tuple(options.grid),
    }
    return {name: value for name, value in settings.items() if value is not None}
