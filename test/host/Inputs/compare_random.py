"""Builds random kernels, and checks that their vector code gives exactly the results of their scalar code."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

import random_kernels
from random_tiles import TileKernel

HERE = Path(__file__).resolve().parent
CPU_FLAGS = {"avx512": "avx512vl", "avx2": "avx2", "neon": "asimd", "baseline": None}
# A kernel of which only a part is vectorised has other words before its name.
VECTORISED = re.compile(r"remark: kernel '(\w+)' is vectorised")
UNROLLED = re.compile(r"remark: kernel '(\w+)' keeps shared memory in registers")
EMULATED = re.compile(r"remark: the sub-groups of kernel '(\w+)' are emulated")


def build(options, source, name, flags):
    """Gives the program, and the number of its kernels that are vectorised throughout."""
    program = options.work / name
    targets = "--targets=host" + f",{options.device}" * bool(options.device)
    command = [*options.compiler, targets, f"--arch={options.level}", "-ffp-contract=off", "-w"]
    command += [
        "-Rpass=kiln",
        "-Rpass-missed=kiln",
        f"-I{HERE}",
        *flags,
        source,
        options.work / "main.o",
        "-o",
        program,
    ]
    environment = {key: value for key, value in os.environ.items() if key != "KILN_TEST_SHAPES"}
    if options.shapes:
        environment["KILN_TEST_SHAPES"] = options.shapes
    result = subprocess.run(command, env=environment, stderr=subprocess.PIPE, text=True, check=False)
    if result.returncode:
        sys.exit(f"{result.stderr}{source} does not compile")
    wanted = UNROLLED if options.tiles else VECTORISED
    return program, len(set(wanted.findall(result.stderr)) - set(EMULATED.findall(result.stderr)))


def run(program, isa, device="host"):
    """Gives a line for each kernel that has finished."""
    environment = os.environ | {"KILN_HOST_ISA": isa, "KILN_DEVICE": device}
    result = subprocess.run(
        [program], env=environment, stdout=subprocess.PIPE, text=True, timeout=300, check=False
    )
    return result.stdout.splitlines()


def faults(options, seeds, source, program):
    scalar = run(program, "baseline")
    others = {f"the code for {options.level}": run(program, options.level)}
    if options.device:
        others[f"the device {options.device}"] = run(program, options.level, options.device)
    if options.debug:
        unoptimised, _ = build(options, source, "debug", ["-O0", "-g"])
        others["the unoptimised build"] = run(unoptimised, "baseline")
    for name, lines in others.items():
        for seed, expected, got in zip(seeds, scalar, lines):
            if got != expected:
                yield f"seed {seed}: {name} differs from scalar code"
        finished = min(len(scalar), len(lines))
        if finished < len(seeds):
            yield f"seed {seeds[finished]}: scalar code or {name} did not finish"


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the programs; the last one stays there")
    parser.add_argument("--kilncc", default="kilncc")
    parser.add_argument("--emulated", action="store_true", help="for AArch64, under 'tools/dev on aarch64'")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--size", type=int, default=9, help="about the most statements in a kernel")
    parser.add_argument("--batch", type=int, default=50, help="kernels in one program")
    code = parser.add_mutually_exclusive_group()
    code.add_argument("--level", choices=CPU_FLAGS, help="the instruction set; default: this CPU's best")
    code.add_argument(
        "--shapes",
        choices=["avx2", "avx512", "neon"],
        help="force this level's vector shapes even where they are slower; AVX-512's as AVX2 instructions",
    )
    parser.add_argument(
        "--vectorised", type=int, default=0, metavar="PERCENT", help="fail if fewer kernels are vectorised"
    )
    parser.add_argument("--debug", action="store_true", help="also compare with a build at -O0 -g")
    parser.add_argument("--device", help="also compare with this platform, whose stand-in must be set up")
    parser.add_argument(
        "--warps", type=int, default=15, metavar="PERCENT", help="of the kernels that use sub-groups"
    )
    parser.add_argument(
        "--tiles", action="store_true", help="kernels for unrolled groups; only those count as vectorised"
    )
    options = parser.parse_args()
    options.compiler = [options.kilncc, *["--target=aarch64-linux-gnu"] * options.emulated]
    flags = ["asimd"] if options.emulated else Path("/proc/cpuinfo").read_text().split()
    levels = [level for level, flag in CPU_FLAGS.items() if not flag or flag in flags]
    options.level = "avx2" if options.shapes == "avx512" else options.shapes or options.level or levels[0]
    if options.level not in levels:
        parser.error(f"this CPU has no {options.level}, so scalar code would be compared with itself")
    if options.count < 1 or options.batch < 1:
        parser.error("--count and --batch must be positive")
    return options


def main():
    options = parse_options()
    options.work.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        [*options.compiler, "-O2", "-c", HERE / "random_main.c", "-o", options.work / "main.o"], check=True
    )
    seeds = range(options.first, options.first + options.count)
    source = options.work / "kernels.c"
    found = vectorised = 0
    for start in range(0, len(seeds), options.batch):
        batch = seeds[start : start + options.batch]
        kernels = [
            TileKernel(seed, options.size, not options.device)
            if options.tiles
            else random_kernels.Kernel(seed, options.size, options.warps, not options.device)
            for seed in batch
        ]
        source.write_text(random_kernels.program(kernels))
        program, count = build(options, source, "optimised", ["-O2"])
        vectorised += count
        for fault in faults(options, batch, source, program):
            print(fault, flush=True)
            found += 1
        print(f"{start + len(batch)} kernels, {vectorised} vectorised, {found} faults", flush=True)
    if 100 * vectorised < options.vectorised * len(seeds):
        sys.exit(f"only {vectorised} of {len(seeds)} kernels are vectorised, under {options.vectorised}%")
    return found > 0


if __name__ == "__main__":
    sys.exit(main())
