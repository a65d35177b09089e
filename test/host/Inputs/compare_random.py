"""Builds random kernels, and checks that their vector code gives exactly the results of their scalar code."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import random_kernels

HERE = Path(__file__).resolve().parent


def build(options, source, name, flags, shapes):
    program = options.work / name
    command = [
        options.kilncc,
        "--targets=host",
        "--arch=avx2",
        "-ffp-contract=off",
        "-w",
        f"-I{HERE}",
        *flags,
    ]
    environment = os.environ | ({} if shapes == "users" else {"KILN_TEST_SHAPES": shapes})
    subprocess.run([*command, source, options.work / "main.o", "-o", program], env=environment, check=True)
    return program


def run(program, isa):
    """Gives a line for each kernel that has finished."""
    environment = os.environ | {"KILN_HOST_ISA": isa}
    result = subprocess.run(
        [program], env=environment, stdout=subprocess.PIPE, text=True, timeout=300, check=False
    )
    return result.stdout.splitlines()


def faults(options, seeds, shapes):
    source = options.work / "kernels.c"
    source.write_text(random_kernels.program(seeds, options.size))
    program = build(options, source, "optimised", ["-O2"], shapes)
    scalar = run(program, "baseline")
    others = {f"vector code with the shapes of {shapes}": run(program, "avx2")}
    if options.debug:
        others["the unoptimised build"] = run(
            build(options, source, "debug", ["-O0", "-g"], shapes), "baseline"
        )
    for name, lines in others.items():
        for seed, expected, got in zip(seeds, scalar, lines):
            if got != expected:
                yield f"seed {seed}: {name} differs from scalar code"
        finished = min(len(scalar), len(lines))
        if finished < len(seeds):
            yield f"seed {seeds[finished]}: scalar code or {name} did not finish"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the programs; the last one stays there")
    parser.add_argument("--kilncc", default="kilncc")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--size", type=int, default=9, help="about the most statements in a kernel")
    parser.add_argument("--batch", type=int, default=50, help="kernels in one program")
    parser.add_argument(
        "--shapes",
        nargs="+",
        choices=["avx2", "avx512", "users"],
        default=["avx2", "avx512", "users"],
        help="the batches take turns with these; only with the last may the compiler prefer scalar code",
    )
    parser.add_argument("--debug", action="store_true", help="also compare with a build at -O0 -g")
    options = parser.parse_args()

    options.work.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        [options.kilncc, "-O2", "-c", HERE / "random_main.c", "-o", options.work / "main.o"], check=True
    )
    seeds = range(options.first, options.first + options.count)
    found = 0
    for turn, start in enumerate(range(0, len(seeds), options.batch)):
        for fault in faults(
            options, seeds[start : start + options.batch], options.shapes[turn % len(options.shapes)]
        ):
            print(fault, flush=True)
            found += 1
        print(f"{min(start + options.batch, len(seeds))} kernels, {found} faults", flush=True)
    return found > 0


if __name__ == "__main__":
    sys.exit(main())
