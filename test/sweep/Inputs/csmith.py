"""Runs Csmith's random programs as kernels, and compares their checksums with gcc's.

    tools/dev exec python test/sweep/Inputs/csmith.py --count 5000 --results /tmp/csmith.txt

A seed is passed over if its program is too small or large, runs too long, or has a misaligned access.
"""

import argparse
import itertools
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import batches

SIZES = {
    "funcs": 2,
    "block-depth": 3,
    "expr-complexity": 5,
    "array-dim": 2,
    "array-len-per-dim": 4,
    "struct-fields": 6,
}
OPTIONS = [
    "--concise",
    "--no-argc",
    *(word for name, most in SIZES.items() for word in (f"--max-{name}", str(most))),
]
SOURCE_BYTES = range(2000, 10000)
FLAGS = ["-w", f"-I{batches.HERE}", "-idirafter", "/usr/include/csmith"]
HEADER = '#include "csmith_program.h"\n'
SEEDS_PER_BATCH = 120
PASSED_OVER = "-"  # in place of a device


class Program(NamedTuple):
    seed: int
    source: str
    checksum: str


def generate(seed, folder):
    """With names of its own, so that many fit in one file. Csmith leaves a file in its working folder."""
    command = ["csmith", "--seed", str(seed), *OPTIONS]
    text = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    text = re.sub(r"\b(g_\d+|func_\d+|[SU]\d+|__undefined)\b", rf"p{seed}_\1", text)
    text = re.sub(r"int main ?\(void\)", f"static uint64_t p{seed}_checksum(void)", text)
    call = f"p{seed}_func_1();"
    return (
        text.replace('#include "csmith.h"', "").replace(call, "")
        + f"static void p{seed}(void) {{ {call} }}\n"
    )


def usable_programs(seeds):
    with tempfile.TemporaryDirectory(prefix="kiln-csmith-") as name:
        folder = Path(name)
        sources = {seed: text for seed in seeds if len(text := generate(seed, folder)) in SOURCE_BYTES}
        rows = "".join(f"{{{seed}, p{seed}_checksum, p{seed}}}, " for seed in sources)
        table = f"const struct reference references[] = {{{rows}{{0}}}};\n"
        (folder / "programs.c").write_text(HEADER + "".join(sources.values()) + table)
        watched = [
            "-fsanitize-coverage=trace-pc",
            "-fsanitize=alignment",
            "-fsanitize-undefined-trap-on-error",
        ]
        subprocess.run(["gcc", *FLAGS, *watched, "-c", "programs.c"], cwd=folder, check=True)
        subprocess.run(["gcc", batches.HERE / "csmith_reference.c", "programs.o"], cwd=folder, check=True)
        output = subprocess.run([folder / "a.out"], capture_output=True, text=True, check=True).stdout
    return [
        Program(int(seed), sources[int(seed)], checksum)
        for seed, checksum in map(str.split, output.splitlines())
    ]


def prepare(folder, programs):
    text, rows = "#include <kiln/kernel.h>\n" + HEADER, ""
    for seed, source, checksum in programs:
        text += f"{source}KILN_KERNEL void kernel{seed}(uint64_t *checksum) {{\n"
        text += f"    p{seed}();\n    *checksum = p{seed}_checksum();\n}}\n"
        rows += f"    {{{seed}, p{seed}_checksum, kernel{seed}, {checksum}}},\n"
    (folder / "programs.c").write_text(f"{text}const struct program programs[] = {{\n{rows}    {{0}},\n}};\n")
    return [*FLAGS, folder / "programs.c", batches.HERE / "csmith_main.c"], programs


class Results:
    """A line for each seed and device: "SEED DEVICE FAULT", with no fault if it agreed. A later line counts."""

    def __init__(self, path):
        self.path, self.faults = path, {}
        for line in path.read_text().splitlines() if path and path.exists() else []:
            seed, device, fault = line.split(" ", 2)
            self.faults[int(seed), device] = fault

    def add(self, seed, device, fault=""):
        self.faults[seed, device] = fault
        if fault:
            print(f"{device}: seed {seed} => {fault}", flush=True)
        if self.path:
            with self.path.open("a") as file:
                file.write(f"{seed} {device} {fault}\n")

    def is_settled(self, seed, device, again):
        return (seed, device) in self.faults and not (again and self.faults[seed, device])


def check_batch(options, results, seeds, most):
    """Returns the seeds that count, at most that many."""

    def is_open(seed, devices):
        return (seed, PASSED_OVER) not in results.faults and not all(
            results.is_settled(seed, device, options.again) for device in devices
        )

    wanted = [seed for seed in seeds if is_open(seed, options.devices)]
    programs = usable_programs(wanted) if wanted else []
    for seed in sorted({*wanted} - {program.seed for program in programs}):
        results.add(seed, PASSED_OVER)
    counted = [seed for seed in seeds if (seed, PASSED_OVER) not in results.faults][:most]
    programs = [program for program in programs if program.seed in counted]
    devices = [
        device for device in options.devices if any(is_open(program.seed, [device]) for program in programs)
    ]
    for device, program, fault in batches.verdicts(options, programs, prepare, devices) if devices else []:
        results.add(program.seed, device, fault)
    return counted


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    batches.add_options(parser, "host,cuda,opencl")
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="how many programs")
    parser.add_argument(
        "--results", type=Path, metavar="FILE", help="keeps the results, so that a later run goes on"
    )
    parser.add_argument("--again", action="store_true", help="repeat those that failed in an earlier run")
    options = parser.parse_args()
    if options.write:
        found = (usable_programs(range(first, first + 10)) for first in itertools.count(options.first, 10))
        batches.keep(
            options.write,
            list(itertools.islice(itertools.chain.from_iterable(found), options.count)),
            prepare,
        )
        return 0

    results, counted, first = Results(options.results), [], options.first
    while missing := options.count - len(counted):
        seeds = range(first, first + min(SEEDS_PER_BATCH, 2 * missing))
        counted += check_batch(options, results, seeds, missing)
        first = seeds.stop
        faults = Counter(
            device for seed in counted for device in options.devices if results.faults[seed, device]
        )
        print(f"{len(counted)} of {options.count} programs; faults: {dict(faults) or 'none'}", flush=True)
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
