"""No command loses a file: not an input, and not an older output when the write fails."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import corrfilt as cf
from helpers import texture

# Each command, the name of its output, and an input.
COMMANDS = [
    ("train chips", "old.corrfilt", "chips/a/0.png"),
    ("train chips --model classifier", "old.corrfilt", "chips/a/0.png"),
    ("train chips --model eigenfaces", "old.corrfilt", "chips/a/0.png"),
    ("train chips --model pulse", "old.corrfilt", "chips/a/0.png"),
    ("train scene.png --boxes boxes.csv", "old.corrfilt", "boxes.csv"),
    ("train chips --background scene.png", "old.corrfilt", "scene.png"),
    ("update detector chips/a/0.png", "old.corrfilt", "chips/a/0.png"),
    ("detect detector scene.png", "old.csv", "detector"),
    ("detect detector scene.png --mask mask.png", "old.csv", "mask.png"),
    ("classify faces chips", "old.csv", "faces"),
    ("denoise scene.png", "old.png", "scene.png"),
]
every_command = pytest.mark.parametrize(("line", "output", "source"), COMMANDS)


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def before(command, rng):
    scene = texture(rng, (40, 60)).astype("u1")
    chips = [scene[y : y + 16, x : x + 16] for x in (2, 30) for y in (5, 6)]
    images = {f"chips/{'aabb'[i]}/{i}.png": chip for i, chip in enumerate(chips)}
    for name, pixels in (images | {"scene.png": scene, "mask.png": scene > 0}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(name)
    cf.Detector().fit(chips[:1]).save("detector")
    cf.Eigenfaces().fit(chips, list("aabb")).save("faces")
    Path("boxes.csv").write_text("image,x,y,width,height\nscene.png,2,5,16,16\n")
    for _, output, _ in COMMANDS:
        Path(output).write_text("the older result")
    return files()


@every_command
def test_an_input_under_another_name_is_not_replaced(command, before, line, output, source):
    for make_link in (Path.symlink_to, Path.hardlink_to):
        link = Path("link").with_suffix(Path(output).suffix)
        make_link(link, source)
        assert "is an input" in command(f"{line} -o {link}", status=1)[1]
        link.unlink()
    assert files() == before


@every_command
def test_a_missing_folder_is_named_before_any_image_is_read(command, before, line, output, source):
    for image in Path().rglob("*.png"):
        image.write_bytes(b"unreadable")
    assert "there is no folder absent" in command(f"{line} -o absent/{output}", status=1)[1]


def run_with_ten_bytes_of_room(line, handler):
    code = f"""if True:
        import resource, signal
        from corrfilt.cli import main
        signal.signal(signal.SIGXFSZ, signal.{handler})
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))
        main({line.split()!r})
    """
    return subprocess.run(
        [sys.executable, "-Bc", code], capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize(("line", "output", "source"), [COMMANDS[i] for i in (0, 7, 9, 10)])
def test_a_full_disk_or_a_kill_leaves_the_old_file_whole(before, line, output, source):
    result = run_with_ten_bytes_of_room(f"{line} -o {output}", "SIG_IGN")
    assert result.returncode == 1
    assert output in result.stderr.splitlines()[-1]
    assert files() == before
    result = run_with_ten_bytes_of_room(f"{line} -o {output}", "SIG_DFL")
    assert result.returncode == -signal.SIGXFSZ
    assert before.items() <= files().items()
