"""Compute-bound kernels on one host thread and on two."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from statistics import harmonic_mean, median

from contenders import Case, Timer, cases_in, kiln
from report import Bench, Row


def time_apart(timers: list[Timer]) -> float:
    """What two threads would take if they shared nothing but the machine."""
    with ThreadPoolExecutor() as pool:
        return float(harmonic_mean(pool.map(lambda timer: timer.time("given"), timers))) / len(timers)


def measure_case(bench: Bench, case: Case, timers: list[Timer]) -> Row:
    for timer in timers:
        timer.ask(f"load {case.name} {bench.options.scale}")
        timer.ask("check given")
    runs = {
        "one": lambda: timers[0].time("given"),
        "two": lambda: timers[1].time("given"),
        "apart": lambda: time_apart(timers[2:]),
    }
    one, two, apart = bench.take_turns(runs, bench.many_turns).values()
    gains = [median(alone / both for alone, both in zip(one, times, strict=True)) for times in (two, apart)]
    return [case.name, median(one) * 1e3, median(two) * 1e3, *gains]


def run(bench: Bench) -> None:
    cases = [case for case in cases_in(bench, "core") if not case.memory_bound]
    if not cases:
        return
    contenders = [kiln(bench, {"KILN_THREADS": str(n)}) for n in (1, 2)]
    for cpu in sorted(os.sched_getaffinity(0))[:2]:
        contenders.append(replace(contenders[0], command=["taskset", "-c", str(cpu), *contenders[0].command]))
    with ExitStack() as stack:
        timers = [Timer("Kiln", contender) for contender in contenders]
        for timer in timers:
            stack.callback(timer.close)
        rows = [measure_case(bench, case, timers) for case in cases]
    bench.table("Threads", ["Kernel", "One (ms)", "Two (ms)", "Gain", "Gain of two processes"], rows)
    bench.goal("Least gain from a second thread", min(row[3] for row in rows), at_least=1.8)
