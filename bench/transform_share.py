"""How near a scan comes to the time of its Fourier transforms alone."""

import tempfile
from argparse import Namespace
from pathlib import Path

import corrfilt as cf
from entry_points import run
from inputs import Table, copies, faces, scene, with_objects
from timing import milliseconds


def transform_share(options: Namespace) -> Table:
    assert options.cpp, "this part needs --cpp"
    program = options.cpp.with_name("corrfilt_transforms")
    sides = (16, 32, 64, 128)
    yield ["call", *(f"kernel {side}" for side in sides)]
    with tempfile.TemporaryDirectory() as name:
        model, pixels = Path(name, "model"), Path(name, "scene.raw")

        def cell(job: object, side: int) -> str:
            with_objects(scene(1080, 1920), faces(side, 1)[0]).tofile(pixels)
            calls, whole, alone = map(float, run(program, job, pixels, 1080, 1920, side).split())
            assert calls > 0, "the library must be static for its calls of FFTW to be seen"
            return f"{milliseconds(whole)} / {milliseconds(alone)} = {whole / alone:.1f}"

        for job in ("correlate", "match_template"):
            yield [f"`{job}`", *(cell(job, side) for side in sides)]
        for kind, examples_of in {"copies": copies, "varied examples": faces}.items():
            row = [f"`detect`, {kind}"]
            for side in sides:
                cf.Detector().fit(examples_of(side)).save(model)
                row.append(cell(model, side))
            yield row
