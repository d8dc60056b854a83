"""`corrfilt evaluate`"""

from argparse import Namespace
from collections import Counter
from pathlib import Path
from unicodedata import normalize

from .._evaluation import evaluate
from .._image_names import match_names
from .._label_tables import holds_labels_alone, read_labels
from .._tables import BoxTable, read_boxes
from ._inputs import classes_by_file
from ._terminal import count, print_table, say
lazy from ._classify import classified, load_classifier

_MOST_MATRIX_CLASSES = 60


def run(options: Namespace) -> int:
    results, truth = options.results, options.truth
    if truth.is_dir():
        classes = classes_by_file([truth])
        names = {str(file.absolute()): label for file, label in classes.items()}
        answers = _answers(results, list(classes))
        _score_classes(answers, names)
        if _is_model(results) and len(answers) < len(names):
            return 1
    elif holds_labels_alone(results) or holds_labels_alone(truth):
        _score_classes(_answers(results, None), read_labels(truth))
    else:
        _score_boxes(read_boxes(results), read_boxes(truth), options)
    return 0


def _score_boxes(found: BoxTable, objects: BoxTable, options: Namespace) -> None:
    result = evaluate(found, objects, rule=options.rule, min_overlap=options.min_overlap)
    print_table(
        [
            ("AP", f"{result.average_precision:.3f}"),
            ("precision", f"{result.precision:.3f}"),
            ("recall", f"{result.recall:.3f}"),
            ("F1", f"{result.f1:.3f}"),
            ("hits", result.hits),
            ("false alarms", result.false_alarms),
            ("misses", result.misses),
        ]
    )
    if result.hits == 0 and len(found) and len(objects):
        say("Nothing matched: do the two tables give the same image names, frames and labels?")


def _is_model(results: Path) -> bool:
    return results.suffix.lower() == ".corrfilt"


def _answers(results: Path, files: list[Path] | None) -> dict[str, str]:
    if not _is_model(results):
        labels = read_labels(results)
        if not holds_labels_alone(results):
            raise ValueError(f"{results} holds boxes, so the truth must be a table of boxes too")
        return labels
    if files is None:
        raise ValueError("a model is scored on a folder whose sub-folders are labels")

    rows = classified(load_classifier(results), [file.absolute() for file in files])
    return {row["image"]: row["label"] for row in rows}


def _score_classes(answers: dict[str, str], truth: dict[str, str]) -> None:
    matches = match_names(answers, truth)
    if not matches:
        raise ValueError("the results and the truth have no image in common")
    answers, truth = _respelt(answers, answers), _respelt(truth, answers)
    pairs = Counter((truth[name], answers[image]) for image, name in matches.items())
    right = sum(number for (true, answer), number in pairs.items() if true == answer)
    print_table(
        [
            ("accuracy", f"{right / len(matches):.4f}"),
            ("right", right),
            ("wrong", len(matches) - right),
        ]
    )
    print()
    _print_confusion(pairs)
    if unanswered := len(truth) - len(set(matches.values())):
        say(f"Not counted: {count(unanswered, 'image')} of the truth, which the results lack.")
    if untold := len(answers) - len(matches):
        say(f"Not counted: {count(untold, 'image')} of the results, which the truth lacks.")


def _respelt(labels: dict[str, str], answers: dict[str, str]) -> dict[str, str]:
    """A label that was typed in another letter case means the only answer that is spelt so."""
    given = {normalize("NFKC", label) for label in answers.values()}
    folded = Counter(label.casefold() for label in given)
    spellings = {label.casefold(): label for label in given if folded[label.casefold()] == 1}
    composed = {image: normalize("NFKC", label) for image, label in labels.items()}
    return {image: spellings.get(label.casefold(), label) for image, label in composed.items()}


def _print_confusion(pairs: Counter[tuple[str, str]]) -> None:
    rows = sorted({true for true, _ in pairs})
    columns = rows + sorted({answer for _, answer in pairs} - set(rows))
    if len(columns) > _MOST_MATRIX_CLASSES:
        wrong = [(*pair, number) for pair, number in pairs.most_common() if pair[0] != pair[1]]
        print_table([("true", "answer", "images"), *wrong])
    else:
        matrix = [(true, *(pairs[true, answer] for answer in columns)) for true in rows]
        print_table([("true \\ answer", *columns), *matrix])
