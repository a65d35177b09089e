"""What must hold on every device: a formula, blocks, a kernel rule, a converted kernel, continuing, meshes."""

from pathlib import Path

import numpy as np
from mesh import DIFFUSION, check_neighbours, diffuse, mesh_step, neighbours_of, rough_torus
from rd import formula_rule, kiln_rd, run, run_tests, same, step

A = np.random.default_rng(2).uniform(size=(1, 11, 12)).astype(np.float32)
KERNEL = """<rule name="Shift" type="kernel">
<kernel number_of_chemicals="1" block_size_x="4" block_size_y="1" block_size_z="1">
#define TWICE(f, v) f(f(v))
float4 doubled(float4 v) { return 2 * v; }
__kernel void rd_compute(__global float4 *a_in, __global float4 *a_out) {
    int X = get_global_size(0), Y = get_global_size(1), x = get_global_id(0), y = get_global_id(1);
    a_out[X * y + x] = TWICE(doubled, a_in[X * ((y + 1) % Y) + x].wzyx);
}
</kernel></rule>"""


def test_kernel_rule():
    wanted = 4 * np.roll(A, -1, 1).reshape(1, 11, 3, 4)[..., ::-1].reshape(A.shape)
    assert same(step(KERNEL, [A]), [wanted])


def test_convert_and_continue():
    for formula in ("delta_a = k * laplacian_a - sin(a);", "delta_a = a < 0.5f ? k * a_e : -a;"):
        twenty = step(formula_rule(formula, {"timestep": 0.1, "k": 0.2}, wrap=0), [A], steps=20)
        assert not same(twenty, [A])
        kiln_rd("run", "in.vti", "--steps", 10, "-o", "half.vti")
        assert same(run("half.vti", steps=10), twenty)
        kiln_rd("convert", "in.vti", "-o", "kernel.c")
        assert same(run("in.vti", "--kernel", "kernel.c", steps=20), twenty)
        on_host = run("in.vti", "--device", "host", steps=20)
        assert np.allclose(on_host, twenty, atol=1e-5)
    Path("kernel.c").write_text(
        Path("kernel.c").read_text().replace("a + timestep * delta_a", "AT(a_in, 1, 0, 0)")
    )
    assert run("in.vti", "--kernel", "kernel.c")[0][0, :, :11].tolist() == A[0, :, 1:].tolist()


def test_mesh():
    mesh = rough_torus(9, 5)
    check_neighbours(mesh, "vertex")
    start = np.random.default_rng(2).uniform(size=len(mesh.cells)).astype(np.float32)
    twenty = mesh_step(formula_rule(DIFFUSION), mesh, [start], steps=20)
    assert np.allclose(twenty[0], diffuse(start, neighbours_of(mesh, "vertex"), 20), atol=1e-5)
    kiln_rd("run", "in.vtu", "--steps", 10, "-o", "half.vtu")
    assert same(run("half.vtu", steps=10), twenty)


def test_mesh_picture_is_the_hosts():
    """The mesh is seen edge on, which keeps the picture small."""
    mesh_step(formula_rule(DIFFUSION), rough_torus(9, 5, 0.02), [np.linspace(0, 1, 90, dtype=np.float32)])
    for name, device in (("here.png", []), ("host.png", ["--device", "host"])):
        kiln_rd("run", "in.vtu", "--steps", 0, "--turn", "0,88", "-o", name, *device)
    assert Path("here.png").read_bytes() == Path("host.png").read_bytes()


run_tests(globals())
