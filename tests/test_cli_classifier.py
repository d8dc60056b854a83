import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import corrfilt as cf
from jobs import portraits
from processes import run_python

NAMES = ["=sum", "Bé", "c"]


@pytest.fixture
def run(rng, command):
    for part in ("train", "test"):
        for i, (pixels, label) in enumerate(zip(*portraits(rng, 3, 3), strict=True)):
            Path(part, NAMES[label]).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(f"{part}/{NAMES[label]}/{i % 3}.png")
    assert "9 examples of 3 classes" in command("train train --model classifier -o m.corrfilt")[1]
    return command


def table(text):
    return list(csv.DictReader(text.splitlines()))


def test_classes_are_written_as_python_gives_them(run):
    rows = table(run("classify m.corrfilt test")[0])
    assert [row["label"] for row in rows] == np.repeat(["'=sum", "Bé", "c"], 3).tolist()
    found = cf.load("m.corrfilt").classify([cf.read_image(row["image"]) for row in rows])
    written = [[float(row[name]) for name in ("score", "shift_y", "shift_x")] for row in rows]
    np.testing.assert_allclose(written, np.c_[found.scores, found.shifts], atol=0.006)
    assert "filter classifier" in run("info m.corrfilt")[0]


def test_the_confusion_matrix_counts_each_pair(run):
    Path("test/c/0.png").rename("test/Bé/9.png")
    run("classify m.corrfilt test -o answers.csv")
    report = run("evaluate answers.csv test")[0]
    assert report.split()[:2] == ["accuracy", "0.8889"]
    assert [line.split() for line in report.splitlines()[-3:]] == [
        ["=sum", "3", "0", "0"],
        ["Bé", "0", "3", "1"],
        ["c", "0", "0", "2"],
    ]
    assert run("evaluate m.corrfilt test")[0] == report


def test_the_truth_may_be_a_table_as_a_spreadsheet_saves_it(run):
    run("classify m.corrfilt test -o answers.csv")
    rows = "Results\r\n\r\nClass;File name\r\nC;c\\0.png\r\n;\r\nc;Bé\\1.png\r\n"
    Path("truth.csv").write_text(rows, encoding="utf-8-sig")
    report, messages = run("evaluate answers.csv truth.csv")
    assert report.split()[:6] == ["accuracy", "0.5000", "right", "1", "wrong", "1"]
    assert "7 images of the results" in messages
    Path("truth.csv").write_text("image,label\nc/0.png,c\nc/0.png,d\n")
    assert "line 3" in run("evaluate answers.csv truth.csv", status=1)[1]


def test_strangers_are_unknown_and_bad_files_are_passed_over(run, rng):
    Image.fromarray(portraits(rng, 1, 1, first=50)[0][0]).save("test/stranger.png")
    Path("test/broken.png").write_text("no image")
    np.save("test/holed.npy", np.full((50, 50), np.nan))
    output, messages = run("classify m.corrfilt test --unknown-rate 0.05", status=1)
    labels = {row["image"]: row["label"] for row in table(output)}
    assert (len(labels), labels["test/stranger.png"]) == (10, "unknown")
    assert "broken.png" in messages
    assert "holed.npy: it holds NaN" in messages


def test_classes_may_be_folders_given_singly_or_boxes(run):
    run("train train/=sum train/Bé train/c --model classifier -o singly")
    assert Path("singly").read_bytes() == Path("m.corrfilt").read_bytes()
    rows = [f"{file},0,0,50,50,{file.parent.name}" for file in Path("train").glob("*/*")]
    Path("boxes.csv").write_text("\n".join(["image,x,y,width,height,label", *rows]))
    run("train --boxes boxes.csv --model classifier -o boxed.corrfilt")
    assert "1.0000" in run("evaluate boxed.corrfilt test")[0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train train/c --model classifier -o m", "needs two classes"),
        ("train train --model classifier --background test -o m", "--background is for detectors"),
        ("train train --features contrast -o m", "features is 'contrast'"),
        ("detect m.corrfilt test", "not 'detector'"),
        ("classify m.corrfilt test -o m.corrfilt", "is an input"),
        ("classify m.corrfilt test --threshold 0 --unknown-label c", "is a class"),
        ("classify m.corrfilt test --unknown-rate 5", "unknown_rate is 5"),
    ],
)
def test_mistakes_get_one_line(run, line, message):
    assert message in run(line, status=1)[1]


def test_a_bad_example_is_named_by_its_file(run):
    Image.new("L", (50, 50)).save("train/c/flat.png")
    assert "train/c/flat.png is flat" in run("train train --model classifier -o m", status=1)[1]
    Path("train/c/flat.png").rename("train/loose.png")
    assert "loose.png lies beside" in run("train train --model classifier -o m", status=1)[1]


def test_classifying_does_not_load_scikit_learn(run):
    printed = run_python("""
        import contextlib, sys
        from corrfilt.cli import main
        with contextlib.suppress(SystemExit):
            main(["classify", "m.corrfilt", "test", "-o", "answers.csv"])
        print({"scipy", "sklearn"} & set(sys.modules))
    """)
    assert (printed, len(table(Path("answers.csv").read_text()))) == ("set()", 9)


def test_labels_match_however_their_accents_are_encoded(run):
    Path("answers.csv").write_text("image,label\n1.png,Be\u0301\n2.png,B\xe9\n", encoding="utf-8")
    Path("truth.csv").write_text("image,label\n1.png,b\xe9\n2.png,Be\u0301\n", encoding="utf-8")
    assert run("evaluate answers.csv truth.csv")[0].split()[:2] == ["accuracy", "1.0000"]


def test_eigenfaces_are_trained_and_answer_as_in_python(run):
    messages = run("train train --model eigenfaces --components 4 --no-normalize -o e.corrfilt")[1]
    assert "4 eigenfaces" in messages
    rows = table(run("classify e.corrfilt test")[0])
    model = cf.load("e.corrfilt")
    found = model.classify([cf.read_image(row["image"]) for row in rows])
    assert not model.normalize
    assert list(rows[0]) == ["image", "label", "score", "distance", "face_space_distance"]
    assert [float(row["distance"]) for row in rows] == pytest.approx(found.distances)
    assert run("evaluate e.corrfilt test")[0].split()[:2] == ["accuracy", "1.0000"]
    assert "components         4" in run("info e.corrfilt")[0]

    Image.new("L", (9, 9)).save("test/c/small.png")
    assert "small.png: it is 9 x 9" in run("evaluate e.corrfilt test", status=1)[1]
    assert "small.png is 9 x 9" in run("train test --model eigenfaces -o e.corrfilt", status=1)[1]
    line = "train train --model eigenfaces -o e.corrfilt --components"
    assert "8 eigenfaces" in run(f"{line} all")[1]
    assert "a share below 1" in run(f"{line} 1.0", status=1)[1]
    assert "--model eigenfaces" in run("train train --components 4 -o e.corrfilt", status=1)[1]
