"""Every command, with its arguments and its help."""

from argparse import SUPPRESS, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ._usage import Parser
lazy from .. import _core

_LOW_HIGH: dict[str, Any] = {"type": float, "nargs": 2, "metavar": ("LO", "HI")}


def _path(parser: Parser, name: str, text: str, nargs: Any = None) -> None:
    default: Any = [] if nargs == "*" else None
    parser.add_argument(
        name, type=Path, nargs=nargs, default=default, metavar=name.upper(), help=text
    )


def _output(parser: Parser, metavar: str, text: str, **settings: Any) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar=metavar, help=text, **settings)


def _table_output(parser: Parser) -> None:
    _output(parser, "CSV", "Write the table here, instead of to standard output.")


def _unless(add: Callable[..., object], name: str, text: str) -> None:
    """What is done unless --no-NAME is given."""
    add(f"--no-{name}", dest=name, action="store_false", help=text)
    add(f"--{name}", action="store_true", help=SUPPRESS)


def _lessons(parser: Parser) -> None:
    """What `train` and `update` learn from."""
    add = parser.add_argument
    _path(
        parser,
        "examples",
        "Images cropped to the object, or folders of them, whose sub-folders are labels. "
        "With --boxes: the scenes, if they are not where the table says.",
        "*",
    )
    add(
        "--background",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="Images without the object; look-alikes and false alarms help most. Repeatable.",
    )
    add(
        "--boxes",
        type=Path,
        metavar="TABLE",
        help="Learn from boxes: a CSV of image,x,y,width,height,label, or COCO JSON.",
    )
    add(
        "--masks",
        type=Path,
        metavar="DIR",
        help="Holds a mask for each example, of the same name and white on the object.",
    )


def _train(parser: Parser) -> None:
    add = parser.add_argument
    _output(parser, "MODEL", "The model file to write. Required.", required=True)
    _lessons(parser)
    add("--label", default="object", help="The label of examples that have none (object).")
    add(
        "--model",
        choices=("detector", "classifier", "eigenfaces", "pulse"),
        default="detector",
        help="The kind of model (detector).",
    )
    add(
        "--features",
        choices=("auto", "intensity", "gradients", "contrast", "pulse"),
        default="auto",
        help="What the filters see (auto). Contrast is for classifiers.",
    )
    add("--color", action="store_true", help="Keep every band, not just the luminance.")
    add(
        "--clusters",
        type=int,
        metavar="N",
        help="The most clusters of views for a label. Chosen in training if absent.",
    )

    add = parser.add_argument_group("for detectors").add_argument
    add(
        "--method",
        choices=("auto", "linear", "quadratic"),
        default="auto",
        help="One filter, or several for the object against several for clutter (auto).",
    )
    add(
        "--mirror",
        action="store_true",
        help="Also learn each example with left and right exchanged.",
    )
    add(
        "--seed",
        type=int,
        default=0,
        metavar="N",
        help="The random seed of a detector's synthetic clutter (0).",
    )

    add = parser.add_argument_group("for --model eigenfaces").add_argument
    add(
        "--components",
        metavar="N",
        help="The most eigenfaces (50), their share of the variance, or 'all'.",
    )
    _unless(add, "normalize", "Do not even out brightness and contrast.")

    add = parser.add_argument_group("for --model pulse").add_argument
    add(
        "--signature",
        choices=("time", "entropy", "deviation"),
        help="The kind of signature (deviation).",
    )
    add("--network", choices=("scm", "icm", "pcnn"), help="The neurons' model (scm).")
    add("--steps", type=int, metavar="N", help="The steps that the network runs (37).")
    add("--data-range", **_LOW_HIGH, help="The values of black and white. Learned if absent.")
    add(
        "--grid",
        type=int,
        nargs=2,
        metavar=("ROWS", "COLUMNS"),
        help="Cut each image into parts, with a signature for each (1 1).",
    )


