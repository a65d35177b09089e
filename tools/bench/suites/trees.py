"""Recursive walks of a tree from malloc on the host, against the same C in gcc's OpenMP loops."""

from report import Bench, BenchError, Row


def run(bench: Bench) -> None:
    source = bench.source / "programs" / "tree_walks.c"
    bench.run("gcc", "-O3", "-march=native", "-fopenmp", source, "-o", "trees-gcc")
    bench.run(bench.kilncc, "-O2", "--targets=host", *bench.options.flags, source, "-o", "trees-kiln")
    # Unbound threads can share one core for a whole short run.
    environments = {"gcc": {"OMP_PROC_BIND": "true"}, "kiln": {}}
    times: dict[str, dict[str, list[float]]] = {}
    checksums: dict[str, str] = {}
    for _ in range(bench.options.rounds):
        for who, env in environments.items():
            for line in bench.run(f"./trees-{who}", bench.options.scale, env=env).splitlines():
                walk, seconds, checksum = line.split()
                if checksums.setdefault(walk, checksum) != checksum:
                    raise BenchError(f"{who}'s results for {walk} differ from gcc's first")
                times.setdefault(walk, {}).setdefault(who, []).append(float(seconds))
    best = {walk: (min(turns["kiln"]), min(turns["gcc"])) for walk, turns in times.items()}
    rows: list[Row] = [[walk, kiln * 1e3, gcc * 1e3, kiln / gcc] for walk, (kiln, gcc) in best.items()]
    bench.table("Recursive tree walks", ["Walk", "Kiln (ms)", "gcc (ms)", "Kiln's time over gcc's"], rows)
    bench.goal("Time against gcc with OpenMP, the most", max(row[3] for row in rows), at_most=1.2)
