"""Compile time against nvcc: the kernels to PTX, and a whole program."""

import functools
from pathlib import Path
from statistics import geometric_mean

from contenders import Case, cases_in, kernel_file
from report import Bench, BenchError, Row


def compare(bench: Bench, name: str, kiln_words: list[str | Path], nvcc_words: list[str | Path]) -> Row:
    times = bench.best_times(
        {
            "kilncc": functools.partial(bench.seconds, bench.kilncc, "-O2", *kiln_words),
            "nvcc": functools.partial(bench.seconds, "nvcc", *nvcc_words),
        }
    )
    return [name, times["kilncc"] * 1e3, times["nvcc"] * 1e3, times["nvcc"] / times["kilncc"]]


def compare_ptx(bench: Bench, case: Case) -> Row:
    row = compare(
        bench,
        case.name,
        ["--emit=ptx", kernel_file(bench, case, ".c"), "-o", "kiln.ptx"],
        ["-ptx", kernel_file(bench, case, ".cu"), "-o", "nvcc.ptx"],
    )
    for output in ("kiln.ptx", "nvcc.ptx"):
        if f".entry {case.name}(" not in (bench.work / output).read_text():
            raise BenchError(f"{output} lacks the kernel {case.name}")
    return row


def compare_programs(bench: Bench) -> Row:
    saxpy = bench.source / "programs" / "saxpy"
    row = compare(
        bench,
        "saxpy",
        ["--targets=cuda,opencl,vulkan,host", saxpy.with_suffix(".c"), "-o", "saxpy-kiln"],
        [saxpy.with_suffix(".cu"), "-o", "saxpy-nvcc"],
    )
    if bench.run("./saxpy-kiln") != "12\n":
        raise BenchError("saxpy gives a wrong result")
    return row


def run(bench: Bench) -> None:
    columns = ["kilncc (ms)", "nvcc (ms)", "nvcc / kilncc"]
    rows = [compare_ptx(bench, case) for case in cases_in(bench, "core", "launch")]
    if rows:
        mean = geometric_mean(row[-1] for row in rows)
        bench.table("Compiling to PTX", ["Kernel", *columns], [*rows, ["geometric mean", None, None, mean]])
        bench.goal("Speed over nvcc's", mean, at_least=3.5)

    row = compare_programs(bench)
    bench.table("Building a program with all targets", ["Program", *columns], [row])
    bench.goal("Speed over nvcc's", row[-1], at_least=3)
