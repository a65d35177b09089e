"""Times the kernels of cases.c in several runtimes at once. Each runs in a process of its own, a "timer"."""

import functools
import os
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from report import Bench, BenchError, Environment

PEER_NAMES = {"pocl": "PoCL", "intel": "Intel", "ispc": "ISPC", "scalar": "Scalar", "gcc": "gcc"}
# The sets for the host alone, and their folders in kernels/.
CPU_SETS = {"cpu": "cpu", "matvec": "cpu", "host-held-out": "host_held_out"}
# By the CPU's flag: ISPC's two widths for lanes of 32 bits, and the one that replaces the second for lanes of a byte.
ISPC_TARGETS = {
    "avx512vl": ("avx512skx-i32x16", "avx512skx-i32x8", "avx512skx-i8x64"),
    "avx2": ("avx2-i32x8", "avx2-i32x16", "avx2-i8x32"),
}
ISPC_BYTE_KERNELS = {"edit_distance", "motion_search"}


@dataclass
class Case:
    name: str
    kernel: str
    set: str
    memory_bound: bool


@dataclass
class Contender:
    command: Sequence[str | Path]
    env: Environment = field(default_factory=dict)
    scale: float = 1
    # "given" is the case's group size, and "free" the runtime's own choice. The faster one counts.
    groups: tuple[str, ...] = ("given",)


@dataclass
class Result:
    seconds: float
    work: float


