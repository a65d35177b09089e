"""Run the host's AVX-512 code on a CPU that Bochs emulates.

Each program is built and run here first. In the emulator it must succeed too, and print the same.
"""

import argparse
import difflib
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cases
import download
import guest

HERE = Path(__file__).resolve().parent
TESTS = HERE.parent
RANDOM = TESTS / "host/Inputs"
ON_HOST = re.compile(r"%on-host(?! not )|%on-each-platform|%run-everywhere")
DEFAULT_TESTS = ["conformance", "host/lanes.c", "language"]
KERNELS_IN_A_PROGRAM = 50
TOO_SLOW = "more_items_than_an_int_counts"  # 2^31 work-items in scalar code take minutes there


def host_tests(names: Sequence[str]) -> Iterator[Path]:
    for name in names:
        files = sorted((TESTS / name).iterdir()) if (TESTS / name).is_dir() else [TESTS / name]
        tests = [file for file in files if file.is_file() and file.suffix in (".c", ".test")]
        tests = [file for file in tests if ON_HOST.search(file.read_text())]
        if not tests:
            sys.exit(f"test-avx512: no test in {TESTS / name} runs on the host")
        yield from (file.relative_to(TESTS) for file in tests)


def add_tests(folder: Path, build: Path, names: Sequence[str], jobs: int) -> None:
    recorder = shlex.join([sys.executable, str(HERE / "cases.py"), str(folder), f"SKIP_TEST={TOO_SLOW}"])
    print(f"Skipping {TOO_SLOW}, which is too slow to emulate.", flush=True)
    tests = [build / "test" / test for test in host_tests(names)]
    params = ["--param=devices=host", f"--param=host-wrapper={recorder}"]
    subprocess.run(["lit", "-sv", f"-j{jobs}", *params, *tests], check=True)
    for test in tests:
        if not any(folder.glob(f"{test.parent.name}-{test.name}*")):
            sys.exit(f"test-avx512: {test.name} is unsupported here, or gave no program that Bochs can run")


def compile_for_avx512(program: Path, *arguments: str | Path) -> None:
    flags = ["--targets=host", "--arch=avx512", "-O2"]
    subprocess.run(["kilncc", *flags, *arguments, "-o", program], check=True)


def add_random_kernels(folder: Path, seeds: range, size: int) -> None:
    """The expected output is that of the scalar code."""
    sys.path.append(str(RANDOM))
    import random_kernels  # type: ignore[import-not-found]

    program = folder.parent / f"random-{seeds[0]}-{seeds[-1]}"
    source = program.with_suffix(".c")
    source.write_text(random_kernels.program(seeds, size))
    compile_for_avx512(program, "-ffp-contract=off", "-w", f"-I{RANDOM}", source, RANDOM / "random_main.c")
    start = time.monotonic()
    output = subprocess.check_output([program], env=os.environ | {"KILN_HOST_ISA": "baseline"})
    cases.add(folder / program.name, program, "./program", output, time.monotonic() - start)


def make_level_case(work: Path) -> Path:
    """Has all three levels, as the tests' programs do, and expects the runtime to choose the highest."""
    compile_for_avx512(work / "level", "--arch=avx2,avx512", HERE / "level.c")
    cases.add(work / "0-level", work / "level", "./program", b"avx512\n")
    return work / "0-level"


def fault(case: Path, result: guest.Result) -> str | None:
    expected = (case / "output").read_bytes()
    if result.status == 0 and result.output == expected:
        return None
    here, there = (text.decode(errors="replace").splitlines() for text in (expected, result.output))
    changes = list(difflib.unified_diff(here, there, "here", "emulated", n=0, lineterm=""))
    status = "killed, as at the time limit" if result.status == 128 + 9 else f"status {result.status}"
    return "\n    ".join([status, *changes[:20], *result.errors.decode(errors="replace").splitlines()])


def report(case: Path, result: guest.Result | None) -> bool:
    problem = fault(case, result) if result else "no result: the emulator stopped or ran out of time"
    if problem or not result:
        print(f"FAILED {case.name}: {problem}", flush=True)
        return False
    has_avx512 = any(re.search(rb"\.avx512\.\d", file.read_bytes()) for file in case.iterdir())
    note = "" if has_avx512 else " (it has no AVX-512 kernel)"
    print(f"passed {case.name} in {result.seconds} s{note}", flush=True)
    return True


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/dev test-avx512", description=__doc__)
    add = parser.add_argument
    add("--tests", nargs="*", default=DEFAULT_TESTS, help=f"files or folders of test/; {DEFAULT_TESTS}")
    add("--first", type=int, default=0, help="the first random kernel's seed")
    add("--count", type=int, default=200, help="the number of random kernels; %(default)s")
    add("--size", type=int, default=5, help="about the most statements in one; %(default)s")
    add("--jobs", type=int, default=os.cpu_count(), help="the cores to use; all")
    add("--timeout", type=int, default=120, help="the emulated seconds for each program; %(default)s")
    add("--build", type=Path, required=True, help=argparse.SUPPRESS)
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    if not all(map(shutil.which, ["apt-get", "g++", "xorriso"])):
        sys.exit("test-avx512: this needs Debian, with its packages g++ and xorriso")
    system, work = options.build / "emulated-cpu/system", options.build / "emulated-cpu/run"
    download.make_system(system, options.jobs)
    shutil.rmtree(work, ignore_errors=True)
    folder = work / "cases"
    folder.mkdir(parents=True)

    if options.tests:
        add_tests(folder, options.build, options.tests, options.jobs)
    seeds = range(options.first, options.first + options.count)
    batches = [seeds[i : i + KERNELS_IN_A_PROGRAM] for i in range(0, len(seeds), KERNELS_IN_A_PROGRAM)]
    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(lambda batch: add_random_kernels(folder, batch, options.size), batches))
    level = make_level_case(work)

    # Dealing out the longest first keeps the emulators about equally busy.
    ordered = sorted(folder.iterdir(), key=lambda case: -float((case / "seconds").read_text()))
    jobs = max(1, min(options.jobs, len(ordered)))
    print(f"Emulating {len(ordered)} programs. The logs are in {work}/guest-*.", flush=True)

    def emulate(job: int) -> list[bool]:
        share = [level, *sorted(ordered[job::jobs])]
        results = guest.run(work / f"guest-{job}", system, share, options.timeout)
        return [report(case, results.get(case.name)) for case in share]

    with ThreadPoolExecutor(jobs) as pool:
        verdicts = [verdict for share in pool.map(emulate, range(jobs)) for verdict in share]
    print(f"{verdicts.count(True)} passed and {verdicts.count(False)} failed, on an emulated AVX-512 CPU")
    return not all(verdicts)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except subprocess.CalledProcessError as error:
        sys.exit(f"test-avx512: {Path(error.cmd[0]).name} failed")
