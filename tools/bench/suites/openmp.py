"""OpenMP target loops on the host, against gcc's and clang's `parallel for`, and against the same as kernels."""

import re
from statistics import geometric_mean

from report import Bench, Row

from suites.sass import assemble

PEERS = ["gcc", "clang"]


def compare_times(bench: Bench) -> None:
    source = bench.source / "programs" / "openmp_loops.c"
    libomp = f"-Wl,-rpath,{bench.build / 'lib' / 'kiln' / 'openmp'}"
    for peer in PEERS:
        bench.run(peer, "-O3", "-march=native", "-fopenmp", source, "-lm", libomp, "-o", f"openmp-{peer}")
    flags = ["-O2", "-fopenmp", "-DWITH_KILN", *bench.options.flags]
    bench.run(bench.kilncc, *flags, "--targets=host", source, "-o", "openmp-kiln")
    # Unbound threads can share one core for a whole short run.
    environments = {peer: {"OMP_PROC_BIND": "true"} for peer in PEERS} | {"kiln": {"KILN_DEVICE": "host"}}
    best: dict[str, dict[str, float]] = {}
    for _ in range(bench.options.rounds):
        for who, env in environments.items():
            for line in bench.run(f"./openmp-{who}", bench.options.scale, env=env).splitlines():
                name, *figures = line.split()
                times = best.setdefault(name, {})
                for key, seconds in zip([who, "kernel"], map(float, figures), strict=False):
                    times[key] = min(times.get(key, seconds), seconds)

    rows: list[Row] = []
    for name, times in best.items():
        milliseconds = [times[who] * 1e3 for who in ["kiln", *PEERS]]
        rows.append(
            [name, *milliseconds, min(milliseconds[1:]) / milliseconds[0], times["kiln"] / times["kernel"]]
        )
    header = ["Loop", "Kiln (ms)", *PEERS, "Over the faster's speed", "Over the kernel's time"]
    bench.table("OpenMP loops on the host", header, rows)
    bench.goal(
        "Speed over the faster peer's, geometric mean", geometric_mean(row[-2] for row in rows), at_least=1.5
    )
    bench.goal("The same, the least", min(row[-2] for row in rows), at_least=0.9)
    bench.goal("Time over the kernel's, the most", max(row[-1] for row in rows), at_most=1.1)


def compare_code(bench: Bench) -> None:
    source = bench.source / "programs" / "openmp_loops.c"
    flags = ["-O2", "-fopenmp", "-DWITH_KILN", *bench.options.flags]
    bench.run(bench.kilncc, *flags, "--emit=ptx", source, "-o", "openmp.ptx")
    code = assemble(bench, "openmp")
    # A region's kernel is named after its line.
    lines = sorted(int(name.rpartition("_")[2]) for name in code if name.startswith("omp_"))
    names = re.findall(
        r"^(?:OVER_\w+\(|static void (?=\w+_loop))([a-z]+)",
        source.with_suffix(".h").read_text(),
        re.MULTILINE,
    )
    rows: list[Row] = []
    for name, line in zip(names, lines, strict=True):
        region, kernel = code[f"omp_openmp_loops_h_{line}"], code[name]
        counts = f"{region.instructions} / {kernel.instructions}"
        rows.append(
            [
                name,
                counts,
                region.instructions / kernel.instructions,
                f"{region.registers} / {kernel.registers}",
            ]
        )
    bench.table(
        "Machine code for NVIDIA, region / kernel", ["Loop", "Instructions", "Ratio", "Registers"], rows
    )
    bench.goal("Instructions over the kernel's, the most", max(row[2] for row in rows), at_most=1.15)


def run(bench: Bench) -> None:
    compare_times(bench)
    compare_code(bench)
