"""Folders and tables as people have them give the same model as clean ones."""

import csv
import json
import shutil
import unicodedata
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose
from PIL import Image
from scipy import ndimage
from skimage import data

import corrfilt as cf
from helpers import paste, texture
from jobs import COINS, count_coins, cut, with_margin

BOXES = with_margin(COINS, 3)[[4, 6, 17]].tolist()
HEADER = "image,x,y,width,height,label"


def save(name, pixels):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(name)


def rows(name, end=""):
    return "".join(f"{name},{x},{y},{w},{h},coin{end}\n" for x, y, w, h in BOXES)


@pytest.fixture
def train(command):
    """Gives the model file that a table trains, or the error."""
    save("set/images/pièces 1.png", data.coins())

    def train(table, name="boxes.csv", more="", status=0):
        Path("set", name).write_text(table)
        messages = command(f"train {more} --boxes set/{name} -o model", status)[1]
        return messages if status else Path("model").read_bytes()

    return train


def test_any_spelling_of_a_path_finds_the_scene(train):
    clean = train(f"{HEADER}\n{rows('images/pièces 1.png')}")
    for name in (
        "images\\pièces 1.png",
        ".\\images\\pièces 1.png",
        "C:\\Users\\me\\set\\images\\pièces 1.png",
        "/home/me/set/images/pièces 1.png",
        "PIÈCES 1.PNG",
        unicodedata.normalize("NFD", "pièces 1.png"),
    ):
        assert train(f"{HEADER}\n{rows(name)}") == clean
        assert train(f"{HEADER}\n{rows(name)}", more="set") == clean
    missing = train(f"{HEADER}\n\n{rows('other/pièces 1.png')}", status=1)
    assert "line 3 names the image 'other/pièces 1.png', which is not found" in missing

    coco = {
        "images": [{"id": 1, "file_name": "pièces 1.png"}],
        "categories": [{"id": 1, "name": "coin"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": box} for box in BOXES],
    }
    assert train(json.dumps(coco), "boxes.json") == clean


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("pièces 1.png,900,5,40,40,coin", "has its centre at x = 920"),
        ("pièces 1.png,0.1,0.2,0.3,0.3,coin", "each side must be from 1"),
        (",5,5,40,40,coin", "the image is missing"),
    ],
)
def test_a_box_that_does_not_fit_its_scene_is_named_by_line(train, row, message):
    error = train(f"{HEADER}\n{rows('pièces 1.png')}{row}\n", status=1)
    assert "set/boxes.csv: line 5" in error
    assert message in error


def test_a_table_of_frames_trains(train):
    clean = train(f"{HEADER}\n{rows('pièces 1.png')}")
    tifffile.imwrite("set/stack.tif", np.array([0 * data.coins(), data.coins()]))
    assert train(f"{HEADER},frame\n{rows('stack.tif', ',1')}") == clean
    assert "needs a frame column" in train(f"{HEADER}\n{rows('stack.tif')}", status=1)
    beyond = train(f"{HEADER},frame\n{rows('stack.tif', ',2')}", status=1)
    assert "line 2: frame is 2 but must be from 0 to 1" in beyond


@pytest.mark.parametrize("angle", [90, -35])
def test_a_turned_box_is_learned_upright(train, rng, angle):
    patch = texture(rng, (40, 60), 2)
    scene = paste(texture(rng, (200, 200), 3), patch, 70, 80)
    save("set/turned.png", ndimage.rotate(scene, angle, reshape=False).clip(0, 255).astype("u1"))
    train(f"{HEADER},angle\nturned.png,70,80,60,40,part,{angle}\n", more="--features intensity")
    found = cf.load("model").detect(scene)
    assert_allclose(found.boxes, [(70, 80, 60, 40)], atol=0.1)
    assert found.scores[0] > 0.99


def test_a_folder_as_people_have_it(command):
    first, second, third = (cut(data.coins(), box) for box in BOXES)
    save("parts/pièce à trou/ONE copy.PNG", np.dstack([first] * 3))
    save("parts/pièce à trou/more/2.TIFF", (second / 255).astype("f4"))
    Path("parts/pièce à trou/10.Png").write_bytes(imagecodecs.png_encode(third.astype("u2") * 16))
    for stray in (".DS_Store", "Thumbs.db", "README", "desktop.ini", "._10.Png"):
        for folder in ("parts", "parts/pièce à trou"):
            Path(folder, stray).write_bytes(b"\0\5\x16\7")
    save("parts/.thumbnails/1.png", first)
    assert "pièce à trou: 3 examples" in command("train parts -o model")[1]
    assert count_coins(cf.load("model").detect(data.coins())) == (24, 0)

    for name in ("10", "2", "1"):
        save(f"frames/frame {name}.BMP", data.coins()[:90])
    Path("found.csv").write_text(command("detect model frames")[0])
    order = dict.fromkeys(cf.read_boxes("found.csv").images)
    assert list(order) == [f"frames/frame {name}.BMP" for name in ("1", "2", "10")]


def test_names_stay_text_in_tables_and_on_the_terminal(command):
    labels = ["=1+1", "[red]x\x1b[2J", "@b"]
    for label, box in zip(labels, BOXES, strict=True):
        save(f"parts/{label}/1.png", cut(data.coins(), box))
    save("+scene.png", data.coins())
    Path("[bold]\x1b[1m.png").write_text("no image")
    shown = [
        *command("train parts -o model"),
        *command("info model"),
        *command("detect model +scene.png [bold]\x1b[1m.png -o found.csv", 1),
        *command("train --boxes found.csv -o next"),
    ]
    shutil.copytree("parts", "more")
    shown += command("train parts more --model classifier -o kinds")
    shown += command("classify kinds parts -o classes.csv")
    shown += command("evaluate classes.csv parts")
    assert "\x1b" not in "".join(shown)
    assert "[red]x\\x1b[2J" in shown[1]
    assert {label.name for label in cf.load("next").labels_} == set(labels)
    for table in ("found.csv", "classes.csv"):
        with Path(table).open(newline="") as file:
            cells = [row[key] for row in csv.DictReader(file) for key in ("image", "label")]
        assert not any(cell[0] in "=+-@" for cell in cells)