def _update(parser: Parser) -> None:
    _path(parser, "model", "A detector's model, which is replaced.")
    _output(parser, "MODEL", "Write the result here, and keep the old model.")
    _lessons(parser)
    parser.add_argument(
        "--label", help="The label of examples that have none (the model's only one)."
    )


def _detect(parser: Parser) -> None:
    add = parser.add_argument
    _path(parser, "model", "A model from `corrfilt train`.")
    _path(parser, "scenes", "Images, videos, folders of them, or quoted patterns.", "+")
    _table_output(parser)
    add("--draw", type=Path, metavar="DIR", help="Write a PNG of each scene here, with its boxes.")
    add(
        "--score-maps",
        type=Path,
        metavar="DIR",
        help="Write a PNG of each scene's upright scores here: black is 0, white 1.",
    )
    add(
        "--threshold",
        type=float,
        metavar="SCORE",
        help="The least score, instead of the model's. -inf lists every peak.",
    )
    add(
        "--false-alarms",
        type=float,
        metavar="RATE",
        help="Instead of a threshold: false alarms per megapixel.",
    )
    add("--max-detections", type=int, metavar="N", help="Report only the best N of each scene.")
    add(
        "--max-overlap",
        type=float,
        metavar="SHARE",
        help="The intersection over union above which two boxes are one object (0.2).",
    )
    add(
        "--mask",
        type=Path,
        metavar="IMAGE",
        help="A picture of the scenes' size that is black where not to search.",
    )
    add(
        "--angle-range",
        **_LOW_HIGH,
        help="The angles to search, in degrees counter-clockwise: -180 180 for all.",
    )
    add(
        "--angle-step",
        type=float,
        metavar="DEGREES",
        help="The step between scanned angles. The model chooses if absent.",
    )
    add(
        "--scale-range",
        **_LOW_HIGH,
        help="The sizes to search, as multiples of the examples' size.",
    )
    add(
        "--scale-step",
        type=float,
        metavar="RATIO",
        help="The ratio between scanned sizes, such as 1.1. The model chooses if absent.",
    )
    add(
        "--scheduler",
        metavar="ADDRESS",
        help="Scan on this Dask cluster. Its workers need corrfilt and the same files.",
    )


def _classify(parser: Parser) -> None:
    add = parser.add_argument
    _path(
        parser,
        "model",
        "A model from `corrfilt train --model classifier`, `eigenfaces` or `pulse`.",
    )
    _path(parser, "images", "Images, or folders of them.", "+")
    _table_output(parser)
    add(
        "--unknown-rate",
        type=float,
        metavar="RATE",
        help="Call this share of the known classes' images unknown.",
    )
    add(
        "--false-accept-rate",
        type=float,
        metavar="RATE",
        help="Or: give a class to this share of other images.",
    )
    add("--threshold", type=float, metavar="SCORE", help="Or: the least score that gets a class.")
    add(
        "--unknown-label",
        default="unknown",
        metavar="LABEL",
        help="The label of images that get no class (unknown).",
    )


def _evaluate(parser: Parser) -> None:
    add = parser.add_argument
    _path(parser, "results", "A table from `detect` or `classify`, or a classifier's model.")
    _path(
        parser,
        "truth",
        "A table of the true boxes or labels, or a folder whose sub-folders are labels.",
    )
    add(
        "--rule",
        choices=("overlap", "centre"),
        default="overlap",
        help="A hit overlaps the true box by --min-overlap, or has its centre within a quarter of "
        "its size (overlap).",
    )
    add(
        "--min-overlap",
        type=float,
        default=0.5,
        metavar="SHARE",
        help="The least intersection over union of a hit (0.5).",
    )


