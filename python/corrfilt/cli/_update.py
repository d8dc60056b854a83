"""`corrfilt update`"""

from argparse import Namespace
from typing import Any
from unicodedata import normalize

from .._detector import Detector
from ._lessons import teach


def run(options: Namespace) -> int:
    if options.boxes is None and not options.examples and not options.background:
        raise ValueError("give some examples, a table with --boxes, or images with --background")
    detector = Detector._load(options.model)
    known = [learned.name for learned in detector.labels_]
    options.label = options.label or (str(known[0]) if len(known) == 1 else "")
    options.output = options.output or options.model
    teach(detector, options, lambda name: _label(name, known))
    return 0


def _label(text: str, known: list[Any]) -> Any:
    """One of the model's labels in any letter case, or a new one of their type."""
    if not text:
        raise ValueError(f"the model has {len(known)} labels, so name the examples' with --label")
    for fold in (str, lambda name: normalize("NFC", name).casefold()):
        if len(same := [name for name in known if fold(str(name)) == fold(text)]) == 1:
            return same[0]
    return int(text) if isinstance(known[0], int) and text.isdecimal() else text
