import re
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import corrfilt as cf

from . import _pulse
from ._lessons import BoxesOption, MasksOption, chips_and_classes, teach
from ._terminal import count, say

if TYPE_CHECKING:
    from .._types import Array

_MOST_NAMES = 10


class Kind(StrEnum):
    detector = "detector"
    classifier = "classifier"
    eigenfaces = "eigenfaces"
    pulse = "pulse"


class Method(StrEnum):
    auto = "auto"
    linear = "linear"
    quadratic = "quadratic"


class Features(StrEnum):
    auto = "auto"
    intensity = "intensity"
    gradients = "gradients"
    contrast = "contrast"
    pulse = "pulse"


def train(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")
    ],
    examples: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Images cropped to the object, or folders of them, whose sub-folders are labels. "
            "With --boxes: the scenes, if they are not where the table says.",
            show_default=False,
        ),
    ] = None,
    background: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="Images without the object; near misses help most."),
    ] = None,
    boxes: BoxesOption = None,
    masks: MasksOption = None,
    label: Annotated[str, typer.Option(help="For examples that have no other.")] = "object",
    model: Annotated[Kind, typer.Option(help="The kind of model.")] = Kind.detector,
    method: Annotated[Method, typer.Option(help="Of a detector's filters.")] = Method.auto,
    features: Annotated[
        Features, typer.Option(help="What the filters see. Contrast is for classifiers.")
    ] = Features.auto,
    color: Annotated[
        bool, typer.Option("--color", help="Keep every band, not just the luminance.")
    ] = False,
    mirror: Annotated[
        bool,
        typer.Option("--mirror", help="Also learn each example with left and right exchanged."),
    ] = False,
    clusters: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="The most clusters of views for a label, instead of a search."
        ),
    ] = None,
    components: Annotated[
        str | None,
        typer.Option(
            metavar="N", help="The most eigenfaces (50), their share of the variance, or 'all'."
        ),
    ] = None,
    normalize: Annotated[
        bool, typer.Option(help="Even out brightness and contrast, for eigenfaces.")
    ] = True,
    seed: Annotated[int, typer.Option(help="Of a detector's synthetic clutter.")] = 0,
    signature: _pulse.Signature = None,
    network: _pulse.Network = None,
    steps: _pulse.Steps = None,
    data_range: _pulse.DataRange = None,
    grid: _pulse.Grid = None,
) -> None:
    """Learn from examples, and write a model."""
    if boxes is None and not examples:
        raise ValueError("give some examples, or a table of boxes with --boxes")
    if background and model != Kind.detector:
        raise ValueError("--background is for detectors; a classifier takes it as one more class")
    if method != Method.auto and model != Kind.detector:
        raise ValueError("--method is for detectors")
    if model == Kind.eigenfaces and (features != Features.auto or clusters is not None):
        raise ValueError("--features and --clusters are not for eigenfaces")
    if model != Kind.eigenfaces and (components is not None or not normalize):
        raise ValueError("--components and --no-normalize are for --model eigenfaces")
    if (masks or mirror) and model != Kind.detector:
        raise ValueError("--masks and --mirror are for detectors")
    pulses = _pulse.given_settings(signature, network, steps, data_range, grid)
    if model != Kind.pulse and pulses:
        raise ValueError(
            "--signature, --network, --steps, --data-range and --grid are for --model pulse"
        )
    if model == Kind.pulse and (features != Features.auto or clusters is not None or color):
        raise ValueError("--features, --clusters and --color are not for --model pulse")
    settings: dict[str, Any] = {"features": features.value, "color": color, "clusters": clusters}
    if model != Kind.detector:
        with chips_and_classes(output, examples, boxes, label) as (chips, labels):
            if model == Kind.classifier:
                _train_classifier(settings, chips, labels, output)
            elif model == Kind.pulse:
                _summarize_classes(labels, output, *_pulse.train(pulses, chips, labels, output))
            else:
                _train_eigenfaces(components, normalize, color, chips, labels, output)
        return

    settings["method"] = method.value
    detector = cf.Detector(seed=seed, mirror=mirror, **settings)
    others = teach(
        detector,
        output,
        examples=examples,
        boxes=boxes,
        masks=masks,
        background=background,
        label=label,
    )
    detector.save(output)
    summarize(detector, others, output)


def summarize(detector: "cf.Detector", background: list[Path], output: Path) -> None:
    for learned in detector.labels_:
        first, clusters = learned.templates[0], learned.templates[-1].cluster + 1
        size = f"{first.width} x {first.height} pixels" if clusters == 1 else f"{clusters} clusters"
        masked = ", masked" * any(template.mask is not None for template in learned.templates)
        say(f"{learned.name}: {count(learned.examples, 'example')}, {size}{masked}")
        for index in learned.ignored_background:
            say(f"{background[index]} seems to hold {learned.name}, and was not used as background")
    kind = "" if detector.method_ == "linear" else f"{detector.method_}, "
    say(f"Wrote {output}: {kind}{detector.features_} features, threshold {detector.threshold_:.3f}")


def _train_classifier(
    settings: dict[str, Any], images: list["Array"], labels: list[str], output: Path
) -> None:
    from .._classifier import Classifier

    if len(set(labels)) < 2:
        raise ValueError(
            f"every example is a {labels[0]!r}, but a classifier needs two classes; put each "
            "class's images in a folder of its own"
        )
    classifier = Classifier(**settings).fit(images, labels)
    classifier.save(output)
    made_of = f"{classifier.settings_['features']} features"
    _summarize_classes(labels, output, made_of, classifier.validation_accuracy_)


def _train_eigenfaces(
    components: str | None,
    normalize: bool,
    color: bool,
    images: list["Array"],
    labels: list[str],
    output: Path,
) -> None:
    from .._eigenfaces import FaceRecognizer

    model = FaceRecognizer(normalize=normalize, color=color)
    if components == "all":
        model.n_components = None
    elif components is not None:
        if not re.fullmatch(r"[0-9]+|0?\.[0-9]+", components):
            raise ValueError(
                f"--components is {components} but must be a count, a share below 1, or 'all'"
            )
        model.n_components = float(components) if "." in components else int(components)
    model.fit(images, labels).save(output)
    share = model.explained_variance_ratio_.sum()
    made_of = f"{count(model.n_components_, 'eigenface')} with {share:.1%} of the variance"
    _summarize_classes(labels, output, made_of, model.validation_accuracy())


def _summarize_classes(
    labels: list[str], output: Path, made_of: str, accuracy: float | None
) -> None:
    names = list(dict.fromkeys(labels))
    shown = ", ".join(names[:_MOST_NAMES]) + (", ..." if len(names) > _MOST_NAMES else "")
    checked = "" if accuracy is None else f", {accuracy:.1%} right on held-out images"
    say(f"{count(len(labels), 'example')} of {count(len(names), 'class')}: {shown}")
    say(f"Wrote {output}: {made_of}{checked}")
