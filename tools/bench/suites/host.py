"""The host target against ISPC, Intel's OpenCL runtime, PoCL, gcc and its own scalar code."""

from statistics import geometric_mean

from contenders import (
    PEER_NAMES,
    Case,
    cases_in,
    ispc,
    ispc_targets,
    kernel_file,
    kiln,
    measure,
    openmp,
    peers,
)
from report import Bench, Row

TITLES = {
    "core": "Host target",
    "extra": "Host target, atomics, collective operations and uneven work",
    "cpu": "Host target, tuned kernels that no other target is timed on",
    "held-out": "Host target, tuned kernels that are held out for the other targets",
    "matvec": "Host target, a matrix times a vector with a group or a sub-group for each row",
    "host-held-out": "Host target, kernels that it was not tuned on",
}
MEANS = {"tuned": ("core", "extra", "cpu", "held-out"), "held-out": ("host-held-out",)}
MEAN_GOALS = {"ISPC": 1.15, "Intel": 1.2, "PoCL": 1}

Ratios = dict[str, dict[str, float]]  # ratios[case name][peer] is the peer's time over Kiln's


def compare(bench: Bench, title: str, cases: list[Case]) -> Ratios:
    """Prints the table of one set."""
    chosen = bench.options.peers
    contenders = {"Kiln": kiln(bench), **peers(bench, folder=kernel_file(bench, cases[0], ".cl").parent)}
    if len(contenders) > 1:
        contenders["Own groups"] = kiln(bench, groups=("free",))
    if "scalar" in chosen:
        contenders["Scalar"] = kiln(bench, {"KILN_HOST_ISA": "baseline"})
    if "gcc" in chosen and cases[0].set == "matvec":
        contenders["gcc"] = openmp(bench, "-Ofast")
    widths = {f"ISPC {choice}": ispc(bench, cases, choice) for choice in (0, 1) if "ispc" in chosen}

    ratios: Ratios = {}
    rows: list[Row] = []
    for case, by in zip(cases, measure(bench, cases, contenders | widths).values(), strict=True):
        times = {who: by[who].seconds for who in contenders}
        note: Row = []
        if widths:
            choices = zip((by[width].seconds for width in widths), ispc_targets(bench, case), strict=True)
            times["ISPC"], *note = min(choices)
        speeds = {peer: times[peer] / times["Kiln"] for peer in PEER_NAMES.values() if peer in times}
        ratios[case.name] = speeds
        rows.append([case.name, *(seconds * 1e6 for seconds in times.values()), *speeds.values(), *note])

    rivals = list(speeds)
    means = [geometric_mean(by[peer] for by in ratios.values()) for peer in rivals]
    header = ["Kernel", *(f"{who} (µs)" for who in times), *(f"{peer} / Kiln" for peer in rivals)]
    rows.append(["geometric mean", *[None] * len(times), *means])
    if widths:
        header.append("ISPC's target")
        rows[-1].append(None)
    bench.table(title, header, rows)
    return ratios


def against(ratios: Ratios, peer: str) -> dict[str, float]:
    return {name: by[peer] for name, by in ratios.items() if peer in by}


def worst_goal(bench: Bench, what: str, speeds: dict[str, float], at_least: float) -> None:
    if speeds:
        worst = min(speeds, key=speeds.__getitem__)
        bench.goal(f"{what} ({worst})", speeds[worst], at_least=at_least)


def print_goals(bench: Bench, by_set: dict[str, Ratios]) -> None:
    for title, sets in MEANS.items():
        ratios = {name: by for kind in sets for name, by in by_set.get(kind, {}).items()}
        for peer, goal in MEAN_GOALS.items():
            if speeds := against(ratios, peer):
                what = f"Speed over {peer}'s, geometric mean of the {title} kernels ({len(speeds)})"
                bench.goal(what, geometric_mean(speeds.values()), at_least=goal)
        worst_goal(bench, f"Worst {title} kernel against ISPC", against(ratios, "ISPC"), 0.85)
    everything = {name: by for ratios in by_set.values() for name, by in ratios.items()}
    worst_goal(bench, "Worst kernel against Intel", against(everything, "Intel"), 0.95)
    worst_goal(bench, "Worst kernel against Kiln's scalar code", against(everything, "Scalar"), 0.95)
    for name, speed in against(everything, "gcc").items():
        bench.goal(f"Time of {name} over gcc's", 1 / speed, at_most=1.2)


def run(bench: Bench) -> None:
    sets = {kind: cases for kind in TITLES if (cases := cases_in(bench, kind))}
    print_goals(bench, {kind: compare(bench, TITLES[kind], cases) for kind, cases in sets.items()})
