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

PEER_NAMES = {"pocl": "PoCL", "intel": "Intel"}


@dataclass
class Case:
    name: str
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


@functools.cache
def common_objects(bench: Bench) -> list[str]:
    bench.run("gcc", "-O2", "-c", bench.source / "cases.c", bench.source / "timers" / "main.c")
    return ["cases.o", "main.o", "-lm"]


@functools.cache
def build_timer(bench: Bench, name: str, compiler: str | Path, *flags: str | Path) -> Path:
    """The name is that of a file in timers/. After a dash, it may say which build of that file this is."""
    source = bench.source / "timers" / f"{name.partition('-')[0]}.c"
    bench.run(compiler, "-O2", source, *flags, *common_objects(bench), "-o", f"time-{name}")
    return bench.work / f"time-{name}"


def openmp_timer(bench: Bench) -> Path:
    return build_timer(bench, "openmp", "gcc", "-O3", "-march=native", "-fopenmp")


@functools.cache
def selected_cases(bench: Bench) -> list[Case]:
    listing = map(str.split, bench.run(openmp_timer(bench), "list").splitlines())
    cases = [Case(name, kind, bound == "memory") for name, kind, bound in listing]
    if not bench.options.kernels:
        return cases
    wanted = set(bench.options.kernels.split(","))
    known = {case.name for case in cases} | {case.set for case in cases}
    if wanted - known:
        raise BenchError(f"no kernel '{min(wanted - known)}'; there are {', '.join(sorted(known))}")
    return [case for case in cases if wanted & {case.name, case.set}]


def cases_in(bench: Bench, *sets: str) -> list[Case]:
    return [case for case in selected_cases(bench) if case.set in sets]


def kernel_file(bench: Bench, case: Case, suffix: str) -> Path:
    return bench.source / "kernels" / (case.name + suffix)


def kiln_timer(bench: Bench, target: str) -> Path:
    sources = [kernel_file(bench, case, ".c") for case in selected_cases(bench)]
    flags = [f"--targets={target}", "-rdynamic", *bench.options.flags]
    return build_timer(bench, f"kiln-{target}", bench.kilncc, *flags, *sources)


def kiln(
    bench: Bench, env: Environment | None = None, scale: float = 1, groups: tuple[str, ...] = ("given",)
) -> Contender:
    return Contender([kiln_timer(bench, "host")], {"KILN_DEVICE": "host"} | (env or {}), scale, groups)


@functools.cache
def kiln_and_glsl(bench: Bench, stand_in: str) -> dict[str, Contender]:
    """The kernels and their GLSL twins, on one Vulkan driver."""
    settings = bench.stand_in(stand_in)
    glslang = [bench.build / "env-vulkan/bin/glslang", "--target-env", "vulkan1.2"]
    for case in selected_cases(bench):
        bench.run(*glslang, kernel_file(bench, case, ".comp"), "-o", f"{case.name}.spv")
    twins = build_timer(bench, "vulkan", "gcc", f"-I{bench.build / 'khronos'}")
    return {
        "Kiln": Contender([kiln_timer(bench, "vulkan")], settings),
        "GLSL": Contender([twins, bench.work], settings),
    }


def openmp(bench: Bench) -> Contender:
    # Unbound threads can share one core for a whole short run.
    return Contender([openmp_timer(bench)], {"OMP_PROC_BIND": "true"})


def opencl_flags(bench: Bench) -> list[str | Path]:
    loader = Path(os.environ["KILN_OPENCL_LIBRARY"])
    return [f"-idirafter{bench.build / 'env/include'}", loader, f"-Wl,-rpath,{loader.parent}"]


def peers(bench: Bench, env: Environment | None = None) -> dict[str, Contender]:
    toolchain = bench.build / "env"
    command = [build_timer(bench, "opencl", "gcc", *opencl_flags(bench)), bench.source / "kernels"]
    drivers = {
        "pocl": toolchain / "etc/OpenCL/vendors/pocl.icd",
        "intel": bench.build / "env-intel/etc/OpenCL/vendors/intel-ocl-cpu.icd",
    }
    found = {}
    for peer in filter(None, bench.options.peers.split(",")):
        if peer not in drivers:
            raise BenchError(f"no peer '{peer}'; there are {', '.join(drivers)}")
        choice = {"OCL_ICD_VENDORS": str(drivers[peer])}
        found[PEER_NAMES[peer]] = Contender(command, choice | (env or {}), groups=("given", "free"))
    return found
