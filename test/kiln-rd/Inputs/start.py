"""The initial pattern generator, and the options that change a pattern."""

from pathlib import Path

import numpy as np
from rd import data_array, formula_rule, kernel_rule, kiln_rd, load, pattern_text, run, run_tests, same, step

SHAPE = (1, 16, 32)
Z, Y, X = np.indices(SHAPE)
RULE = formula_rule("delta_a = level;", {"level": 0.25})
POINTS = '<point3D x="0.25" y="0.5" z="0"/><point2d x="0.75" y="0.75" z="0"/>'


def overlay(fill, shapes="<everywhere/>", operation="overwrite", chemical="a"):
    return f'<overlay chemical="{chemical}">{shapes}<{operation}/>{fill}</overlay>'


def start(overlays, *options, flags='apply_when_loading="true"'):
    generator = f"<initial_pattern_generator {flags}>{overlays}</initial_pattern_generator>"
    return step(RULE, [np.full(SHAPE, 7.0), np.full(SHAPE, 3.0)], *options, steps=0, extra=generator)


def test_fills():
    along = ((X / 32 - 0.25) * 0.5 + (Y / 16 - 0.5) * 0.25) / 0.3125
    distance = np.hypot(X - 8, Y - 8)
    for fill, wanted in {
        '<constant value="1.5"/>': 1.5,
        '<parameter name="level"/>': 0.25,
        f'<linear_gradient val1="1" val2="3">{POINTS}</linear_gradient>': 1 + 2 * along,
        f'<radial_gradient val1="1" val2="3">{POINTS}</radial_gradient>': 1 + 2 * distance / np.hypot(16, 4),
        f'<gaussian height="2" sigma="0.125">{POINTS}</gaussian>': 2 * np.exp(-(distance**2) / 32),
        f'<sine amplitude="2" phase="1">{POINTS}</sine>': 2 * np.sin(2 * np.pi * along - 1),
    }.items():
        a, b = start(overlay(fill))
        assert np.allclose(a, wanted) and not b.any(), fill


def test_shapes_and_operations():
    shapes = (
        f'<rectangle>{POINTS}</rectangle><circle radius="0.125">{POINTS}</circle><pixel x="1" y="2" z="9"/>'
    )
    count = (
        1 * ((X >= 8) & (X <= 24) & (Y >= 8) & (Y <= 12))
        + (np.hypot(X - 8, Y - 8) < 4)
        + ((X == 1) & (Y == 2))
    )
    assert count.max() == 2
    keep = 'apply_when_loading="true" zero_first="false"'
    for operation, wanted in {
        "add": 7 + 3 * count,
        "subtract": 7 - 3 * count,
        "multiply": 7 * 3.0**count,
        "divide": 7 / 3.0**count,
    }.items():
        overlays = overlay('<other_chemical chemical="b"/>', shapes, operation) + overlay("", chemical="c")
        assert np.allclose(start(overlays, flags=keep)[0], wanted), operation
    assert (start(overlay('<constant value="1"/>'), flags="")[0] == 7).all()


def test_the_last_operation_and_fill_count():
    fills = '<parameter name="absent"/><constant value="5"/><subtract/><constant value="2"/>'
    unused = overlay('<other_chemical chemical="z"/>', '<pixel x="99" y="0" z="0"/>')
    octaves = overlay('<perlin_noise scale="8" num_octaves="1000000000"/>', chemical="b")
    a, b = start(overlay(fills) + unused + octaves)
    assert (a == -2).all() and 0.05 < b.std() < 0.3


def test_what_else_ready_accepts():
    ones = np.ones((1, 1, 6), np.float32)
    code = "kernel void rd_compute(global float4 *a, global float4 *out) { out[get_global_id(0)] = 2; }"
    twice = '<param name="k">1</param><param name="k">2</param><kernel accuracy="any"'
    rule = kernel_rule(code).replace('_x="1"', '_x="4"').replace("<kernel", twice)
    Path("in.vti").write_text(pattern_text(rule, [ones]))
    assert "leaves out the last 2" in kiln_rd("run", "in.vti", "--steps", 1, "-o", "out.vti").stderr
    assert load("out.vti")[0].ravel().tolist() == [2, 2, 2, 2, 1, 1]

    others = data_array("id", ones.astype(np.int64)) + data_array("b", -3 * ones.astype(np.int16))
    Path("in.vti").write_text(pattern_text(RULE, [ones]).replace("</PointData>", others + "</PointData>"))
    assert same(run("in.vti", steps=0), [ones, -3 * ones])

    params = "".join(f'<param name="{name}">0</param>' for name in ("timestep", "D_a", "D_b", "k", "F"))
    assert same(step(f'<rule name="Gray-Scott" type="inbuilt">{params}</rule>', [ones] * 3), [ones] * 3)


def test_noise():
    overlays = overlay('<white_noise low="2" high="4"/>') + overlay('<perlin_noise scale="8"/>', chemical="b")
    white, smooth = first = start(overlays, "--seed", 5)
    assert 2 <= white.min() < 2.1 and 3.9 < white.max() < 4 and abs(white.mean() - 3) < 0.1
    assert (smooth[0, ::8, ::8] == 0.5).all() and 0.05 < smooth.std() < 0.3 and smooth.min() >= 0
    assert same(first, start(overlays, "--seed", 5))
    assert all((a != b).any() for a, b in zip(first, start(overlays, "--seed", 6), strict=True))


def test_set_and_size_are_saved():
    a, _ = start(overlay('<parameter name="level"/>'), "--set", "level=2", "--size", "8x3x2")
    assert a.shape == (2, 3, 8) and (a == 2).all()
    Path("out.vti").rename("saved.vti")
    assert (run("saved.vti")[0] == 4).all()


def test_formula_without_a_file():
    formula = "delta_a = 0.1f * laplacian_a;\nif (f < 1) delta_b = f * a; // é"
    options = ["--formula", formula, "--set", "f=0.5", "--size", "30x20"]
    kiln_rd("run", *options, "--steps", 2, "-o", "two.vti")
    kiln_rd("run", *options, "--steps", 1, "-o", "one.vti")
    got = run("one.vti")
    assert same(got, run("two.vti", steps=0)) and len(got) == 2 and got[1][0, 0, 0] == 1


def test_files_as_users_save_them():
    wanted = start(overlay('<white_noise low="0" high="1"/>'))
    text = Path("in.vti").read_text().replace("<rule", "<description>café</description><rule")
    for name, data in {
        "crlf and mark.vti": b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        "déjà 16.vti": text.encode("utf-16"),
        "latin.vti": text.replace('"1.0"?', '"1.0" encoding="ISO-8859-1"?').encode("latin-1"),
    }.items():
        Path(name).write_bytes(data)
        assert same(run(name, steps=0), wanted) and "café" in Path("out.vti").read_text(), name


def test_chemicals_of_a_bare_formula():
    for formula, options, count in (
        ("delta_a = laplacian_a * step(-0.01f, -b);", [], 2),
        ("delta_a = b;", ["--set", "b=1"], 1),
        ("float4 b = a; delta_a = b;", [], 1),
    ):
        kiln_rd("run", "--formula", formula, *options, "--size", 8, "--steps", 0, "-o", "bare.vti")
        assert len(load("bare.vti")) == count, formula


run_tests(globals())
