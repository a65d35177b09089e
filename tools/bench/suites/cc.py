"""Compile time against clang, for C without kernels: Kiln's own runtime."""

import functools

from report import Bench, Row


def run(bench: Bench) -> None:
    flags = ["-O2", "-c", "-D_GNU_SOURCE", f"-I{bench.root}", f"-I{bench.root}/include", "-o", "plain.o"]
    system = ["--no-default-config", "--sysroot=/", "--target=x86_64-linux-gnu"]
    rows: list[Row] = []
    for source in sorted((bench.root / "runtime").rglob("*.c"), key=lambda path: path.stat().st_size)[::-4]:
        times = bench.best_times(
            {
                "kilncc": functools.partial(bench.seconds, bench.kilncc, *flags, source),
                "clang": functools.partial(bench.seconds, "clang", *system, *flags, source),
            }
        )
        rows.append(
            [source.name, times["kilncc"] * 1e3, times["clang"] * 1e3, times["kilncc"] / times["clang"]]
        )
    bench.table("Compiling without kernels", ["File", "kilncc (ms)", "clang (ms)", "kilncc / clang"], rows)
    bench.goal(
        "Time over clang's, in all", sum(row[1] for row in rows) / sum(row[2] for row in rows), at_most=1.15
    )
