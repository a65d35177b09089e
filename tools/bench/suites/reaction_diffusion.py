"""Gray-Scott through kiln-rd on the host, against a float4 OpenCL kernel of Ready's kind."""

import functools
import importlib
import itertools
import re
import subprocess
import sys
from types import ModuleType

import numpy as np
from contenders import opencl_flags, peers
from report import Bench, BenchError, Environment, Row

CASES = {"256²": ((256, 256, 1), 1000), "2048²": ((2048, 2048, 1), 20), "128³": ((128, 128, 128), 20)}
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


def run_kiln(bench: Bench, steps: int, output: str) -> float:
    """The seconds spent on steps."""
    options = ["--device", "host", "--steps", str(steps), "--verbose", "-o", output]
    command = [str(bench.build / "bin/kiln-rd"), "run", "start.vti", *options]
    result = subprocess.run(command, cwd=bench.work, capture_output=True, text=True, check=False)
    if result.returncode:
        raise BenchError(result.stderr)
    return float(re.findall(r"in (\S+) s", result.stderr)[0])


def run_case(bench: Bench, rd: ModuleType, size: tuple[int, int, int], steps: int) -> dict[str, float]:
    start = np.random.default_rng(0).uniform(0.2, 0.6, (2, *reversed(size))).astype(np.float32)
    (bench.work / "start.vti").write_text(rd.pattern_text(rd.formula_rule(FORMULA, PARAMETERS), list(start)))
    run_kiln(bench, steps, "end.vti")
    wanted = np.ravel(rd.load(bench.work / "end.vti"))

    def time_peer(name: str, env: Environment) -> float:
        start.tofile(bench.work / "state")
        seconds = float(bench.run("./gray_scott_peer", bench.work, *size, steps, "state", env=env))
        if not np.allclose(np.fromfile(bench.work / "state", np.float32), wanted, atol=1e-3):
            raise BenchError(f"{name} and kiln-rd disagree at {size}")
        return seconds

    contenders = {name: functools.partial(time_peer, name, peer.env) for name, peer in peers(bench).items()}
    return bench.best_times({"Kiln": lambda: run_kiln(bench, steps, "end.png")} | contenders)


def run(bench: Bench) -> None:
    sys.path.append(str(bench.root / "test/kiln-rd/Inputs"))
    rd = importlib.import_module("rd")

    sources = [bench.source / "programs/gray_scott_peer.c", bench.source / "timers/opencl.c"]
    bench.run("gcc", "-O2", *sources, *opencl_flags(bench), "-o", "gray_scott_peer")
    for dimensions in WEIGHTS:
        (bench.work / f"gray_scott_{dimensions}d.cl").write_text(peer_kernel(dimensions))
    rows: list[Row] = []
    for name, (size, steps) in CASES.items():
        times = run_case(bench, rd, size, steps)
        speeds = [float(np.prod(size)) * steps / seconds / 1e6 for seconds in times.values()]
        rows.append([name, *speeds, speeds[0] / max(speeds[1:])])
    bench.table("Gray-Scott, in million cells per second", ["Grid", *times, "Over the faster peer"], rows)
    for row in rows:
        bench.goal(f"{row[0]}, over the faster peer", row[-1], at_least=1.5)
