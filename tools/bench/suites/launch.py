"""The cost of an empty launch and wait on the host, against the OpenCL runtimes."""

from contenders import cases_in, kiln, measure, peers
from report import Bench


def run(bench: Bench) -> None:
    for case in cases_in(bench, "launch"):
        results = measure(bench, [case], {"Kiln": kiln(bench), **peers(bench)})[case.name]
        ratios = {name: result.seconds / results["Kiln"].seconds for name, result in results.items()}
        rows = [[name, result.seconds * 1e6, ratios[name]] for name, result in results.items()]
        bench.table("An empty launch and wait", ["Runtime", "Time (µs)", "Over Kiln's"], rows)
        if "Intel" in ratios:
            bench.goal("Intel's time over Kiln's", ratios["Intel"], at_least=1)