def _denoise(parser: Parser) -> None:
    add = parser.add_argument
    _path(parser, "source", "An image, a TIFF stack, or a .npy of any shape.")
    _output(
        parser, "FILE", "The file to write; its suffix names the format. Required.", required=True
    )
    add(
        "--noise-variance",
        type=float,
        action="append",
        metavar="V",
        help="The noise's variance: give it once, or once for each band. Estimated if absent.",
    )
    add(
        "--multiplicity",
        type=int,
        metavar="M",
        help="How often each axis's root repeats; higher is smoother. Chosen if absent.",
    )
    add(
        "--no-data",
        type=float,
        metavar="VALUE",
        help="The value that marks missing samples, instead of a GeoTIFF's own.",
    )
    _unless(add, "adaptive", "Do not adapt the filter to the local variance.")
    add("--volume", action="store_true", help="Treat the bands as a third axis of space.")


def _info(parser: Parser) -> None:
    _path(parser, "model", "A model file.")


def _demo(parser: Parser) -> None:
    _output(parser, "PNG", "The picture to write (%(default)s).", default="corrfilt-demo.png")


class Command(NamedTuple):
    add_arguments: Callable[[Parser], None]
    usage: str
    summary: str
    details: str = ""


COMMANDS = {
    "train": Command(
        _train, "[OPTIONS] [EXAMPLES...] -o MODEL", "Learn from examples, and write a model."
    ),
    "update": Command(
        _update,
        "[OPTIONS] MODEL [EXAMPLES...]",
        "Teach a detector more examples or false alarms.",
        "The earlier examples are not needed.",
    ),
    "detect": Command(
        _detect,
        "[OPTIONS] MODEL SCENES...",
        "Find objects, and write a table of them as they are found.",
        "Its columns are image,x,y,width,height,label,angle,score, and then frame if\n"
        "there is a video or a multi-page file. A scene that cannot be read is named,\n"
        "the rest are done, and the exit status is 1.",
    ),
    "classify": Command(
        _classify,
        "[OPTIONS] MODEL IMAGES...",
        "Tell which class each image shows, and write a table.",
        "Its columns are image,label,score and then shift_x,shift_y for a filter\n"
        "classifier, distance,face_space_distance for eigenfaces, or distance for pulse\n"
        "signatures. An image that cannot be read is named, the rest are done, and the\n"
        "exit status is 1.",
    ),
    "evaluate": Command(
        _evaluate,
        "[OPTIONS] RESULTS TRUTH",
        "Score detections or classes against the truth.",
        "Detections get precision and recall. Average precision (AP) needs every peak:\n"
        "detect with --threshold -inf for it. Classes get their accuracy and a confusion\n"
        "matrix.",
    ),
    "denoise": Command(
        _denoise,
        "[OPTIONS] SOURCE -o FILE",
        "Remove white noise, and print the model and the predicted error.",
        "The output has the input's type of samples, its bands, and its GeoTIFF tags.",
    ),
    "info": Command(_info, "MODEL", "Describe a model."),
    "validate": Command(lambda _: None, "", "Check the native core against the NumPy reference."),
    "demo": Command(_demo, "[-o PNG]", "Learn from three coins, find the rest, and draw them."),
}


def parser_for(name: str) -> Parser:
    command = COMMANDS[name]
    parser = Parser(f"corrfilt {name}", command.usage, f"{command.summary}\n\n{command.details}")
    command.add_arguments(parser)
    return parser


def parse(words: list[str]) -> tuple[str, Namespace]:
    """The command's name and options. Help, the version and wrong usage end the process here."""
    if words and words[0] in COMMANDS:
        return words[0], parser_for(words[0]).read(words[1:])
    parser = Parser(
        "corrfilt",
        "COMMAND [ARGUMENTS]",
        "Learn an object from a few examples and find it in large images.",
        "commands:" + "".join(f"\n  {name:10}{it.summary}" for name, it in COMMANDS.items()),
    )
    parser.add_argument("--version", action="store_true", help="Print the version.")
    if words and not words[0].startswith("-"):
        parser.refuse("command", words[0], COMMANDS)
    if parser.read(words[:1]).version:
        print(f"corrfilt {_core.version()}")
    else:
        parser.print_help()
    raise SystemExit(0)
