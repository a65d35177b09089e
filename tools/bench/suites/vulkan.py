"""The Vulkan target against the same kernels in GLSL, on lavapipe."""

from statistics import geometric_mean

from contenders import cases_in, kiln_and_glsl, measure
from report import Bench, Row


def run(bench: Bench) -> None:
    contenders = kiln_and_glsl(bench, "vulkan")
    for kind in ("core", "held-out", "extra"):
        results = measure(bench, cases_in(bench, kind), contenders, is_close=True)
        rows: list[Row] = [
            [
                kernel,
                *(by[name].seconds * 1e3 for name in contenders),
                by["GLSL"].seconds / by["Kiln"].seconds,
            ]
            for kernel, by in results.items()
        ]
        if not rows:
            continue
        mean = geometric_mean(row[-1] for row in rows)
        bench.table(
            f"Vulkan on lavapipe, a software renderer: {kind} kernels",
            ["Kernel", "Kiln (ms)", "GLSL (ms)", "GLSL / Kiln"],
            [*rows, ["geometric mean", None, None, mean]],
        )
        bench.goal("Speed over GLSL's", mean, at_least=0.9)
