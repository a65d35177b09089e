"""Compile time and memory as a kernel grows from 1,000 to 10,000 lines, and a file from 20 to 200 kernels."""

import os
import random
import subprocess
from pathlib import Path

from report import Bench, BenchError, Row

TARGETS = ["cuda", "opencl", "host"]
VARIABLES = 8


def statement(choose: random.Random) -> str:
    x, y, z = (f"v{choose.randrange(VARIABLES)}" for _ in range(3))
    n = choose.randrange(1, 30)
    forms = [
        *[f"{x} += {y} * {n} + {z};", f"{x} ^= {y} >> {n};", f"{x} = mix({y}, {x} + {n});"] * 5,
        f"{x} += in[i + {n}];",
        f"out[i + {n}] = {x};",
        f"if ({y} % 32 == {n}) {x} -= in[i] ^ {z};",
        f"for (int k = 0; k < count; k++) {x} = {x} * {n} + {y};",
    ]
    return choose.choice(forms)


def kernel(number: int, lines: int) -> list[str]:
    choose = random.Random(number)
    names = [f"v{n}" for n in range(VARIABLES)]
    return [
        f"KILN_KERNEL void k{number}(unsigned *out, const unsigned *in, int count) {{",
        "size_t i = kiln_global_id(0);",
        *(f"unsigned {name} = in[i + {n}];" for n, name in enumerate(names)),
        *(statement(choose) for _ in range(lines)),
        f"out[i] = {' ^ '.join(names)};\n}}",
    ]


def write_source(bench: Bench, kernels: int, lines: int) -> Path:
    source = [
        "#include <kiln/kernel.h>",
        "static unsigned mix(unsigned x, unsigned y) { return (x ^ y >> 7) * 0x9e3779b1; }",
        *(line for number in range(kernels) for line in kernel(number, lines)),
        "int main(void) {}\n",
    ]
    path = bench.work / f"scaling-{kernels}x{lines}.c"
    path.write_text("\n".join(source))
    return path


def cost(bench: Bench, source: Path, target: str) -> tuple[float, float]:
    """Processor seconds of all the programs that kilncc runs, and the megabytes of the largest."""
    command: list[str | Path] = [
        bench.kilncc,
        "-O2",
        f"--targets={target}",
        source,
        "-o",
        bench.work / "scaling",
    ]
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status:
        raise BenchError(f"{source.name} does not compile for {target}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def compare(bench: Bench, title: str, small: tuple[int, int], large: tuple[int, int]) -> None:
    sources = [write_source(bench, *size) for size in (small, large)]
    rows: list[Row] = []
    for target in TARGETS:
        (time, memory), (later, more) = (cost(bench, source, target) for source in sources)
        rows.append([target, time, later, later / time, memory, more, more / memory])
    columns = ["Target", "small (s)", "large (s)", "growth", "small (MB)", "large (MB)", "growth"]
    bench.table(title, columns, rows)
    bench.goal("Growth in time for ten times the code", max(row[3] for row in rows), at_most=15)
    bench.goal("Growth in memory", max(row[6] for row in rows), at_most=10)


def run(bench: Bench) -> None:
    compare(bench, "One kernel of 1,000 and of 10,000 lines", (1, 1000), (1, 10000))
    compare(bench, "20 and 200 kernels of 10 lines", (20, 10), (200, 10))
