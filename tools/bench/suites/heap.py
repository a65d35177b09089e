"""A million small blocks from malloc in host kernels, against glibc's in OpenMP loops."""

import functools

from report import Bench, Row

PATTERNS = {
    "at-once": "Each freed at once",
    "lists": "Lists of 1,000, each freed when it is whole",
    "all": "All allocated, then all freed",
    "scattered": "The same, freed in a scattered order",
}


def run(bench: Bench) -> None:
    source = bench.source / "programs/heap.c"
    bench.run(bench.kilncc, "-O2", "--targets=host", *bench.options.flags, source, "-o", "heap-kiln")
    bench.run("gcc", "-O3", "-march=native", "-fopenmp", source, "-o", "heap-glibc")
    blocks = max(round(1e6 * bench.options.scale), 1)

    def seconds(program: str, pattern: str) -> float:
        # Unbound threads can share one core for a whole short run.
        return float(bench.run(f"./heap-{program}", pattern, blocks, env={"OMP_PROC_BIND": "true"}))

    rows: list[Row] = []
    for pattern, title in PATTERNS.items():
        times = bench.best_times({who: functools.partial(seconds, who, pattern) for who in ("kiln", "glibc")})
        rows.append([title, times["kiln"] * 1e3, times["glibc"] * 1e3, times["kiln"] / times["glibc"]])
    bench.table(
        "malloc and free", ["Blocks of 16 to 128 bytes", "Kiln (ms)", "glibc (ms)", "Over glibc's"], rows
    )
    bench.goal("Most time over glibc's", max(row[3] for row in rows), at_most=1)
