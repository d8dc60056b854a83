import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from skimage import data

import corrfilt as cf
from corrfilt.cli._parser import COMMANDS, parse
from helpers import ROOT
from jobs import COINS, cut, with_margin
from processes import run_python


@pytest.fixture
def run(command):
    """Runs a command line in a folder of examples and scenes."""
    coins, boxes = data.coins(), with_margin(COINS, 3)
    images = {f"examples/coin/{i}.PNG": cut(coins, boxes[i]) for i in (4, 6, 17)}
    images |= {
        "scenes/10.png": coins,
        "scenes/2.png": data.grass(),
        "examples/none/1.png": data.gravel(),
    }
    for name, pixels in images.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(name)
    for stray in ("examples/coin/README.txt", "examples/coin/._4.PNG", "scenes/Thumbs.db"):
        Path(stray).write_text("no image")
    Path("truth.csv").write_text(
        "image,x,y,width,height,label\n"
        + "".join(f"10.png,{x},{y},{w},{h},coin\n" for x, y, w, h in boxes)
    )

    assert "coin: 3 examples" in command("train examples --background examples/none -o model")[1]
    return command


def test_train_detect_and_evaluate(run):
    table, messages = run("detect model scenes")
    assert table.splitlines()[0] == "image,x,y,width,height,label,angle,score"
    assert "Found 24 objects in 2 scenes" in messages
    assert run("detect model scenes -o found.csv")[0] == ""
    assert Path("found.csv").read_bytes() == table.encode()
    report = dict(
        line.rsplit(maxsplit=1) for line in run("evaluate found.csv truth.csv")[0].splitlines()
    )
    assert (report["AP"], report["F1"], report["hits"]) == ("1.000", "1.000", "24")
    found = cf.load("model").detect(data.coins())
    np.testing.assert_allclose(cf.read_boxes("found.csv").boxes, found.boxes, atol=0.0051)


def test_scenes_come_in_natural_order_with_the_options_applied(run):
    table = run("detect model scenes --threshold -inf --max-detections 2")[0]
    assert [row.split(",")[0] for row in table.splitlines()[1:]] == ["scenes/2.png"] * 2 + [
        "scenes/10.png"
    ] * 2


def test_detections_train_the_next_model(run):
    run("detect model scenes -o found.csv")
    assert "coin: 24 examples" in run("train --boxes found.csv -o next")[1]
    assert "coin: 24 examples" in run("train scenes --boxes truth.csv -o next")[1]
    assert "Found 24 objects" in run("detect next scenes/10.png")[1]


def test_pictures_show_boxes_and_scores(run):
    shutil.copytree("scenes", "more")
    run("detect model scenes more --draw drawn --score-maps maps")
    drawn, scores = cf.read_image("drawn/more/10.png"), cf.read_image("maps/scenes/10.png")
    x, y, _, height = cf.load("model").detect(data.coins()).boxes[0].round().astype(int)
    assert np.ptp(drawn[y + height - 3, x]) > 100
    assert np.ptp(cf.read_image("drawn/scenes/2.png"), axis=2).max() == 0
    assert scores.shape == data.coins().shape
    assert scores.max() > 255 * cf.load("model").threshold_


def test_finding_nothing_says_why(run):
    table, messages = run("detect model scenes --threshold 0.99")
    assert len(table.splitlines()) == 1
    assert "threshold 0.990" in messages
    assert "best rejected score is 0." in messages


