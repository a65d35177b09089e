"""Host kernels at ten times the size."""

from contenders import cases_in, kiln, measure
from report import Bench, Row


def run(bench: Bench) -> None:
    cases = cases_in(bench, "core")
    if not cases:
        return
    rows: list[Row] = []
    for kernel, by in measure(
        bench, cases, {"usual": kiln(bench), "large": kiln(bench, scale=10)}, is_close=True
    ).items():
        usual, large = by.values()
        growth = large.seconds / usual.seconds / (large.work / usual.work)
        rows.append([kernel, usual.seconds * 1e3, large.seconds * 1e3, growth])
    bench.table("Ten times the size", ["Kernel", "Usual (ms)", "Tenfold (ms)", "Time per unit of work"], rows)
    bench.goal("Most growth in time per unit of work", max(row[-1] for row in rows), at_most=1.25)
