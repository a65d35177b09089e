"""Gray-Scott through kiln-rd on the host, against OpenCL kernels of Ready's kind for grids and meshes."""

import functools
import importlib
import itertools
import re
import subprocess
import sys

import numpy as np
from contenders import opencl_flags, peers
from report import Bench, BenchError, Environment, Row

CASES = {"256²": ((256, 256, 1), 1000), "2048²": ((2048, 2048, 1), 20), "128³": ((128, 128, 128), 20)}
MESH_STEPS = 100
PARAMETERS = {"timestep": 1.0, "D_a": 0.16, "D_b": 0.08, "k": 0.06, "F": 0.04}
FORMULA = """
    delta_a = D_a * laplacian_a - a * b * b + F * (1.0f - a);
    delta_b = D_b * laplacian_b + a * b * b - (F + k) * b;
"""
# The Laplacian's weight by the number of axes along which a cell is offset, and its divisor.
WEIGHTS = {2: ([-20, 4, 1], 6), 3: ([-128, 14, 3, 1], 30)}


def peer_laplacian(chemical: str, dimensions: int) -> str:
    """Loads three blocks of each row, and makes the neighbours along x by swizzling them."""
    weights, divisor = WEIGHTS[dimensions]
    lines = []
    groups: list[list[str]] = [[] for _ in weights]
    for row, (z, y) in enumerate(itertools.product((-1, 0, 1) if dimensions == 3 else (0,), (-1, 0, 1))):
        start = f"X * (Y * ((z + {z}) & (Z - 1)) + ((y + {y}) & (Y - 1)))"
        left, centre, right = (f"{chemical}{row}_{x}" for x in range(3))
        for x, name in enumerate((left, centre, right)):
            lines.append(f"const float4 {name} = {chemical}_in[{start} + ((x + {x - 1}) & (X - 1))];")
        groups[abs(y) + abs(z)].append(centre)
        groups[abs(y) + abs(z) + 1] += [
            f"(float4)({left}.w, {centre}.xyz)",
            f"(float4)({centre}.yzw, {right}.x)",
        ]
    total = " + ".join(
        f"{weight}.0f * ({' + '.join(group)})" for weight, group in zip(weights, groups, strict=True)
    )
    return "\n".join([*lines, f"const float4 laplacian_{chemical} = ({total}) / {divisor}.0f;"])


def peer_kernel(dimensions: int) -> str:
    constants = "".join(f"const float4 {name} = {value}f;\n" for name, value in PARAMETERS.items())
    return f"""
kernel void gray_scott_{dimensions}d(global float4 *a_in, global float4 *b_in, global float4 *a_out, global float4 *b_out) {{
    const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    const int X = get_global_size(0), Y = get_global_size(1), Z = get_global_size(2), here = X * (Y * z + y) + x;
    float4 a = a_in[here], b = b_in[here], delta_a, delta_b;
    {constants}{peer_laplacian("a", dimensions)}{peer_laplacian("b", dimensions)}{FORMULA}
    a_out[here] = a + timestep * delta_a;
    b_out[here] = b + timestep * delta_b;
}}"""


def peer_mesh_kernel() -> str:
    constants = "".join(f"const float {name} = {value}f;\n" for name, value in PARAMETERS.items())
    return f"""
kernel void gray_scott_mesh(global float *a_in, global float *b_in, global float *a_out, global float *b_out,
                            global int *indices, global float *weights, const int most) {{
    const int x = get_global_id(0);
    float a = a_in[x], b = b_in[x], mean_a = 0, mean_b = 0, delta_a, delta_b;
    for (int i = 0; i < most; i++) {{
        mean_a += a_in[indices[x * most + i]] * weights[x * most + i];
        mean_b += b_in[indices[x * most + i]] * weights[x * most + i];
    }}
    const float laplacian_a = 4 * (mean_a - a), laplacian_b = 4 * (mean_b - b);
    {constants}{FORMULA}
    a_out[x] = a + timestep * delta_a;
    b_out[x] = b + timestep * delta_b;
}}"""


