import csv

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import corrfilt as cf

CLEAN = "image,x,y,width,height,label\na.png,1.5,2,30,40,écrou\nb c.png,-3,4,50,60,bolt\n"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "boxes.csv").write_bytes(text.encode(encoding))
        return cf.read_boxes(tmp_path / "boxes.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace("1.5", "1,5"),
        CLEAN.replace("1.5", '"1,5"'),
        "Boxes, March\n\n" + CLEAN.replace("\n", "\n,,,,,\n\n"),
        CLEAN.replace("\nb c", "\nImage,X,Y,Width,Height,Label\nb c")
        + "empty.png,,,,,\nTotal,-1.5,6,80,100,\n",
        "Label,Note,H,W,Y (px),X (px),File name\n"
        "écrou,,40,30,2,1.5,a.png\nbolt,?,60,50,4,-3,b c.png",
        "filename,width,height,class,xmin,ymin,xmax,ymax\n"
        "a.png,640,480,écrou,1.5,2,31.5,42\nb c.png,640,480,bolt,-3,4,47,64\n",
    ],
)
def test_tables_as_people_save_them_read_like_a_clean_one(read, text):
    table = read(text)
    assert table.images.tolist() == ["a.png", "b c.png"]
    assert table.labels.tolist() == ["écrou", "bolt"]
    assert_array_equal(table.boxes, [[1.5, 2, 30, 40], [-3, 4, 50, 60]])
    assert table.scores is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header row with the columns image, x, y, width, height"),
        (CLEAN.replace("height", "size"), "no header row with the columns height"),
        (CLEAN.replace("label", "x"), "more than one column is the x"),
        (CLEAN.replace("50", "wide"), "line 3: width is 'wide'"),
        (CLEAN.replace("50", "nan"), "line 3: width is 'nan'"),
        (CLEAN.replace("50", ""), "line 3: width is ''"),
        (CLEAN.replace("50", "0"), "line 3: the box is 0 wide"),
        (CLEAN.replace("1.5", "1,5"), "line 2: 7 cells, but 6 columns"),
        (CLEAN.replace("1.5", '"1,500"'), "line 2: x is '1,500', which may be thousands"),
        (
            CLEAN.replace(",", ";").replace("1.5", "1.500"),
            "line 2: x is '1.500', which may be thousands",
        ),
        (CLEAN.replace("écrou", '"écrou'), "line 2"),
    ],
)
def test_a_row_that_cannot_be_right_is_named(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_named(read, encoding):
    with pytest.raises(ValueError, match="not UTF-8"):
        read(CLEAN, encoding)


def test_detections_read_back_and_text_stays_text(tmp_path):
    labels = np.array(["=1+1", "+a", "-b", "@c", "'=d", "it's", 'say "x", y', "two\nlines", "007"])
    boxes = np.arange(1, 37).reshape(9, 4) * 1.25 + 35000
    found = cf.Detections(boxes, np.linspace(1, 0, 9), labels, np.zeros(9), 0, None)
    found.to_csv(tmp_path / "found.csv", "=scene.png")
    table = cf.read_boxes(tmp_path / "found.csv")
    assert_array_equal(table.labels, labels)
    assert set(table.images) == {"=scene.png"}
    assert_array_equal(table.boxes, boxes)
    assert_allclose(table.scores, found.scores)
    with (tmp_path / "found.csv").open(newline="") as file:
        assert not any(
            row[key][0] in "=+-@" for row in csv.DictReader(file) for key in ("image", "label")
        )