class Timer:
    """The other end of timers/main.c."""

    def __init__(self, name: str, contender: Contender) -> None:
        self.name = name
        self.process = subprocess.Popen(
            contender.command,
            env=os.environ | contender.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def ask(self, request: str) -> list[str]:
        assert self.process.stdout
        with suppress(BrokenPipeError):
            print(request, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline().split()
        if not answer:
            raise BenchError(f"{self.name} ended with status {self.process.wait()} at '{request}'")
        return answer

    def time(self, groups: str) -> float:
        time.sleep(0.005)  # The last contender's threads may spin for a moment before they sleep.
        return float(self.ask(f"time {groups}")[0])

    def close(self) -> None:
        self.process.communicate()


def measure_case(
    bench: Bench, case: Case, contenders: dict[str, Contender], timers: dict[str, Timer], is_close: bool
) -> dict[str, Result]:
    work, runs = {}, {}
    for name, contender in contenders.items():
        amount, any_group, _ = timers[name].ask(f"load {case.name} {contender.scale * bench.options.scale}")
        work[name] = float(amount)
        for groups in contender.groups if int(any_group) else ["given"]:
            timers[name].ask(f"check {groups}")
            runs[name, groups] = functools.partial(timers[name].time, groups)
    times = bench.median_times(runs) if is_close else bench.best_times(runs)
    return {name: Result(min(t for (who, _), t in times.items() if who == name), work[name]) for name in work}


def measure(
    bench: Bench, cases: list[Case], contenders: dict[str, Contender], is_close: bool = False
) -> dict[str, dict[str, Result]]:
    """Checks and times each case. Gives results[case name][contender name]."""
    with ExitStack() as stack:
        timers = {}
        for name, contender in contenders.items():
            timers[name] = Timer(name, contender)
            stack.callback(timers[name].close)
        return {case.name: measure_case(bench, case, contenders, timers, is_close) for case in cases}


def source_files(bench: Bench, *patterns: str) -> list[Path]:
    return [path for pattern in patterns for path in bench.source.glob(pattern)]


@functools.cache
def common_objects(bench: Bench) -> list[Path]:
    headers = source_files(bench, "*.h", "timers/*.h", "kernels/**/*.h")
    return [
        bench.make(f"{source.stem}.o", "gcc", "-O2", "-DBENCH_WITH_CPU_CASES", "-c", source, reads=headers)
        for source in source_files(bench, "cases.c", "timers/main.c")
    ]


def timer_inputs(bench: Bench, name: str) -> list[str | Path]:
    """The name is that of a file in timers/. After a dash, it may say which build of that file this is."""
    return [bench.source / "timers" / f"{name.partition('-')[0]}.c", *common_objects(bench), "-lm"]


def build_timer(bench: Bench, name: str, *flags: str | Path) -> Path:
    return bench.make(f"time-{name}", "gcc", "-O2", *timer_inputs(bench, name), *flags)


def loop_timer(bench: Bench, name: str, *flags: str) -> Path:
    memory = bench.source / "timers/host_memory.c"
    return build_timer(bench, name, *flags, "-march=native", "-fopenmp", memory)


def openmp_timer(bench: Bench, level: str = "-O3") -> Path:
    return loop_timer(bench, f"openmp{level}", level)


@functools.cache
def selected_cases(bench: Bench) -> list[Case]:
    listing = map(str.split, bench.run(openmp_timer(bench), "list").splitlines())
    cases = [Case(name, kernel, kind, bound == "memory") for name, kernel, kind, bound in listing]
    if not bench.options.kernels:
        return cases
    wanted = set(bench.options.kernels.split(","))
    known = {word for case in cases for word in (case.name, case.kernel, case.set)}
    if wanted - known:
        raise BenchError(f"no kernel '{min(wanted - known)}'; there are {', '.join(sorted(known))}")
    return [case for case in cases if wanted & {case.name, case.kernel, case.set}]


def cases_in(bench: Bench, *sets: str) -> list[Case]:
    return [case for case in selected_cases(bench) if case.set in sets]


def cases_for(bench: Bench, target: str) -> list[Case]:
    return [case for case in selected_cases(bench) if target == "host" or case.set not in CPU_SETS]


def kernel_file(bench: Bench, case: Case, suffix: str) -> Path:
    return bench.source / "kernels" / CPU_SETS.get(case.set, "") / (case.kernel + suffix)


@functools.cache
def kiln_timer(bench: Bench, target: str) -> Path:
    sources = sorted({kernel_file(bench, case, ".c") for case in cases_for(bench, target)})
    flags = ["-O2", f"--targets={target}", "-rdynamic", *bench.options.flags]
    timer = bench.work / f"time-kiln-{target}"
    bench.run(bench.kilncc, *flags, *sources, *timer_inputs(bench, "kiln"), "-o", timer)
    return timer


def kiln(
    bench: Bench, env: Environment | None = None, scale: float = 1, groups: tuple[str, ...] = ("given",)
) -> Contender:
    return Contender([kiln_timer(bench, "host")], {"KILN_DEVICE": "host"} | (env or {}), scale, groups)


@functools.cache
def kiln_and_glsl(bench: Bench, stand_in: str) -> dict[str, Contender]:
    """The kernels and their GLSL twins, on one Vulkan driver."""
    settings = bench.stand_in(stand_in)
    glslang = [bench.build / "env-vulkan/bin/glslang", "--target-env", "vulkan1.2"]
    for case in cases_for(bench, "vulkan"):
        bench.run(*glslang, kernel_file(bench, case, ".comp"), "-o", f"{case.name}.spv")
    twins = build_timer(bench, "vulkan", f"-I{bench.build / 'khronos'}")
    return {
        "Kiln": Contender([kiln_timer(bench, "vulkan")], settings),
        "GLSL": Contender([twins, bench.work], settings),
    }


def on_bound_threads(*command: Path) -> Contender:
    # Unbound threads can share one core for a whole short run.
    return Contender(command, {"OMP_PROC_BIND": "true"})


def openmp(bench: Bench, level: str = "-O3") -> Contender:
    return on_bound_threads(openmp_timer(bench, level))


def ispc_targets(bench: Bench, case: Case) -> tuple[str, str]:
    for flag, (native, other, for_bytes) in ISPC_TARGETS.items():
        if flag in bench.cpu_flags:
            return native, for_bytes if case.kernel in ISPC_BYTE_KERNELS else other
    raise BenchError("the ISPC kernels need AVX2; leave ispc out of --peers")


def ispc(bench: Bench, cases: list[Case], choice: int) -> Contender:
    """Each kernel for the first or the second of its ispc_targets()."""
    compiler = bench.build / "env-ispc/bin/ispc"
    headers = source_files(bench, "kernels/**/*.isph")
    folder = f"ispc-{choice}"
    (bench.work / folder).mkdir(exist_ok=True)
    for case in cases:
        flags = ["-O3", "--pic", "--wno-perf", f"--target={ispc_targets(bench, case)[choice]}"]
        source = kernel_file(bench, case, ".ispc")
        code = bench.make(f"{folder}/{case.kernel}.o", compiler, *flags, source, reads=headers)
        bench.make(f"{folder}/{case.kernel}.so", "gcc", "-shared", code, "-lm")
    return on_bound_threads(loop_timer(bench, "ispc"), bench.work / folder)


def opencl_flags(bench: Bench) -> list[str | Path]:
    loader = Path(os.environ["KILN_OPENCL_LIBRARY"])
    return [f"-idirafter{bench.build / 'env/include'}", loader, f"-Wl,-rpath,{loader.parent}"]


def peers(bench: Bench, env: Environment | None = None, folder: Path | None = None) -> dict[str, Contender]:
    """The OpenCL runtimes among the chosen peers."""
    drivers = {
        "pocl": bench.build / "env/etc/OpenCL/vendors/pocl.icd",
        "intel": bench.build / "env-intel/etc/OpenCL/vendors/intel-ocl-cpu.icd",
    }
    found = {}
    for peer in filter(drivers.__contains__, bench.options.peers):
        command = [build_timer(bench, "opencl", *opencl_flags(bench)), folder or bench.source / "kernels"]
        choice = {"OCL_ICD_VENDORS": str(drivers[peer])}
        found[PEER_NAMES[peer]] = Contender(command, choice | (env or {}), groups=("given", "free"))
    return found
