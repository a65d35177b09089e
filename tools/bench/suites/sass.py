"""Machine code for sm_90 against nvcc's: instructions, registers and local memory. Needs no GPU."""

import re
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from contenders import cases_in, kernel_file
from report import Bench, BenchError

ARCH = "sm_90"
ACCESSES = {"LD", "LDG", "LDS", "LDL", "ST", "STG", "STS", "STL"}


@dataclass
class Code:
    instructions: int
    accesses: int
    registers: int
    local_bytes: int


Pairs = dict[str, tuple[Code, Code]]  # each kernel's code from Kiln and from nvcc


def function_attributes(listing: str, name: str) -> dict[str, int]:
    found = re.findall(rf"nvinfo : EIATTR_{name}\b.*?index@\((\S+)\).*?\.word\s+(0x\w+)", listing, re.DOTALL)
    return {function: int(value, 16) for function, value in found}


def assemble(bench: Bench, stem: str) -> dict[str, Code]:
    """Gives each kernel's code. The listing stays in the work folder, beside the PTX."""
    bench.run("ptxas", f"-arch={ARCH}", f"{stem}.ptx", "-o", f"{stem}.cubin")
    listing = bench.run("nvdisasm", f"{stem}.cubin")
    (bench.work / f"{stem}.sass").write_text(listing)
    registers, stack = (function_attributes(listing, name) for name in ("REGCOUNT", "MIN_STACK_SIZE"))

    kernels = {}
    for section in listing.split("\n.text.")[1:]:
        name = section.partition(":")[0]
        opcodes = re.findall(r"^\s+/\*[0-9a-f]+\*/\s+(?:@\S+ )?([A-Z]\w*).*;", section, re.MULTILINE)
        # The NOPs are padding. Subroutines, such as the slow path of a division, count.
        instructions = sum(opcode != "NOP" for opcode in opcodes)
        accesses = sum(opcode in ACCESSES for opcode in opcodes)
        kernels[name] = Code(instructions, accesses, registers[name], stack[name])
    return kernels


def compare(bench: Bench, source: Path, cuda_source: Path) -> Pairs:
    stem = source.stem
    bench.run(bench.kilncc, "-O2", *bench.options.flags, "--emit=ptx", source, "-o", f"{stem}.kiln.ptx")
    bench.run("nvcc", "-ptx", f"-arch={ARCH}", "-x", "cu", cuda_source, "-o", f"{stem}.nvcc.ptx")
    kiln, nvcc = assemble(bench, f"{stem}.kiln"), assemble(bench, f"{stem}.nvcc")
    if not kiln or kiln.keys() != nvcc.keys():
        raise BenchError(f"the two builds of {stem} have different kernels")
    return {name: (kiln[name], nvcc[name]) for name in sorted(kiln)}


def unrolls_less(kiln: Code, nvcc: Code) -> bool:
    """Then Kiln's code is shorter without running fewer instructions."""
    return nvcc.accesses > 1.5 * kiln.accesses


def report(bench: Bench, title: str, pairs: Pairs) -> None:
    ratios = {
        name: kiln.instructions / nvcc.instructions
        for name, (kiln, nvcc) in pairs.items()
        if not unrolls_less(kiln, nvcc)
    }
    rows = [
        [
            name,
            f"{kiln.instructions} / {nvcc.instructions}",
            ratios.get(name, "unrolls less"),
            f"{kiln.registers} / {nvcc.registers}",
            f"{kiln.local_bytes} / {nvcc.local_bytes}",
        ]
        for name, (kiln, nvcc) in pairs.items()
    ]
    header = ["Kernel", "Instructions", "Ratio", "Registers", "Local bytes"]
    bench.table(f"Machine code for {ARCH}, Kiln / nvcc: {title}", header, rows)

    registers = geometric_mean(kiln.registers / nvcc.registers for kiln, nvcc in pairs.values())
    needless = sum(kiln.local_bytes > 0 and nvcc.local_bytes == 0 for kiln, nvcc in pairs.values())
    if ratios:
        bench.goal("Instructions over nvcc's, geometric mean", geometric_mean(ratios.values()), at_most=1.05)
    bench.goal("Registers over nvcc's, geometric mean", registers, at_most=1.1)
    bench.goal("Kernels with local memory where nvcc has none", needless, at_most=0)


def run(bench: Bench) -> None:
    for title, sets in {"core kernels": ["core"], "other kernels": ["extra", "held-out"]}.items():
        pairs: Pairs = {}
        for case in cases_in(bench, *sets):
            pairs |= compare(bench, kernel_file(bench, case, ".c"), kernel_file(bench, case, ".cu"))
        if pairs:
            report(bench, title, pairs)
    if not bench.options.kernels:
        idioms = bench.source / "programs" / "idioms.c"
        report(bench, "everyday idioms", compare(bench, idioms, idioms))
