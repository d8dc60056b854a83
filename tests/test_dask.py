"""Dask arrays, and a cluster of worker processes on loopback."""

import cProfile
import os
import socket
from itertools import product
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pytest
import tifffile
from distributed import Client, LocalCluster, WorkerPlugin
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage

import corrfilt as cf
from corrfilt import _cluster, _dask_arrays, _lazy_arrays, _windows
from movies import assert_same_objects, moving_part, part_detector, with_parts, write_video

PLACES = list(product(range(-5, 1280, 67), range(-4, 1080, 59)))
SCENE = with_parts((1100, 1300), PLACES)
MASK = np.tri(*SCENE.shape, -200, dtype=bool)
RANGES = {"angle_range": (-30, 30), "scale_range": (0.9, 1.2)}
PATIENCE = 200  # Seconds, for a machine under load.


@pytest.fixture(autouse=True)
def small_tasks(monkeypatch):
    monkeypatch.setattr(_dask_arrays, "_LEAST_PIXELS", 256 * 256)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit=None,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=tmp_path_factory.mktemp("dask"),
    ) as running:
        yield running


@pytest.fixture
def client(cluster, monkeypatch):
    monkeypatch.setattr(_cluster, "_CONNECT_SECONDS", PATIENCE)
    with Client(cluster, timeout=PATIENCE) as connected:
        connected.wait_for_workers(2, timeout=PATIENCE)
        yield connected
        # A worker that is still starting again cannot be closed cleanly.
        connected.wait_for_workers(2, timeout=PATIENCE)


def stop_a_worker(client, marker, task, after):
    """Ends the first worker to have finished so many such tasks, with what it holds."""

    class Stopper(WorkerPlugin):
        finished = 0

        def transition(self, key, start, finish, **_):
            self.finished += task in str(key) and (start, finish) == ("executing", "memory")
            if self.finished == after:
                try:
                    marker.touch(exist_ok=False)
                except FileExistsError:
                    return
                os._exit(1)

    client.register_plugin(Stopper(), name="stopper")


@pytest.mark.parametrize("chunks", [300, (257, 1300), ((1, 700, 0, 399), (1000, 300)), 90, -1])
def test_any_chunks_give_what_the_whole_gives(chunks):
    found = part_detector().detect(da.from_array(SCENE, chunks))
    assert len(found) == len(PLACES)
    assert_same_objects(found, part_detector().detect(SCENE))


def test_the_active_scheduler_makes_each_chunk_once():
    made, graphs = [], []

    def scheduler(graph, keys, **options):
        graphs.append(graph)
        return dask.get(graph, keys, **options)

    scene = da.from_array(SCENE, 300).map_blocks(lambda b: made.append(1) or b, meta=SCENE[:0, :0])
    with dask.config.set(scheduler=scheduler):
        assert len(part_detector().detect(scene)) == len(PLACES)
    assert (len(graphs), len(made)) == (1, scene.npartitions)


def test_bands_masks_and_files_as_dask_arrays(tmp_path):
    colour = np.dstack([SCENE] * 3)
    tifffile.imwrite(tmp_path / "a.tif", colour, tile=(256, 256))
    scene = da.from_array(cf.open_image(tmp_path / "a.tif"), (512, 512, 1))
    expected = part_detector().detect(colour, mask=MASK)
    for mask in (MASK, da.from_array(MASK, 400)):
        assert_same_objects(part_detector().detect(scene, mask=mask), expected)
    holed = np.ma.masked_array(SCENE, MASK)
    assert_same_objects(
        part_detector().detect(da.from_array(holed, 300)), part_detector().detect(holed)
    )
    with pytest.raises(ValueError, match="unknown sizes"):
        part_detector().detect(scene[scene[:, 0, 0] > 0])


def test_arrays_of_no_pixels_or_the_wrong_shape_are_treated_as_in_memory():
    assert len(part_detector().detect(da.zeros((0, 50)))) == 0
    assert len(part_detector().detect(da.from_array(SCENE, 300), mask=SCENE < 0)) == 0
    for shape in ((), (500,)):
        with pytest.raises(ValueError, match="scene has shape"):
            part_detector().detect(da.zeros(shape))
    with pytest.raises(ValueError, match="one colour image"):
        part_detector().detect_sequence(da.zeros((90, 90, 3)))


def test_the_work_of_making_the_graph_grows_as_the_chunks_do():
    def calls(side):
        scene, profile = da.zeros((side, side), chunks=256), cProfile.Profile()
        with dask.config.set(scheduler=lambda *_, **__: 1 / 0), pytest.raises(ZeroDivisionError):
            profile.runcall(part_detector().detect, scene)
        return sum(entry.callcount for entry in profile.getstats())

    assert calls(8192) < 4.5 * calls(4096)


@pytest.mark.parametrize("options", [{}, {"mask": MASK, **RANGES}], ids=["plain", "turned"])
def test_an_array_on_a_cluster_survives_the_loss_of_a_worker(client, tmp_path, options):
    scene = ndimage.rotate(SCENE, 17, reshape=False, order=1, mode="mirror") if options else SCENE
    stop_a_worker(client, tmp_path / "stopped", "scan-", 2)
    found = part_detector().detect(da.from_array(scene, 260), **options)
    assert (tmp_path / "stopped").exists()
    assert_same_objects(found, part_detector().detect(scene, **options))


@pytest.mark.parametrize(
    ("task", "options"),
    [("_scan_window", "--mask mask.png --angle-range -9 9 --scale-range 0.9 1.1"), ("_scan-", "")],
)
def test_the_command_on_a_cluster_that_loses_a_worker_writes_the_same_table(
    client, command, monkeypatch, task, options
):
    monkeypatch.setattr(_lazy_arrays, "LARGEST_WHOLE_BYTES", 1_000_000)
    monkeypatch.setattr(_windows, "WINDOW_BYTES", 70_000)
    part_detector().save("model")
    Path("scenes").mkdir()
    Image.fromarray(MASK).save("mask.png")
    Image.fromarray(SCENE).save("scenes/1.png")
    Path("scenes/2.png").write_text("no image")
    tifffile.imwrite("scenes/3.tif", SCENE, tile=(128, 128), compression="zlib")
    np.save("scenes/4.npy", SCENE)
    if not options:
        write_video("scenes/5.mkv", moving_part(9))
        tifffile.imwrite("scenes/6.tif", moving_part(9))

    command(f"detect model scenes {options} -o here.csv", 1)
    stop_a_worker(client, Path("stopped").absolute(), task, 4)
    address = client.scheduler.address
    messages = command(f"detect model scenes {options} -o there.csv --scheduler {address}", 1)[1]
    assert Path("stopped").exists()
    assert "scenes/2.png" in messages
    here, there = cf.read_boxes("here.csv"), cf.read_boxes("there.csv")
    assert_array_equal(there.images, here.images)
    assert_array_equal(there.frames, here.frames)
    assert cf.evaluate(there, here, min_overlap=0.99).f1 == 1
    assert_allclose(there.scores, here.scores, atol=1e-4)


def test_a_scheduler_that_is_not_there_gets_one_line(command, monkeypatch):
    monkeypatch.setattr(_cluster, "_CONNECT_SECONDS", 0.2)
    part_detector().save("model")
    np.save("scene.npy", SCENE)
    with socket.socket() as silent:  # Ours, and it does not listen.
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        output, messages = command(f"detect model scene.npy --scheduler {address}", 1)
    assert f"cannot reach a Dask scheduler at {address}" in messages
    assert (output, len(messages.splitlines())) == ("", 1)
