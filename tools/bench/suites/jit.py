"""kiln_compile on the host: a first compilation, and a load from the disk cache."""

import functools

from report import Bench, BenchError


def milliseconds(bench: Bench, cache_size: str, expect_cached: bool | None) -> float:
    env = {"KILN_CACHE_DIR": str(bench.work / "cache"), "KILN_CACHE_SIZE": cache_size}
    seconds, cached = bench.run("./compile-at-run-time", env=env).split()
    if expect_cached is not None and int(cached) != expect_cached:
        raise BenchError("the cache was not used as expected")
    return float(seconds) * 1e3


def run(bench: Bench) -> None:
    source = bench.source / "programs" / "compile_at_run_time.c"
    bench.run(bench.kilncc, "-O2", source, "-lkiln-compiler", "-o", "compile-at-run-time")
    milliseconds(bench, "1M", None)
    times = bench.best_times(
        {
            "compiled": functools.partial(milliseconds, bench, "0", False),
            "from the cache": functools.partial(milliseconds, bench, "1M", True),
        }
    )
    bench.table("Compiling at run time", ["A small kernel", "ms"], [list(row) for row in times.items()])
    bench.goal("Milliseconds to compile", times["compiled"], at_most=300)
    bench.goal("Milliseconds from the cache", times["from the cache"], at_most=10)
