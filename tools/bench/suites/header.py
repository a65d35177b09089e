"""What including <kiln/builtins.h> adds to a compile, beside OpenCL's own header."""

import functools

from report import Bench, Row

KERNEL = "#include <kiln/kernel.h>\nKILN_KERNEL void twice(float *x) { x[kiln_global_id(0)] *= 2; }\n"


def run(bench: Bench) -> None:
    sources = {
        "plain.c": KERNEL,
        "builtins.c": "#include <kiln/builtins.h>\n" + KERNEL,
        "plain.cl": "",
        "builtins.cl": "#include <opencl-c.h>\n",
    }
    kilncc = [bench.kilncc, "-O2", "-c", "-o", "header.o"]
    opencl = ["clang", "--target=spir64", "-cl-no-stdinc", "-fsyntax-only"]
    for name, text in sources.items():
        (bench.work / name).write_text(text)
    times = bench.best_times(
        {
            name: functools.partial(bench.seconds, *(kilncc if name.endswith(".c") else opencl), name)
            for name in sources
        }
    )
    rows: list[Row] = []
    for header, suffix in ("<kiln/builtins.h>", "c"), ("clang's <opencl-c.h>", "cl"):
        without, with_header = times[f"plain.{suffix}"] * 1e3, times[f"builtins.{suffix}"] * 1e3
        rows.append([header, without, with_header, with_header - without])
    bench.table("Including the builtins", ["Header", "Without (ms)", "With (ms)", "Added (ms)"], rows)
    bench.goal("Milliseconds added", rows[0][-1], at_most=60)
