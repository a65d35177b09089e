"""Meshes: the order of neighbours, the three kinds of rule, converted kernels, and the start."""

from pathlib import Path

import numpy as np
from mesh import (
    DIFFUSION,
    Mesh,
    check_neighbours,
    diffuse,
    fan,
    laplacian,
    mesh_step,
    neighbours_of,
    rough_torus,
    with_neighbourhood,
)
from rd import formula_rule, kiln_rd, run, run_tests, same

RANDOM = np.random.default_rng(8)
TORUS = rough_torus(11, 7)
A, B = RANDOM.uniform(size=(2, len(TORUS.cells)))


def test_order_of_neighbours():
    rim = list(range(50))
    sides = [[i, (i + 1) % 50, (i + 1) % 50 + 50, i + 50] for i in rim]
    shapes = {
        "holes": list(TORUS.cells[:110]),
        "a crowded point": list(fan(70).cells),
        "a crowded edge": [[0, 1, i] for i in range(2, 60)] + [[1, i, i + 1] for i in range(2, 70, 2)],
        "a cell with many edges": [rim, [i + 50 for i in rim], *sides],
        "repeated points, and a cell apart": [[0, 1, 1, 2], [2, 1, 3], [3, 3, 3], [0, 2, 1], [7, 8, 9]],
    }
    # Polygons on few points share all kinds of parts, diagonals too.
    for points in (9, 14, 40):
        shapes[points] = [RANDOM.choice(points, RANDOM.integers(3, 7), replace=False) for _ in range(80)]
    for cells in shapes.values():
        mesh = Mesh(np.zeros((100, 3)), [cells[i] for i in RANDOM.permutation(len(cells))])
        check_neighbours(mesh, "vertex")
        check_neighbours(mesh, "edge")


def test_formula():
    # Only the chemicals, their deltas and Laplacians, and index_x are keywords. dx plays no part.
    formula = "float4 X = a_n; delta_a = X * laplacian_b; b = index_x + x_pos * b_in[0];"
    rule = formula_rule(formula, {"a_n": 0.1234567, "x_pos": 2, "dx": 3}, attributes='block_size_x="7"')
    for kind in ("vertex", "edge"):
        a, b = mesh_step(with_neighbourhood(rule, kind), TORUS, [A, B])
        assert np.allclose(a, A + 0.123457 * laplacian(B, neighbours_of(TORUS, kind)), rtol=0, atol=1e-7)
        assert np.allclose(b, np.arange(len(B)) + 2 * B[0])


def test_formula_with_readys_tables():
    formula = "delta_a = laplacian_a; b = a_in[neighbor_indices[index_x * max_neighbors + 1]];"
    neighbours = neighbours_of(TORUS, "vertex")
    a, b = mesh_step(formula_rule(formula), TORUS, [A, B])
    assert np.allclose(a, A + laplacian(A, neighbours), atol=1e-6)
    assert (b == A[[listed[1] for listed in neighbours]]).all()


def test_inbuilt_gray_scott():
    params = {"timestep": 0.5, "D_a": 0.125, "D_b": 0.0625, "k": 0.25, "F": 0.03125}
    elements = "".join(f'<param name="{name}">{value}</param>' for name, value in params.items())
    a, b = mesh_step(f'<rule name="Gray-Scott" type="inbuilt">{elements}</rule>', TORUS, [A, B])
    near = neighbours_of(TORUS, "vertex")
    assert np.allclose(a, A + 0.5 * (0.125 * laplacian(A, near) - A * B * B + 0.03125 * (1 - A)))
    assert np.allclose(b, B + 0.5 * (0.0625 * laplacian(B, near) + A * B * B - 0.28125 * B))


def test_converted_kernel():
    """A converted kernel runs on the cells in the file's order, so this also shows that their order is hidden."""
    mesh = rough_torus(60, 21)
    start = RANDOM.uniform(size=len(mesh.cells)).astype(np.float32)
    twenty = mesh_step(with_neighbourhood(formula_rule(DIFFUSION), "edge"), mesh, [start], steps=20)
    kiln_rd("convert", "in.vtu", "-o", "kernel.c")
    kiln_rd("run", "in.vtu", "--kernel", "kernel.c", "--steps", 10, "-o", "half.vtu")
    assert same(run("half.vtu", "--kernel", "kernel.c", steps=10), twenty)


