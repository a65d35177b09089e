"""RADV's machine code against that of the same kernels in GLSL: instructions, registers and scratch. Needs no GPU."""

import os
import re
import subprocess
from dataclasses import dataclass
from statistics import geometric_mean

from contenders import Case, Contender, cases_in, kiln_and_glsl
from report import Bench, BenchError

# These divide floats, or call math functions. GLSL promises less precision for that.
LESS_EXACT_TWINS = {"nbody", "black_scholes", "row_norms"}


@dataclass
class Code:
    instructions: int
    registers: int
    scratch_bytes: int


Pairs = dict[str, tuple[Code, Code]]  # each kernel's code from Kiln and from GLSL


def compile_case(bench: Bench, case: Case, name: str, contender: Contender) -> Code:
    """Launches the kernel, which does not run. Its NIR and machine code stay in the work folder."""
    result = subprocess.run(
        contender.command,
        input=f"load {case.name} 0.01\ntime given\n",
        env=os.environ | contender.env | {"RADV_DEBUG": "cs,nir,asm,shaderstats,nocache"},
        capture_output=True,
        text=True,
        check=False,
    )
    listing = bench.work / f"{case.name}.{name.lower()}.radv"
    listing.write_text(result.stderr)
    counts = [
        re.findall(rf"^{label}: (\d+)$", result.stderr, re.MULTILINE)
        for label in ("Instructions", "VGPRs", "Scratch size")
    ]
    if result.returncode or any(len(found) != 1 for found in counts):
        raise BenchError(f"{name} did not make exactly one pipeline for {case.name}; see {listing}")
    return Code(*(int(found[0]) for found in counts))


def means(pairs: Pairs) -> tuple[float, float]:
    return (
        geometric_mean(kiln.instructions / glsl.instructions for kiln, glsl in pairs.values()),
        geometric_mean(kiln.registers / glsl.registers for kiln, glsl in pairs.values()),
    )


def run(bench: Bench) -> None:
    cases = cases_in(bench, "core", "held-out", "extra")
    pairs: Pairs = {}
    for case in cases:
        kiln, glsl = (compile_case(bench, case, *each) for each in kiln_and_glsl(bench, "radv").items())
        pairs[case.name] = kiln, glsl
    if not pairs:
        return
    rows = [
        [
            name,
            f"{kiln.instructions} / {glsl.instructions}",
            kiln.instructions / glsl.instructions,
            f"{kiln.registers} / {glsl.registers}",
            f"{kiln.scratch_bytes} / {glsl.scratch_bytes}",
        ]
        for name, (kiln, glsl) in pairs.items()
    ]
    header = ["Kernel", "Instructions", "Ratio", "Registers", "Scratch bytes"]
    bench.table("RADV's machine code for navi21, Kiln / GLSL", header, rows)

    selections = {
        "all kernels": pairs.keys(),
        "the same precision": pairs.keys() - LESS_EXACT_TWINS,
        "held out": {case.name for case in cases if case.set == "held-out"},
    }
    for title, names in selections.items():
        if names:
            instructions, registers = means({name: pairs[name] for name in names})
            bench.goal(f"Instructions over GLSL's, geometric mean, {title}", instructions, at_most=1.1)
            bench.goal(f"Registers over GLSL's, geometric mean, {title}", registers, at_most=1.1)
    needless = sum(kiln.scratch_bytes > 0 and glsl.scratch_bytes == 0 for kiln, glsl in pairs.values())
    bench.goal("Kernels with scratch memory where GLSL has none", needless, at_most=0)
