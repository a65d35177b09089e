"""Memory-bound kernels on the host against OpenMP loops."""

from contenders import cases_in, kiln, measure, openmp
from report import Bench, Row


def run(bench: Bench) -> None:
    cases = [case for case in cases_in(bench, "core") if case.memory_bound]
    if not cases:
        return
    rows: list[Row] = []
    for kernel, by in measure(
        bench, cases, {"Kiln": kiln(bench), "OpenMP": openmp(bench)}, is_close=True
    ).items():
        ours, theirs = (result.work / result.seconds / 1e9 for result in by.values())
        rows.append([kernel, ours, theirs, ours / theirs])
    bench.table("Memory bandwidth", ["Kernel", "Kiln (GB/s)", "OpenMP (GB/s)", "Kiln / OpenMP"], rows)
    bench.goal("Least share of OpenMP's bandwidth", min(row[-1] for row in rows), at_least=0.9)
