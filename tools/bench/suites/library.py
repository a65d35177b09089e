"""Build, load and run time of kernels that call most of Monocypher, against plain clang's."""

import importlib
import shutil
import subprocess
import sys
from pathlib import Path

from report import Bench, BenchError, Row

TARGETS = ["cuda", "opencl", "vulkan", "host"]


def fetch(bench: Bench) -> Path:
    """Debian has no package of Monocypher, but its OpenTTD has the C file under a C++ name."""
    source = bench.work / "monocypher/monocypher.c"
    if source.exists():
        return source
    sys.path.append(str(bench.root / "tools/stand-ins"))
    debian_packages = importlib.import_module("debian_packages")
    shutil.rmtree(source.parent, ignore_errors=True)
    try:
        debian_packages.unpack_sources(source.parent, "trixie", ["openttd"])
    except (OSError, subprocess.CalledProcessError) as error:
        raise BenchError(f"cannot fetch Monocypher from Debian: {error}") from error
    for name, copy in [("monocypher.h", source.with_suffix(".h")), ("monocypher.cpp", source)]:
        shutil.copy(source.parent / "openttd/src/3rdparty/monocypher" / name, copy)
    for folder in ["apt", "openttd"]:
        shutil.rmtree(source.parent / folder)
    return source


def least_cost(bench: Bench, *command: object) -> float:
    return min(bench.cost(*command)[0] for _ in range(min(bench.options.rounds, 3)))


def time_kernels(bench: Bench, target: str) -> list[Row]:
    """The program fails if a result differs from the host's."""
    uncached = {"POCL_KERNEL_CACHE": "0", "MESA_SHADER_CACHE_DISABLE": "true", "KILN_CACHE_SIZE": "0"}
    settings = bench.stand_in(target) | uncached
    rows: list[Row] = []
    for line in bench.run(f"./cryptography-{target}", 32, env=settings).splitlines():
        name, *times = line.split()
        first, second, plain = map(float, times)
        rows.append([name, target, max(first - second, 0.0), second * 1e3, second / plain])
    return rows


def run(bench: Bench) -> None:
    library = fetch(bench)
    sources = ["-O2", f"-I{library.parent}", bench.source / "programs/cryptography.c", library]
    system = ["--no-default-config", "--sysroot=/", "--target=x86_64-linux-gnu", f"-I{bench.root}/include"]
    plain = least_cost(bench, "clang", *system, "-c", *sources)
    builds: list[Row] = []
    for target in TARGETS:
        time = least_cost(
            bench, bench.kilncc, f"--targets={target}", *sources, "-o", f"cryptography-{target}"
        )
        builds.append([target, time, plain, time / plain])
    bench.table("Building Monocypher", ["Target", "kilncc (s)", "clang (s)", "kilncc / clang"], builds)
    bench.goal("Processor time over clang's", max(row[3] for row in builds), at_most=3)
    columns = ["Kernel", "Device", "Loading (s)", "Running (ms)", "Over a plain loop's time"]
    runs = [row for target in ("host", "opencl", "vulkan") for row in time_kernels(bench, target)]
    bench.table("Running it", columns, runs)