def test_a_point_that_many_cells_share():
    """The table of Ready's kind would be over the limit here."""
    hub, torus = fan(3000), rough_torus(300, 300, shuffled=False)
    mesh = Mesh(np.vstack([hub.points, torus.points]), np.vstack([hub.cells, torus.cells + 3001]), 5)
    start = RANDOM.uniform(size=len(mesh.cells)).astype(np.float32)
    got = mesh_step(formula_rule(DIFFUSION), mesh, [start])[0]
    on_hub = start[:3000]
    assert np.allclose(got[:3000], (on_hub + (on_hub.sum() - on_hub) / 2999) / 2, atol=1e-4)


def test_cells_without_neighbours():
    mesh = Mesh(TORUS.points, [[0, 1, 2], [2, 1, 3], [4, 5, 6]])
    start = np.array([1, 2, 4], np.float32)
    assert same(mesh_step(formula_rule(DIFFUSION), mesh, [start]), [np.float32([1.5, 1.5, 2])])
    got = mesh_step(with_neighbourhood(formula_rule(DIFFUSION), "face"), mesh, [start])
    assert (got[0] == diffuse(start, [[]] * 3, 1)).all()
    assert "share a face, so none" in kiln_rd("run", "in.vtu", "-o", "out.vtu").stderr


def test_start():
    ends = '<point3D x="0.25" y="0" z="0.5"/><point3D x="0.75" y="1" z="1"/>'
    overlays = {
        "a": f'<linear_gradient val1="1" val2="3">{ends}</linear_gradient><everywhere/>',
        "b": f'<constant value="1"/><rectangle>{ends}</rectangle>',
        "c": f'<constant value="1"/><circle radius="0.3">{ends}</circle>',
        "d": '<constant value="1"/><pixel x="1" y="2" z="0"/>',
    }
    generator = "".join(f'<overlay chemical="{c}"><add/>{text}</overlay>' for c, text in overlays.items())
    extra = f'<initial_pattern_generator apply_when_loading="true">{generator}</initial_pattern_generator>'
    p, q = np.array([[0.25, 0, 0.5], [0.75, 1, 1]])
    for scale, axes in (([1, 2, 3], 3), ([1, 2, 0], 2)):
        points = TORUS.points * scale + 5
        got = mesh_step(formula_rule(""), TORUS._replace(points=points), [A] * 4, steps=0, extra=extra)
        size, at = np.ptp(points, axis=0), points[TORUS.cells].mean(1) - points.min(0)
        fraction = at / np.where(size, size, 1)
        inside = [
            ((p <= fraction) & (fraction <= q))[:, :axes].all(1),
            np.linalg.norm((at - p * size)[:, :axes], axis=1) < 0.3 * size.max(),
            (np.round(at) == [1, 2, 0])[:, :axes].all(1),
        ]
        assert np.allclose(got[0], 1 + 2 * (fraction - p) @ (q - p) / ((q - p) @ (q - p)))
        assert all(shape.any() and (shape == a).all() for shape, a in zip(inside, got[1:], strict=True))


def test_nan_names_its_step():
    start = np.full(len(A), 1000.0)
    start[5] = 70
    mesh_step(formula_rule("a -= 1; delta_a = 0 * sqrt(a);"), TORUS, [start], steps=0)
    assert "NaN at step 71;" in kiln_rd("run", "in.vtu", "-o", "nan.vtu", status=1).stderr


def test_frames():
    mesh_step(formula_rule(DIFFUSION), TORUS, [A.astype(np.float32)])
    kiln_rd("run", "in.vtu", "--steps", 4, "--every", 2, "-o", "frame.vtu")
    assert same(run("frame-000002.vtu", steps=2), run("frame.vtu", steps=0))
    assert Path("frame-000000.vtu").exists()


run_tests(globals())
