"""The host target against PoCL and Intel's OpenCL runtime."""

from statistics import geometric_mean

from contenders import cases_in, kiln, measure, peers
from report import Bench, Row

TITLES = {
    "core": "Host target",
    "held-out": "Host target, kernels that it was not tuned on",
    "extra": "Host target, atomics, collective operations and uneven work",
}
GOALS = {"PoCL": 1, "Intel": 1.2}


def run(bench: Bench) -> None:
    rivals = peers(bench)
    for kind, title in TITLES.items():
        cases = cases_in(bench, kind)
        if not cases:
            continue
        contenders = {"Kiln": kiln(bench), "Kiln, own groups": kiln(bench, groups=("free",)), **rivals}
        results = measure(bench, cases, contenders)
        ratios = {
            peer: {kernel: by[peer].seconds / by["Kiln"].seconds for kernel, by in results.items()}
            for peer in rivals
        }
        means = {peer: geometric_mean(ratios[peer].values()) for peer in rivals}
        rows: list[Row] = [
            [kernel, *(by[name].seconds * 1e3 for name in contenders), *(ratios[p][kernel] for p in rivals)]
            for kernel, by in results.items()
        ]
        bench.table(
            title,
            ["Kernel", *(f"{name} (ms)" for name in contenders), *(f"{peer} / Kiln" for peer in rivals)],
            [*rows, ["geometric mean", *[None] * len(contenders), *means.values()]],
        )
        for peer in rivals:
            bench.goal(f"Speed over {peer}'s", means[peer], at_least=GOALS[peer])
        if "Intel" in rivals:
            bench.goal("Worst kernel against Intel", min(ratios["Intel"].values()), at_least=0.8)
