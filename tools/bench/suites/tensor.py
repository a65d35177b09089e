"""Lazy tensors on the host against NumPy, numexpr and OpenMP loops, and what an evaluation costs."""

import functools
import statistics
import tempfile
import timeit
from collections.abc import Callable
from typing import Any

import numexpr  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray
from report import Bench, BenchError, Environment, Row

SIDE, SMALL_SIDE = 3000, 5
NAMES = ["a", "b", "c", "d", "mean", "deviation", "weights"]

Array = NDArray[np.float32]
Peer = Callable[[], Any]  # computes a case, and gives an array or a number


def numpy_convolution(a: Array, weights: Array, out: Array) -> Any:
    padded = np.pad(a, 1)
    total = np.zeros_like(a)
    for (y, x), weight in np.ndenumerate(weights):
        total += weight * padded[y : y + SIDE, x : x + SIDE]
    return np.maximum(total, 0, out=out)


def numexpr_convolution(a: Array, weights: Array, out: Array) -> Any:
    padded = np.pad(a, 1)
    values: dict[str, object] = {f"w{y}{x}": weight for (y, x), weight in np.ndenumerate(weights)}
    values |= {f"p{y}{x}": padded[y : y + SIDE, x : x + SIDE] for y, x in np.ndindex(3, 3)}
    numexpr.evaluate(" + ".join(f"w{y}{x} * p{y}{x}" for y, x in np.ndindex(3, 3)), values, out=out)
    return numexpr.evaluate("where(out > 0, out, 0)", out=out)


def numpy_softmax(a: Array, out: Array) -> Any:
    np.exp(np.subtract(a, a.max(1, keepdims=True), out=out), out=out)
    return np.divide(out, out.sum(1, keepdims=True), out=out)


def numexpr_softmax(a: Array, out: Array) -> Any:
    numexpr.evaluate("exp(a - greatest)", {"a": a, "greatest": a.max(1, keepdims=True)}, out=out)
    return numexpr.evaluate("e / total", {"e": out, "total": out.sum(1, keepdims=True)}, out=out)


def peers(inputs: list[Array]) -> dict[str, tuple[Peer, Peer | None]]:
    """For each case, NumPy's way and numexpr's. Both write to memory that exists, as Kiln does."""
    a, b, c, d, mean, deviation, weights = inputs
    out = np.empty_like(a)
    values = dict(zip(NAMES, inputs, strict=True)) | {"k": np.float32(2.5), "bt": b.T}

    def fused(text: str) -> Peer:
        return lambda: numexpr.evaluate(text, values, out=out)

    return {
        "chain": (lambda: np.subtract((a + b) * c, 2.5 * d, out=out), fused("(a + b) * c - k * d")),
        "normalise": (lambda: np.divide(a - mean, deviation, out=out), fused("(a - mean) / deviation")),
        "transposed": (lambda: np.add(a, b.T, out=out), fused("a + bt")),
        "convolution": (
            lambda: numpy_convolution(a, weights, out),
            lambda: numexpr_convolution(a, weights, out),
        ),
        "softmax": (lambda: numpy_softmax(a, out), lambda: numexpr_softmax(a, out)),
        # numexpr's own sum runs on one thread, and loses digits in float32.
        "squares": (lambda: np.square(a, out=out).sum(), None),
    }


def seconds(bench: Bench, *arguments: object, env: Environment | None = None) -> float:
    return float(bench.run("./tensors", *arguments, env=env))


def program_contenders(bench: Bench, case: str) -> dict[str, Callable[..., float]]:
    return {
        "Kiln": functools.partial(seconds, bench, "kiln", case, SIDE),
        # Unbound threads can share one core for a whole short run.
        "OpenMP": functools.partial(seconds, bench, "openmp", case, SIDE, env={"OMP_PROC_BIND": "true"}),
    }


def check(case: str, who: str, got: Array, expected: Array) -> None:
    if not np.allclose(got, expected, rtol=1e-5, atol=1e-5 * np.abs(expected).max()):
        raise BenchError(f"{who} gives a wrong result for {case}")


def compare_speed(bench: Bench, folder: str) -> list[str]:
    seconds(bench, "first", "chain", SIDE, folder)
    rows: list[Row] = []
    for case, (in_numpy, in_numexpr) in peers(
        [np.load(f"{folder}/{i}.npy") for i in range(len(NAMES))]
    ).items():
        expected = in_numpy().copy()
        contenders = program_contenders(bench, case)
        for who, measure in contenders.items():
            measure(folder)
            check(case, who, np.load(f"{folder}/{len(NAMES)}.npy"), expected)
        for who, function in (("NumPy", in_numpy), ("numexpr", in_numexpr)):
            if function:
                check(case, who, function(), expected)
                contenders[who] = lambda function=function: min(timeit.repeat(function, number=1, repeat=3))
        times = bench.best_times(contenders)
        gains = [
            times[who] / times["Kiln"] if who in times else None for who in ("OpenMP", "NumPy", "numexpr")
        ]
        rows.append([case, times["Kiln"] * 1e3, *gains])
    header = ["Case", "Kiln (ms)", "Against OpenMP", "Against NumPy", "Against numexpr"]
    bench.table(f"Tensors of {SIDE} x {SIDE} floats", header, rows)
    bench.goal("Least speed against the OpenMP loop", min(row[2] for row in rows), at_least=0.95)
    for who, column, goal in (("NumPy", 3, 3), ("numexpr", 4, 2)):
        mean = statistics.geometric_mean(row[column] for row in rows if row[column])
        bench.goal(f"Speed against {who}, geometric mean", mean, at_least=goal)
    return [row[0] for row in rows]


def compare_overheads(bench: Bench, cases: list[str]) -> None:
    rows: list[Row] = []
    for case in cases:
        first = functools.partial(seconds, bench, "first", case, SMALL_SIDE)
        first()
        times = bench.best_times(
            {
                "compiled": functools.partial(first, env={"KILN_CACHE_SIZE": "0"}),
                "cached": first,
                "repeat": functools.partial(seconds, bench, "repeat", case, SMALL_SIDE),
            }
        )
        rows.append([case, times["compiled"] * 1e3, times["cached"] * 1e3, times["repeat"] * 1e6])
    header = ["Case", "First (ms)", "From the disk cache (ms)", "A repeat, beyond a plain launch (µs)"]
    bench.table("The cost of an evaluation", header, rows)
    for column, (what, goal) in enumerate(zip(header[1:], (300, 10, 5), strict=True), 1):
        bench.goal(f"{what}, the most", max(row[column] for row in rows), at_most=goal)


def run(bench: Bench) -> None:
    programs = bench.source / "programs"
    bench.run("gcc", "-O3", "-march=native", "-fopenmp", "-c", programs / "tensor_loops.c")
    openmp = bench.run("gcc", "-print-file-name=libgomp.so").strip()
    sources = [programs / "tensors.c", "tensor_loops.o", openmp]
    bench.run(bench.kilncc, "-O2", "--targets=host", *sources, "-lkiln-tensor", "-o", "tensors")
    with tempfile.TemporaryDirectory() as folder:
        compare_overheads(bench, compare_speed(bench, folder))