def test_an_unreadable_scene_is_named_and_the_rest_are_done(run):
    Path("scenes/1.png").write_text("no image")
    table, messages = run("detect model scenes", 1)
    assert "scenes/1.png" in messages
    assert len(table.splitlines()) == 25


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train -o new", "give some examples"),
        ("train absent -o new", "absent: No such file"),
        ("train empty -o new", "no images in empty"),
        ("train examples flat.png -o new", "flat.png is flat"),
        ("train examples -o absent/new", "no folder absent"),
        ("train -o examples/coin/4.PNG examples/coin/6.PNG", "named like an image"),
        ("train --boxes truth.csv scenes -o truth.csv", "is an input"),
        (
            "train examples --background scenes/2.png scenes/10.png -o new",
            "lies among the examples",
        ),
        ("train examples --boxes truth.csv -o new", "'10.png', which is not among"),
        ("detect truth.csv scenes", "not a corrfilt model"),
        ("detect model scenes -o model", "is an input"),
        ("detect model scenes --draw scenes", "is an input"),
        ("detect model scenes -o scenes", "is a folder"),
        ("detect model scenes --false-alarms -1", "false_alarms is -1"),
        ("evaluate truth.csv truth.csv", "no score column"),
        ("info absent", "absent: No such file"),
    ],
)
def test_a_mistake_gets_one_line_and_loses_nothing(run, line, message):
    Path("empty").mkdir()
    Image.new("L", (30, 30)).save("flat.png")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    output, messages = run(line, 1)
    assert message in messages
    assert (output, len(messages.splitlines())) == ("", 1)
    assert before == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("detect model", "required: SCENES"),
        ("detcet model scenes", "no command detcet; perhaps detect"),
        ("detect model scenes --thresh=0.5", "no option --thresh; perhaps --threshold"),
        ("detect model scenes --threshold high", "--threshold: invalid float value: 'high'"),
        ("detect model scenes --angle-range 20", "--angle-range: expected 2"),
        ("train examples", "required: -o/--output"),
        ("train examples --model tree -o new", "invalid choice: 'tree'"),
        ("info model other", "too many arguments: other"),
        ("--verbose", "no option --verbose"),
    ],
)
def test_wrong_usage_gets_one_line(command, line, message):
    output, messages = command(line, 2)
    assert message in messages
    assert (output, messages.count("\n")) == ("", 1)


def test_help_and_version(command):
    assert command("") == command("-h") == command("--help")
    assert command("--version")[0] == f"corrfilt {cf.__version__}\n"
    for name in COMMANDS:
        assert f"\n  {name} " in command("")[0]
        assert command(f"{name} --help")[0].startswith(f"usage: corrfilt {name}")


def test_options_go_anywhere_and_take_any_number():
    line = "detect --threshold -inf m a.png --angle-range -1e1 -.5 b.png -oout -- -c.png --draw"
    options = parse(line.split())[1]
    assert (options.threshold, options.angle_range) == (-np.inf, [-10, -0.5])
    assert list(map(str, options.scenes)) == ["a.png", "b.png", "-c.png", "--draw"]
    assert parse(["train", "-o", "m"])[1].normalize
    assert not parse(["train", "-o", "m", "--no-normalize"])[1].normalize


def test_a_reader_that_has_gone_gets_no_message(run):
    gone, pipe = os.pipe()
    os.close(gone)
    words = [sys.executable, "-m", "corrfilt", "detect", "model", "scenes"]
    result = subprocess.run(words, stdout=pipe, stderr=subprocess.PIPE, check=False)
    os.close(pipe)
    assert (result.returncode, result.stderr) == (1, b"")


def test_background_that_holds_the_object_is_named(run):
    assert (
        "scenes/10.png seems to hold object"
        in run("train examples/coin --background scenes -o new")[1]
    )


@pytest.mark.parametrize(
    "model", sorted((ROOT / "tests/format-1").glob("*.corrfilt")), ids=lambda p: p.stem
)
def test_info_describes_every_kind_of_model(command, model):
    shutil.copy(model, "model")
    assert command("info model")[0].startswith("model ")


def test_a_small_job_loads_only_what_it_needs(run):
    code = """
        import contextlib, io, sys, corrfilt.cli
        with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()):
            corrfilt.cli.main({!r}.split())
        print(sorted({{"numpy", "PIL", "tifffile", "scipy", "json"}} & set(sys.modules)))
    """
    assert run_python(code.format("detect --help")) == "[]"
    assert run_python(code.format("detect model scenes -o found.csv")) == "['PIL', 'numpy']"
    assert len(cf.read_boxes("found.csv")) == 24


def test_names_stay_text_on_the_terminal(run):
    run("train examples/coin --label [red]\x1b[2J -o model")
    report = run("info model")[0]
    assert r"[red]\x1b[2J" in report
    assert "gradients" in report


def test_validate_and_demo(run):
    report = run("validate")[0].splitlines()
    assert len(report) > 15
    assert all(row.endswith(" ok") for row in report[1:])
    assert "found 24" in run("demo")[1]
    assert cf.read_image("corrfilt-demo.png").shape == (606, 768, 3)


def test_long_work_shows_a_bar_on_a_terminal():
    code = """
import time
from corrfilt.cli._terminal import with_progress
print(sum(time.sleep(0.2) or item for item in with_progress(range(6), "Scanning")))
"""
    ours, theirs = pty.openpty()
    output = subprocess.check_output(
        [sys.executable, "-c", code], stderr=theirs, env=os.environ | {"TERM": "xterm"}
    )
    shown = os.read(ours, 65536)
    os.close(ours), os.close(theirs)
    assert output == b"15\n"
    assert b"Scanning" in shown
