import csv
import json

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
        CLEAN.replace("bolt", '"bolt"').replace("a.png", '"a.png"'),
        CLEAN + "Total,-1.5,6,80,100,\n",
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
        ("image,xmin,ymin,xmax", "no header row with the columns ymax"),
        (CLEAN.replace("label", "x"), "more than one column is the x"),
        (CLEAN.replace("50", "wide"), "line 3: width is 'wide'"),
        (CLEAN.replace("50", "nan"), "line 3: width is 'nan'"),
        (CLEAN.replace("50", "5_0"), "line 3: width is '5_0'"),
        (CLEAN.replace("50", "+-5"), r"line 3: width is '\+-5'"),
        (CLEAN.replace("50", "0x32"), "line 3: width is '0x32'"),
        (CLEAN.replace("50", "\uff15"), "line 3: width is '\uff15'"),
        (CLEAN.replace("50", "1e999"), "line 3: width is '1e999'"),
        (CLEAN.replace("\nb c", "\n\nb c").replace("50", "0"), "line 4: the box is 0 wide"),
        (CLEAN.replace("50", ""), "line 3: width is ''"),
        (CLEAN.replace("50", "0"), "line 3: the box is 0 wide"),
        (CLEAN.replace("1.5", "1,5"), "line 2: 7 cells, but 6 columns"),
        (CLEAN.replace("1.5", '"1,500"'), "line 2: x is '1,500', which may be thousands"),
        (CLEAN.replace("1.5", '"\N{MINUS SIGN}1,500"'), "x is '-1,500', which may be thousands"),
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


def test_numbers_are_written_short_and_read_back(read, tmp_path, rng):
    boxes = np.vstack([[-0.001, 26.4, 100000, 1e9 + 0.126], rng.uniform(1, 5000, (99, 4))])
    labels = rng.choice(["nut", "écrou", "=x", "", "a, b"], 100)
    found = cf.Detections(boxes, np.linspace(1, 0, 100), labels, rng.normal(0, 90, 100), 0, None)
    found.to_csv(tmp_path / "found.csv", "a.png")
    text = (tmp_path / "found.csv").read_bytes().decode()
    assert text.split("\r\n")[1].startswith("a.png,0,26.4,100000,1000000000.13,")
    table = read(text)
    assert_array_equal(table.boxes, boxes.round(2))
    assert_array_equal(table.labels, labels)


def test_of_two_names_for_a_column_ours_counts(read):
    table = read("path,filename,class,label,x1,y1,x2,y2\n/far/z.png,a.png,3,nut,1,2,11,22\n")
    assert (table.images[0], table.labels[0], *table.boxes[0]) == ("a.png", "nut", 1, 2, 10, 20)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("width,height,x,y,w,h", "640,480,1,2,10,20"),
        ("width,height,bbox_x,bbox_y,bbox_width,bbox_height", "640,480,1,2,10,20"),
        ("width,height,x1,y1,x2,y2", "640,480,1,2,11,22"),
        ("x,y,width,height,x1,y1,x2,y2", "1,2,10,20,3,6,8,7"),
        ("Left,Top,Width,Height", "1,2,10,20"),
    ],
)
def test_the_box_is_told_from_the_size_of_the_image_and_from_landmarks(read, header, row):
    assert read(f"image,{header}\na.png,{row}\n").boxes.tolist() == [[1, 2, 10, 20]]


@pytest.mark.parametrize("number", ["1,248.5", "1.248,5", "1\xa0248,5", "1'248.5", "1 248.500"])
def test_thousands_are_read_where_they_cannot_be_decimals(read, number):
    assert read(f"image;x;y;width;height\na.png;{number};2;3;4").boxes[0, 0] == 1248.5


def test_each_number_is_the_nearest_double(read, rng):
    numbers = ["+3", "-.5", "7.", "007", "1E+2", "5e-324", "9007199254740993", "0." + "3" * 400]
    numbers += map(str, rng.normal(size=100) * 10.0 ** rng.integers(-300, 300, 100))
    table = read("image,x,y,width,height\n" + "".join(f"a.png,{x},2,3,4\n" for x in numbers))
    assert table.boxes[:, 0].tolist() == list(map(float, numbers))


def test_frames_and_angles(read):
    header = "image,x,y,width,height,angle,frame\n"
    table = read(header + "a.mp4,1,2,3,4,-30,7.0\n\nb.png,1,2,3,4,,\n")
    assert (table.frames.tolist(), table.angles.tolist()) == ([7, 0], [-30, 0])
    assert list(table.places) == ["line 2", "line 4"]
    assert read(CLEAN).frames is read(CLEAN).angles is None
    for frame, message in (("", "frame is missing"), ("-1", "whole"), ("2.5", "whole")):
        with pytest.raises(ValueError, match=f"line 3: .*{message}"):
            read(f"{header}a.mp4,1,2,3,4,0,7\na.mp4,1,2,3,4,0,{frame}\n")


def coco(**changes):
    return {
        "info": {},
        "categories": [{"id": 0, "name": "bolt"}, {"id": 5, "name": "e\u0301crou"}],
        "images": [{"id": 9, "file_name": "b c.png"}, {"id": 1, "file_name": "a.png"}],
        "annotations": [
            {"id": 3, "image_id": "1", "category_id": 5, "bbox": ["1.5", 2, 30, 40], "area": 9},
            {"id": 4, "image_id": 1, "category_id": 0, "bbox": [0, 0, 99, 99], "iscrowd": 1},
            {"id": 8, "image_id": 9, "category_id": 0, "bbox": [-3, 4, 50, 60]} | changes,
        ],
    }


def test_coco_reads_like_a_clean_table(read, tmp_path):
    path = tmp_path / "boxes.JSON"
    path.write_text(json.dumps(coco(attributes={"rotation": 0.0})), "utf-8-sig")
    table, clean = cf.read_boxes(path), read(CLEAN)
    for field in ("images", "boxes", "labels", "scores", "angles", "frames"):
        assert_array_equal(getattr(table, field), getattr(clean, field))
    path.write_text(json.dumps(coco(attributes={"rotation": 20}, score=0.5)))
    assert_array_equal(cf.read_boxes(path).angles, [0, -20])
    assert_array_equal(cf.read_boxes(path).scores, [np.nan, 0.5])


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (json.dumps(coco(bbox=[])), r"annotation 3 \(id 8\): its bbox is \[\]"),
        (json.dumps(coco(bbox=[1, 2, None, 4])), "bbox holds None"),
        (json.dumps(coco(bbox=[1, 2, 0, 4])), r"\(id 8\): the box is 0 wide"),
        (json.dumps(coco(image_id=2)), "image_id is 2, which is not among the images"),
        (json.dumps(coco(category_id=[])), "not among the categories"),
        (json.dumps(coco()).replace('"id": 9', '"id": 1'), "two of its images have the id 1"),
        (json.dumps(coco()).replace("file_name", "url"), "must have an id and a file_name"),
        (json.dumps(coco()["annotations"]), "no list of images"),
        (json.dumps(coco(), indent=1)[:200], r"line \d+: it is not valid JSON"),
        pytest.param("[" * 100_000, "nested too deeply", id="nested"),
    ],
)
def test_a_coco_file_that_cannot_be_right_is_explained(tmp_path, document, message):
    (tmp_path / "boxes.json").write_text(document)
    with pytest.raises(ValueError, match=f"boxes.json: .*{message}"):
        cf.read_boxes(tmp_path / "boxes.json")