def peer_tables(triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices and weights of the cells that share a point with each."""
    at_point: dict[int, set[int]] = {}
    for cell, points in enumerate(triangles.tolist()):
        for point in points:
            at_point.setdefault(point, set()).add(cell)
    lists = [
        sorted(at_point[p].union(at_point[q], at_point[r]) - {cell})
        for cell, (p, q, r) in enumerate(triangles.tolist())
    ]
    most = max(map(len, lists))
    indices = [near + [cell] * (most - len(near)) for cell, near in enumerate(lists)]
    weights = [[1 / len(near)] * len(near) + [0] * (most - len(near)) for near in lists]
    return np.array(indices, np.int32), np.array(weights, np.float32)


def run_kiln(bench: Bench, start: str, steps: int, output: str) -> float:
    """The seconds spent on steps."""
    options = ["--device", "host", "--steps", str(steps), "--verbose", "-o", output]
    command = [str(bench.build / "bin/kiln-rd"), "run", start, *options]
    result = subprocess.run(command, cwd=bench.work, capture_output=True, text=True, check=False)
    if result.returncode:
        raise BenchError(result.stderr)
    return float(re.findall(r"in (\S+) s", result.stderr)[0])


def run_case(
    bench: Bench, suffix: str, start: np.ndarray, steps: int, tables: tuple[np.ndarray, ...] = ()
) -> dict[str, float]:
    """Each contender's million cells per second, from the state in the file start.SUFFIX."""
    run_kiln(bench, f"start.{suffix}", steps, f"end.{suffix}")
    wanted = np.ravel(importlib.import_module("rd").load(bench.work / f"end.{suffix}"))
    arguments = [*reversed(start.shape[1:]), steps, "state", *(table.shape[1] for table in tables[:1])]

    def time_peer(name: str, env: Environment) -> float:
        (bench.work / "state").write_bytes(b"".join(array.tobytes() for array in (start, *tables)))
        seconds = float(bench.run("./gray_scott_peer", bench.work, *arguments, env=env))
        if not np.allclose(np.fromfile(bench.work / "state", np.float32, wanted.size), wanted, atol=1e-3):
            raise BenchError(f"{name} and kiln-rd disagree at {start.shape[1:]}")
        return seconds

    contenders = {name: functools.partial(time_peer, name, peer.env) for name, peer in peers(bench).items()}
    kiln = functools.partial(run_kiln, bench, f"start.{suffix}", steps, "end.png")
    times = bench.best_times({"Kiln": kiln, **contenders})
    return {name: start[0].size * steps / seconds / 1e6 for name, seconds in times.items()}


def random_start(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).uniform(0.2, 0.6, (2, *shape)).astype(np.float32)


def time_steps(bench: Bench, rule: str) -> None:
    rd, mesh = importlib.import_module("rd"), importlib.import_module("mesh")
    speeds = {}
    for name, (size, steps) in CASES.items():
        start = random_start(*reversed(size))
        (bench.work / "start.vti").write_text(rd.pattern_text(rule, list(start)))
        speeds[name] = run_case(bench, "vti", start, steps)
    for name, shuffled in (("140,000 triangles in rows", False), ("140,000 triangles at random", True)):
        torus, start = mesh.rough_torus(350, 200, shuffled=shuffled), random_start(1, 1, 140000)
        (bench.work / "start.vtu").write_text(mesh.mesh_text(rule, torus, list(start)))
        speeds[name] = run_case(bench, "vtu", start, MESH_STEPS, peer_tables(torus.cells))
    ratios = {name: each["Kiln"] / max(list(each.values())[1:]) for name, each in speeds.items()}
    rows: list[Row] = [[name, *each.values(), ratios[name]] for name, each in speeds.items()]
    header = ["Cells", *speeds["256²"], "Over the faster peer"]
    bench.table("Gray-Scott, in million cells per second", header, rows)
    for name, ratio in ratios.items():
        bench.goal(f"{name}, over the faster peer", ratio, at_least=3 if name in CASES else 2)


def time_meshes(bench: Bench, rule: str) -> None:
    mesh = importlib.import_module("mesh")
    command = [bench.build / "bin/kiln-rd", "run", "start.vtu", "--device", "host", "--steps", 1]
    costs = {}
    for size in ((350, 200), (1000, 700)):
        torus = mesh.rough_torus(*size, shuffled=False)
        text = mesh.mesh_text(rule, torus, list(random_start(len(torus.cells))))
        (bench.work / "start.vtu").write_text(text)
        costs[len(torus.cells)] = min(bench.cost(*command, "-o", "end.vtu") for _ in range(2))
    rows: list[Row] = [[f"{cells:,}", *cost] for cells, cost in costs.items()]
    bench.table("Reading a mesh, finding its neighbours and saving it", ["Triangles", "Seconds", "MB"], rows)
    for name, small, large in zip(("time", "memory"), *costs.values(), strict=True):
        bench.goal(f"Ten times the mesh, in {name}", large / small, at_most=12)


def run(bench: Bench) -> None:
    sys.path.append(str(bench.root / "test/kiln-rd/Inputs"))
    sources = [bench.source / "programs/gray_scott_peer.c", bench.source / "timers/opencl.c"]
    bench.run("gcc", "-O2", *sources, *opencl_flags(bench), "-o", "gray_scott_peer")
    for dimensions in WEIGHTS:
        (bench.work / f"gray_scott_{dimensions}d.cl").write_text(peer_kernel(dimensions))
    (bench.work / "gray_scott_mesh.cl").write_text(peer_mesh_kernel())
    rule = importlib.import_module("rd").formula_rule(FORMULA, PARAMETERS)
    time_steps(bench, rule)
    time_meshes(bench, rule)
