"""Pictures, frames, Ctrl-C, and what a failed run leaves behind."""

import os
import pty
import re
import signal
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
from rd import formula_rule, kiln_rd, load, pattern_text, run, run_tests, same, step

COUNT = formula_rule("delta_a = 1;")


def write(arrays, rule=COUNT, extra=""):
    Path("in.vti").write_text(pattern_text(rule, arrays, extra))


def frames(path):
    """Each frame of a PNG with a palette, as the palette's indices."""
    data, at, found, sequence, stated = Path(path).read_bytes(), 8, [b""], [], 1
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        body = data[at + 8 : at + 8 + size]
        assert zlib.crc32(kind + body) == int.from_bytes(data[at + 8 + size : at + 12 + size])
        at += size + 12
        if kind == b"IHDR":
            width, height = struct.unpack_from(">II", body)
        if kind == b"acTL":
            stated = int.from_bytes(body[:4])
        if kind in (b"fcTL", b"fdAT"):
            sequence.append(int.from_bytes(body[:4]))
        if kind == b"fcTL" and found[-1]:
            found.append(b"")
        found[-1] += body if kind == b"IDAT" else body[4:] if kind == b"fdAT" else b""
    assert kind == b"IEND" and stated == len(found) and sequence == list(range(len(sequence)))
    rows = [np.frombuffer(zlib.decompress(f), np.uint8).reshape(height, width + 1) for f in found]
    assert not any(frame[:, 0].any() for frame in rows), "this reader knows no filters"
    return [frame[:, 1:] for frame in rows]


def picture(*options):
    kiln_rd("run", "in.vti", "--steps", 0, "-o", "out.png", *options)
    return frames("out.png")[0]


def test_colour_map():
    b = np.zeros((3, 2, 4))
    b[1, 0, 3], b[2] = 10, 5
    settings = '<render_settings><high value="10"/><active_chemical value="b"/></render_settings>'
    write([np.zeros_like(b), b], extra=settings)
    assert picture().tolist() == [[0, 0, 0, 0], [0, 0, 0, 251]]
    assert (picture("--slice", 2, "--zoom", 3) == np.full((6, 12), 126)).all()
    assert (picture("--chemical", "a", "--range", "-1,0") == 251).all()
    write([np.zeros_like(b), b], extra=settings.replace("<high", '<slice_3D_position value="1"/><high'))
    assert (picture() == 126).all()


def test_plot():
    write([np.linspace(0, 1, 64).reshape(1, 1, 64)])
    heights = (picture() == 254).argmax(axis=0)
    assert heights[0] > 230 and heights[-1] < 20 and (np.diff(heights) <= 0).all()


def test_frames():
    write([np.zeros((1, 4, 4))])
    kiln_rd("run", "in.vti", "--steps", 5, "--every", 2, "--range", "0,251", "-o", "film.png")
    assert [frame[0, 0] for frame in frames("film.png")] == [0, 2, 4, 5]
    kiln_rd("run", "in.vti", "--steps", 4, "--every", 2, "-o", "100% %03d.png")
    assert sorted(map(str, Path().glob("100*"))) == ["100% 000.png", "100% 002.png", "100% 004.png"]
    kiln_rd("run", "in.vti", "--steps", 3, "--every", 2, "-o", "state.vti")
    assert [load(f"state{part}.vti")[0][0, 0, 0] for part in ("-000000", "-000002", "")] == [0, 2, 3]


def test_progress_and_interrupt():
    write([np.zeros((1, 4, 4))])
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        ["kiln-rd", "run", "in.vti", "--steps", str(10**12), "-o", "out.vti"], stderr=theirs
    )
    os.close(theirs)
    shown = ""
    while "cells per second" not in shown:
        shown += os.read(ours, 1000).decode()
    process.send_signal(signal.SIGINT)
    while "is saved" not in shown:
        shown += os.read(ours, 1000).decode()
    assert process.wait() == 130
    assert load("out.vti")[0][0, 0, 0] == int(re.search(r"state at step (\d+) is saved", shown)[1]) > 0


def test_nan_names_its_step_and_loses_nothing():
    write([np.zeros((1, 4, 4))] * 2, formula_rule("delta_a = 1; b = sqrt(776 - a);"))
    Path("kept.png").write_text("old")
    before = sorted(Path().iterdir())
    result = kiln_rd("run", "in.vti", "--steps", 5000, "--every", 1000, "-o", "kept.png", status=1)
    assert "chemical b turned to NaN at step 778" in result.stderr
    assert Path("kept.png").read_text() == "old" and sorted(Path().iterdir()) == before
    kiln_rd("run", "in.vti", "--steps", 800, "--allow-nan", "-o", "out.vti")
    assert np.isnan(load("out.vti")[1]).all()


def test_a_state_names_the_kernel_that_made_it():
    a = np.linspace(0, 1, 16, dtype=np.float32).reshape(1, 4, 4)
    step(formula_rule("delta_a = k * a;", {"timestep": 1, "k": 0.25}), [a])
    kiln_rd("convert", "in.vti", "-o", "kernel.c")
    text = Path("kernel.c").read_text().replace("k = 0.25f", "k = 1 /* <&> ]]> é */")
    Path("kernel.c").write_text(text)
    kiln_rd("run", "in.vti", "--kernel", "kernel.c", "--steps", 1, "-o", "half.vti")
    assert "<formula" not in Path("half.vti").read_text()
    refusal = kiln_rd("run", "half.vti", "-o", "more.vti", status=1)
    assert "was made by the kernel 'kernel.c'" in refusal.stderr
    assert same(run("half.vti", steps=0), [2 * a])
    kiln_rd("convert", "half.vti", "-o", "again.c")
    assert Path("again.c").read_text() == text
    assert same(run("half.vti", "--kernel", "again.c"), [4 * a])


run_tests(globals())
