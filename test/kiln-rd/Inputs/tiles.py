"""On the host, several steps in one pass give the bits of one step at a time."""

import json
import os
from pathlib import Path
from unittest.mock import patch

import numpy as np
from rd import formula_rule, kiln_rd, pattern_text, run, run_tests, same

RANDOM = np.random.default_rng(9)


def traced(*options, steps, threads=2):
    """The state after the steps, and the names of the kernels that were launched."""
    with patch.dict(os.environ, KILN_THREADS=str(threads), KILN_TRACE="trace.json"):
        state = run("in.vti", *options, steps=steps)
    return state, [event["name"] for event in json.loads(Path("trace.json").read_text())["traceEvents"]]


def read(a, offset, edge):
    for axis, by in zip((2, 1, 0), offset, strict=True):
        size = a.shape[axis]
        at = np.arange(size) + by
        if edge == "blocks" and axis == 2:
            at = 4 * np.clip(at // 4, 0, size // 4 - 1) + at % 4
        a = np.take(a, at, axis, mode="wrap" if edge == "wrap" else "clip")
    return a


def name_of(offset):
    parts = zip(reversed(offset), ("ud", "ns", "ew"), strict=True)
    return "".join(f"{way[by < 0]}{abs(by) if abs(by) > 1 else ''}" for by, way in parts if by)


def test_every_layout_and_edge():
    """One wrong read, at any step, changes these sums for good."""
    for shape, edge, dtype, offset in (
        ((1, 300, 64), "wrap", np.float32, (1, 1, 0)),  # strips
        ((1, 67, 192), "blocks", np.float64, (3, 2, 1)),
        ((1, 90, 77), "clamp", np.float32, (10, 3, 0)),  # one strip, which ends within a group
        ((1, 7, 100), "wrap", np.float64, (2, 10, 0)),  # a reach of more than the grid
        ((1, 1, 160), "clamp", np.float32, (2, 1, 0)),
        ((41, 20, 128), "clamp", np.float32, (1, 2, 1)),
        ((30, 13, 70), "wrap", np.float32, (1, 1, 2)),
    ):
        back = [-by for by in offset]
        # A formula on blocks of four that has index_x is not run cell by cell.
        along, blocks = ("index_y", "") if edge == "blocks" else ("index_x", 'block_size_x="1"')
        formula = f"""a = a_{name_of(offset)} + b_{name_of(back)} + {along} + 3 * index_y + 5 * index_z;
                      a -= 4096 * floor(a / 4096);
                      b = a_{name_of((back[0], *offset[1:]))};"""
        rule = formula_rule(formula, wrap=int(edge == "wrap"), attributes=blocks)
        a, b = RANDOM.integers(4096, size=(2, *shape)).astype(dtype)
        Path("in.vti").write_text(pattern_text(rule, [a, b]))
        z, y, x = np.indices(shape)
        place = ((y if edge == "blocks" else x) + 3 * y + 5 * z).astype(dtype)
        for _ in range(100):
            total = read(a, offset, edge) + read(b, back, edge) + place
            a, b = total % 4096, read(a, (back[0], *offset[1:]), edge)
        for threads in (1, 3):
            got, kernels = traced(steps=100, threads=threads)
            assert "step_tiles" in kernels and same(got, [a, b]), (shape, threads)


def test_the_bits_of_a_converted_kernel():
    formula = "delta_a = 0.16f * laplacian_a - a * b * b + x_pos * (1 - a); delta_b = fmax(a, y_pos) * 0.3f - b / 3;"
    arrays = list(RANDOM.uniform(size=(2, 1, 256, 96)).astype(np.float32))
    Path("in.vti").write_text(pattern_text(formula_rule(formula, {"timestep": 0.1}), arrays))
    kiln_rd("convert", "in.vti", "-o", "kernel.c")
    wanted, kernels = traced("--kernel", "kernel.c", steps=300)
    assert kernels.count("step_float") == 300
    got, kernels = traced(steps=300)
    assert same(got, wanted) and 0 < kernels.count("step_tiles") < 30
    kiln_rd("run", "in.vti", "--steps", 77, "--every", 25, "-o", "part.vti")
    assert same(run("part-000050.vti", steps=250), wanted)


def test_what_takes_single_steps():
    for formula in ("a = sin(a);", "a = a_in[index_here];"):
        rule = formula_rule(formula, attributes='block_size_x="1"')
        Path("in.vti").write_text(pattern_text(rule, [np.ones((1, 64, 64), np.float32)]))
        assert traced(steps=5)[1].count("step_float") == 5


def test_nan_names_its_step():
    start = np.full((1, 64, 64), 1000, np.float32)
    start[0, 63, 0] = 70
    Path("in.vti").write_text(pattern_text(formula_rule("a -= 1; delta_a = 0 * sqrt(a);"), [start]))
    assert "NaN at step 71;" in kiln_rd("run", "in.vti", "--steps", 500, "-o", "nan.vti", status=1).stderr


run_tests(globals())
