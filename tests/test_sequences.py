"""Videos, stacks, folders and patterns, in Python and on the command line."""

import os
import signal
import subprocess
import sys
from itertools import count, islice
from pathlib import Path

import av
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import corrfilt as cf
from movies import moving_part, part_detector, place_in, write_video
from processes import extra_megabytes, run_python

FRAMES = moving_part(12)
PLACES = [place_in(i) for i in range(len(FRAMES))]
OLD = "an older table"


def write_pages(path, frames, **options):
    with tifffile.TiffWriter(path) as tiff:
        for frame in frames:
            tiff.write(frame, **options)


def write_animation(path, frames):
    first, *others = map(Image.fromarray, frames)
    first.save(path, save_all=True, append_images=others, lossless=True)


def write_stills(folder, frames):
    Path(folder).mkdir()
    for i, frame in enumerate(frames):
        Image.fromarray(frame).save(f"{folder}/{i}.png")


def cut_short(path, share):
    os.truncate(path, int(share * Path(path).stat().st_size))


def grey(frame):
    return np.atleast_3d(frame.pixels)[..., 0]


@pytest.fixture
def run(command):
    part_detector().save("model")
    write_video("belt.mkv", FRAMES)
    write_stills("stills", FRAMES[:3])
    return command


WRITERS = {
    "lossless.mkv": write_video,
    "12:30 ü.avi": write_video,
    "shaped.tif": tifffile.imwrite,
    "packed.tif": lambda p, f: tifffile.imwrite(p, f, compression="zlib", tile=(32, 48)),
    "swapped.tif": lambda p, f: tifffile.imwrite(p, f.astype(">u2"), byteorder=">"),
    "appended.tif": write_pages,
    "plain.tif": lambda p, f: write_pages(p, f, metadata=None, compression="lzw"),
    "one-header.tif": lambda p, f: tifffile.imwrite(
        p, f, imagej=True, truncate=True, metadata={"axes": "TYX"}
    ),
    "depths.ome.tif": lambda p, f: tifffile.imwrite(
        p, f.reshape(2, 6, *f.shape[1:]), metadata={"axes": "TZYX"}
    ),
    "four-axes.npy": lambda p, f: np.save(p, f[..., None]),
    "animation.gif": write_animation,
    "animation.webp": write_animation,
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_kind_of_file_gives_its_frames_in_order(tmp_path, name):
    WRITERS[name](tmp_path / name, FRAMES)
    results = list(part_detector().detect_sequence(tmp_path / name))
    assert [frame.index for frame, _ in results] == list(range(len(FRAMES)))
    assert_array_equal([grey(frame) for frame, _ in results], FRAMES)
    assert_allclose([found.boxes[0, :2] for _, found in results], PLACES, atol=0.1)
    assert_array_equal(np.atleast_3d(cf.open_image(tmp_path / name, 7)[:])[..., 0], FRAMES[7])
    with pytest.raises(ValueError, match="frame is 12 but must be from 0 to 11"):
        cf.open_image(tmp_path / name, 12)


def test_channels_are_bands_and_previews_are_no_frames(tmp_path):
    stack = FRAMES.reshape(6, 2, *FRAMES.shape[1:])
    tifffile.imwrite(tmp_path / "a.tif", stack, imagej=True, metadata={"axes": "TCYX"})
    assert_array_equal(
        [frame.pixels for frame in cf.read_frames(tmp_path / "a.tif")], np.moveaxis(stack, 1, -1)
    )
    pages = [FRAMES[0], FRAMES[1, :70], FRAMES[2]]
    with tifffile.TiffWriter(tmp_path / "b.tif") as tiff:
        for page in pages:
            tiff.write(page, metadata=None)
            tiff.write(page[::5, ::5], metadata=None, subfiletype=1)
    for frame, page in zip(cf.read_frames(tmp_path / "b.tif"), pages, strict=True):
        assert_array_equal(frame.pixels, page)


def test_video_keeps_its_depth_and_colours_and_is_upright(tmp_path):
    deep = FRAMES.astype("u2") + 30000
    write_video(tmp_path / "deep.mkv", deep, pixels="gray16le")
    assert_array_equal([frame.pixels for frame in cf.read_frames(tmp_path / "deep.mkv")], deep)

    colour = np.stack([FRAMES, FRAMES // 2, FRAMES // 4], axis=-1)
    write_video(tmp_path / "phone.mp4", colour, "libx264", "yuv420p", rotation=90)
    frames = list(cf.read_frames(tmp_path / "phone.mp4"))
    assert_allclose([frame.time for frame in frames], np.arange(len(FRAMES)) / 25, atol=1e-6)
    assert abs(frames[5].pixels - np.rot90(colour[5]).astype(int)).mean() < 5


def test_folders_patterns_arrays_and_a_camera_agree(tmp_path, threads):
    def camera():
        buffer = np.empty_like(FRAMES[0])
        for frame in FRAMES:
            buffer[:] = frame
            yield buffer

    write_stills(tmp_path / "a [1]", FRAMES)
    expected = [part_detector().detect(frame).scores for frame in FRAMES]
    for number in (1, 3):
        threads(number)
        for source in (tmp_path / "a [1]", f"{tmp_path}/**/*.png", FRAMES, list(FRAMES), camera()):
            results = part_detector().detect_sequence(source)
            assert_array_equal([found.scores for _, found in results], expected)


def test_an_endless_source_is_read_only_a_little_ahead(threads):
    threads(2)
    taken = count()
    results = part_detector().detect_sequence(FRAMES[i % 12] for i in taken)
    assert len(list(islice(results, 20))) == 20
    results.close()
    assert next(taken) <= 24


def test_frames_before_a_source_fails_are_delivered():
    def camera():
        yield from FRAMES
        raise RuntimeError("unplugged")

    results = part_detector().detect_sequence(camera())
    assert len(list(islice(results, len(FRAMES)))) == len(FRAMES)
    with pytest.raises(RuntimeError, match="unplugged"):
        next(results)


def test_unreadable_files_are_raised_after_the_rest_or_handed_over(tmp_path):
    write_stills(tmp_path / "a", FRAMES[:4])
    (tmp_path / "a/1.png").write_text("no image")
    source = [tmp_path / "absent.png", tmp_path / "a"]
    results = part_detector().detect_sequence(source)
    assert [Path(frame.image).stem for frame, _ in islice(results, 3)] == ["0", "2", "3"]
    with pytest.raises(ValueError, match=r"2 errors: .*absent\.png.*1\.png"):
        next(results)
    errors = []
    assert len(list(part_detector().detect_sequence(source, on_error=errors.append))) == 3
    assert len(errors) == 2


def test_errors_that_wait_for_the_end_keep_no_pixels(tmp_path):
    for index in range(60):
        Image.new("L", (2000, 2000)).save(tmp_path / f"{index}.png", compress_level=1)
    part_detector().save(tmp_path / "model")
    work = f"""
        scans = cf.load('{tmp_path}/model').detect_sequence('{tmp_path}', mask=np.ones((9, 9)))
        pytest.raises(ValueError, list, scans).match("60 errors")
    """
    assert extra_megabytes("import pytest, imagecodecs, PIL.Image", work) < 120


def test_a_file_without_frames_is_named_and_adds_no_column(run):
    Path("broken.gif").write_text("no image")
    np.save("none.npy", np.zeros((0, 9, 9, 3)))
    np.save("scene.npy", FRAMES[0])
    output, messages = run("detect model broken.gif none.npy scene.npy", 1)
    assert output.splitlines()[0].endswith("score")
    assert messages.count("cannot read") == 2
    assert "none.npy as an image: it has no frames" in messages


def test_mistakes_are_refused_before_any_frame_is_taken():
    with pytest.raises(ValueError, match="is one image"):
        part_detector().detect_sequence(FRAMES[0])
    with pytest.raises(ValueError, match="false_alarms"):
        part_detector().detect_sequence(FRAMES, false_alarms=-1)


def test_the_writer_keeps_an_older_table_until_it_has_a_row(tmp_path):
    path = tmp_path / "found.csv"
    path.write_text(OLD)
    nothing, found = (part_detector().detect(scene) for scene in (np.eye(99), FRAMES[0]))

    def interrupted(*results):
        with cf.TableWriter(path) as table:
            for frame, result in enumerate(results):
                table.write(result, "=belt", frame)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted(nothing)
    assert path.read_text() == OLD
    with pytest.raises(KeyboardInterrupt):
        interrupted(nothing, found, found)
    table = cf.read_boxes(path)
    assert (table.images.tolist(), table.frames.tolist()) == (["=belt"] * 2, [1, 2])
    cf.TableWriter(path).close()
    assert len(cf.read_boxes(path)) == 0


def test_a_full_disk_leaves_whole_rows(run):
    code = """
        import resource, signal, corrfilt.cli
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))
        try:
            corrfilt.cli.main("detect model belt.mkv -o found.csv".split())
        except SystemExit as stop:
            print(stop.code)
    """
    assert run_python(code, PYTHONDONTWRITEBYTECODE="1") == "1"
    assert Path("found.csv").read_bytes().endswith(b"\r\n")
    assert 2 < len(cf.read_boxes("found.csv")) < len(FRAMES)


def test_a_video_is_detected_drawn_and_evaluated_frame_by_frame(run):
    messages = run("detect model belt.mkv stills/1.png -o found.csv --draw drawn")[1]
    assert "13 objects in 13 frames" in messages
    table = cf.read_boxes("found.csv")
    assert table.frames.tolist() == [*range(12), 0]
    assert_allclose(table.boxes[:, :2], [*PLACES, PLACES[1]], atol=0.1)
    assert len(list(Path("drawn/belt-frames").glob("0000??.png"))) == 12
    assert Path("drawn/stills/1.png").exists()

    def truth(frames, header="frame"):
        rows = [f"belt.mkv,{x},{y},36,28,{i}" for i, (x, y) in zip(frames, PLACES, strict=True)]
        Path("truth.csv").write_text("\n".join([f"image,x,y,width,height,{header}", *rows]))
        return cf.read_boxes("truth.csv")

    assert cf.evaluate(table, truth(range(12))).hits == 12
    assert cf.evaluate(table, truth(np.roll(range(12), 6))).hits == 0
    for source in ("belt.mkv", FRAMES):
        assert cf.evaluate(part_detector().detect_sequence(source), truth(range(12))).f1 == 1
    truth(range(12), "note")
    assert "the truth must have a frame column" in run("evaluate found.csv truth.csv", 1)[1]


def test_angles_and_scales_are_searched_as_in_python(run):
    np.save("turned.npy", np.rot90(FRAMES[0]))
    ranges = "--angle-range -100 100 --angle-step 10 --scale-range 0.9 1.2 --scale-step 1.1"
    run(f"detect model turned.npy {ranges} -o found.csv")
    found = part_detector().detect(
        np.rot90(FRAMES[0]),
        angle_range=(-100, 100),
        angle_step=10,
        scale_range=(0.9, 1.2),
        scale_step=1.1,
    )
    table = cf.read_boxes("found.csv")
    assert_allclose(table.scores, found.scores, atol=1e-6)
    assert table.angles[0] == pytest.approx(90, abs=1)


def test_a_pattern_needs_no_shell_and_stills_have_no_frame_column(run):
    table = run("detect model s*/[02].png")[0].splitlines()
    assert [row.split(",")[0] for row in table] == ["image", "stills/0.png", "stills/2.png"]
    assert table[0].endswith(",score")


def test_links_neither_repeat_a_folder_nor_lose_rows(run):
    Path("stills/again").symlink_to(".")
    assert "3 objects in 3 scenes" in run("detect model stills")[1]
    with Path("found.csv").open("w") as file:
        run(f"detect model belt.mkv -o /proc/self/fd/{file.fileno()}")
    assert len(cf.read_boxes("found.csv")) == len(FRAMES)


def test_each_bad_file_is_named_and_the_rest_are_done(run):
    Path("text.mp4").write_text("no video")
    Path("empty").mkdir()
    write_video("cut.mp4", FRAMES, "mjpeg", "yuvj420p", movflags="faststart")
    write_video("cut.mkv", FRAMES)
    write_video("cut.avi", FRAMES)
    write_pages("cut.tif", FRAMES, metadata=None)
    cuts = ["cut.mp4", "cut.mkv", "cut.avi", "cut.tif"]
    for name in cuts:
        cut_short(name, 0.55)
    bad = ["text.mp4", "absent.png", "empty", "none*.png", *cuts]
    messages = run(f"detect model {' '.join(bad)} stills -o found.csv", 1)[1]
    errors = [line for line in messages.splitlines() if line.startswith("Error")]
    assert [name for name in bad if not any(name in line for line in errors)] == []
    images = cf.read_boxes("found.csv").images.tolist()
    assert [images.count(name) > 1 for name in cuts] == [True] * len(cuts)
    assert images[-1] == "stills/2.png"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.mp4", "No such file"),
        ("model", "cannot read model"),
        ("belt.mkv --angle-range 10 -10", "angle_range"),
        ("belt.mkv --angle-range 0 1e9", "angle_range"),
        ("belt.mkv --angle-range 0 90 --angle-step 0", "angle_step"),
        ("belt.mkv --scale-range 0 2", "scale_range"),
        ("belt.mkv --scale-range 1 2 --scale-step 1", "scale_step"),
        ("belt.mkv --mask absent.png", "absent.png"),
        ("belt.mkv --mask black.png", "hides everything"),
        ("belt.mkv --mask small.png", "mask"),
        ("belt.mkv --scheduler=", "address is empty"),
    ],
)
def test_a_run_that_fails_at_once_keeps_the_older_table(run, arguments, message):
    Image.new("L", (160, 96)).save("black.png")
    Image.new("L", (16, 9), 255).save("small.png")
    Path("found.csv").write_text(OLD)
    messages = run(f"detect model {arguments} -o found.csv", 1)[1]
    assert message in messages
    assert len(messages.splitlines()) == 1
    assert Path("found.csv").read_text() == OLD


@pytest.mark.parametrize(
    "options",
    [{}, {"metadata": None}, {"compression": "zlib"}, {"ome": True}, {"imagej": True}],
    ids=str,
)
def test_a_stack_that_is_cut_short_never_passes_for_a_whole_one(run, options):
    tifffile.imwrite("cut.tif", FRAMES, **{"metadata": {"axes": "TYX"}} | options)
    cut_short("cut.tif", 0.55)
    assert "cannot read cut.tif" in run("detect model cut.tif", 1)[1]


def test_a_video_that_is_cut_short_gives_every_whole_frame(tmp_path, threads):
    path = tmp_path / "cut.mp4"
    write_video(path, moving_part(40), "libx264", "yuv420p", movflags="faststart")
    cut_short(path, 0.55)
    with av.open(str(path)) as video:
        whole = sum(packet.size > 0 and not packet.is_corrupt for packet in video.demux())
    for number in (1, 4):
        threads(number)
        errors = []
        assert len(list(part_detector().detect_sequence(path, on_error=errors.append))) == whole
        assert ["cut short" in str(error) for error in errors] == [True]


def test_a_video_is_never_taken_for_the_output(run):
    assert "named like an image or video" in run("detect model -o belt.mkv stills", 1)[1]


@pytest.mark.parametrize("kind", ["1", "RGB", "RGBA", "jpg"])
def test_a_mask_is_any_picture_that_is_black_or_clear_where_not_to_search(run, kind):
    left = np.tile(np.arange(160) < 59, (96, 1))
    picture = Image.fromarray(left).convert("RGB" if kind == "jpg" else kind)
    if kind == "RGBA":
        picture = Image.new(kind, picture.size, "red")
        picture.putalpha(Image.fromarray(left))
    name = "mask.jpg" if kind == "jpg" else "mask.png"
    picture.save(name)
    run(f"detect model belt.mkv --mask {name} -o found.csv")
    assert cf.read_boxes("found.csv").frames.tolist() == list(range(5))


@pytest.mark.parametrize(
    ("module", "arguments", "extra"),
    [("av", "belt.mkv", "video"), ("distributed", "stills --scheduler=", "dask")],
)
def test_a_missing_extra_is_named(run, monkeypatch, module, arguments, extra):
    monkeypatch.setitem(sys.modules, module, None)
    assert f"corrfilt[{extra}]" in run(f"detect model {arguments}", 1)[1]


def test_one_small_image_loads_nothing_that_sequences_need(run):
    code = """
        import contextlib, sys, corrfilt.cli
        with contextlib.suppress(SystemExit):
            corrfilt.cli.main("detect model stills/0.png -o found.csv".split())
        print({"av", "dask", "tifffile", "concurrent.futures.thread", "rich"} & set(sys.modules))
    """
    assert run_python(code) == "set()"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_keeps_what_it_found(run, stop):
    os.mkfifo("endless.mkv")  # Nothing comes, so the run cannot end by itself.
    line = "-m corrfilt detect model belt.mkv endless.mkv -o found.csv"
    with subprocess.Popen(
        [sys.executable, *line.split()],
        stderr=subprocess.PIPE,
        env=os.environ | {"OMP_NUM_THREADS": "2"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        with Path("endless.mkv").open("wb"):
            process.send_signal(stop)
        assert process.wait(60) != 0
        assert b"Traceback" not in process.stderr.read()
    frames = cf.read_boxes("found.csv").frames.tolist()
    assert frames == list(range(max(len(frames), len(FRAMES) - 3)))  # Three may be under way.
