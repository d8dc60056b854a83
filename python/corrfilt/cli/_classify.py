"""`corrfilt classify`"""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._images import read_image
from .._label_tables import format_table
from .._models import kind_of, load_plain
from .._recognizer import Recognizer
from .._types import Array
from ._inputs import image_files
from ._outputs import check_table_or_model, write_result
from ._terminal import count, report, say, with_progress

type Row = dict[str, Any]

_BATCH_IMAGES, _BATCH_BYTES = 512, 64 << 20


def run(options: Namespace) -> int:
    model, output, unknown_label = options.model, options.output, options.unknown_label
    classifier, files = load_classifier(model), image_files(options.images)
    limits = (options.unknown_rate, options.false_accept_rate, options.threshold)
    least = classifier._trained().threshold(*limits)
    rejecting = any(limit is not None for limit in limits)
    if rejecting and unknown_label in map(str, classifier.classes_):
        raise ValueError(f"{unknown_label!r} is a class, so give another --unknown-label")
    check_table_or_model(output, [model, *files])

    rows = list(classified(classifier, files, least, unknown_label))
    if rows:
        write_result(format_table(rows), output)
        unknown = Counter(row["label"] for row in rows)[unknown_label]
        rest = f"; {unknown} scored under {least:.3f}" if rejecting else ""
        say(f"Classified {count(len(rows), 'image')}{rest}.")
    return int(len(rows) < len(files))


def load_classifier(path: Path) -> Recognizer[Any, Any]:
    kind = kind_of(path)
    classifier: Recognizer[Any, Any] = load_plain(
        kind if kind in ("eigenfaces", "pulse") else "classifier", path
    )
    return classifier


def classified(
    classifier: Recognizer[Any, Any],
    files: list[Path],
    threshold: float | None = None,
    unknown_label: str = "",
) -> Iterator[Row]:
    """A row for each file that can be classified. The others are reported."""

    def rows(batch: dict[Path, Array]) -> list[Row]:
        try:
            found = classifier.classify(list(batch.values()), threshold=threshold)
        except ValueError as error:
            if len(batch) > 1:
                return [row for file in batch for row in rows({file: batch[file]})]
            report(ValueError(str(error).replace("image 0", "it")), *batch)
            return []
        measures = found._measures()
        return [
            {"image": str(file), "label": str(found.labels[i]) if found.known[i] else unknown_label}
            | {name: values[i] for name, values in measures.items()}
            for i, file in enumerate(batch)
        ]

    for batch in _batches(files):
        yield from rows(batch)


def _batches(files: list[Path]) -> Iterator[dict[Path, Array]]:
    batch: dict[Path, Array] = {}
    size = 0
    for file in with_progress(files, "Classifying"):
        try:
            batch[file] = read_image(file)
        except (ValueError, OSError) as error:
            report(error, file)
            continue
        size += batch[file].nbytes
        if len(batch) == _BATCH_IMAGES or size > _BATCH_BYTES:
            yield batch
            batch, size = {}, 0
    yield batch
