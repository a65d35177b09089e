"""Compute-bound kernels on one host thread and on two."""

from contenders import cases_in, kiln, measure


def run(bench):
    cases = [case for case in cases_in(bench, "core") if not case.memory_bound]
    if not cases:
        return
    contenders = {f"{n} threads": kiln(bench, {"KILN_THREADS": str(n)}) for n in (1, 2)}
    rows = []
    for kernel, by in measure(bench, cases, contenders, is_close=True).items():
        one, two = (result.seconds * 1e3 for result in by.values())
        rows.append([kernel, one, two, one / two])
    bench.table("Threads", ["Kernel", "One (ms)", "Two (ms)", "Gain"], rows)
    bench.goal("Least gain from a second thread", min(row[-1] for row in rows), at_least=1.8)
