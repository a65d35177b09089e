"""Machine code for sm_90 against nvcc's: instructions, registers and local memory. Needs no GPU."""

import re
from dataclasses import dataclass
from statistics import geometric_mean

from contenders import cases_in, kernel_file
from report import BenchError

ARCH = "sm_90"


@dataclass
class Code:
    instructions: int
    registers: int
    local_bytes: int


def assemble(bench, case, compiler):
    """Keeps the PTX and its listing in the work folder, as NAME.COMPILER.ptx and .sass."""
    stem = f"{case.name}.{compiler}"
    bench.run("ptxas", f"-arch={ARCH}", f"{stem}.ptx", "-o", f"{stem}.cubin")
    listing = bench.run("nvdisasm", f"{stem}.cubin")
    (bench.work / f"{stem}.sass").write_text(listing)

    # The NOPs are padding. Subroutines, such as the slow path of a division, count.
    opcodes = re.findall(r"^\s+/\*[0-9a-f]+\*/\s+(?:@\S+ )?([A-Z]\w*).*;", listing, re.MULTILINE)
    if "EXIT" not in opcodes or f".text.{case.name}:" not in listing:
        raise BenchError(f"{stem}.sass lacks the kernel")
    return Code(
        sum(opcode != "NOP" for opcode in opcodes),
        attribute(listing, "REGCOUNT"),
        attribute(listing, "MIN_STACK_SIZE"),
    )


def attribute(listing, name):
    values = re.findall(rf"nvinfo : EIATTR_{name}\b.*?index@.*?\.word\s+(0x\w+)", listing, re.DOTALL)
    return max(int(value, 16) for value in values)


def compare(bench, case):
    source, stem = kernel_file(bench, case, ".c"), case.name
    bench.run(bench.kilncc, "-O2", *bench.options.flags, "--emit=ptx", source, "-o", f"{stem}.kiln.ptx")
    bench.run("nvcc", "-ptx", f"-arch={ARCH}", source.with_suffix(".cu"), "-o", f"{stem}.nvcc.ptx")
    return assemble(bench, case, "kiln"), assemble(bench, case, "nvcc")


def report(bench, title, cases):
    pairs = {case.name: compare(bench, case) for case in cases}
    ratios = {name: kiln.instructions / nvcc.instructions for name, (kiln, nvcc) in pairs.items()}
    rows = [
        [
            name,
            f"{kiln.instructions} / {nvcc.instructions}",
            ratios[name],
            f"{kiln.registers} / {nvcc.registers}",
            f"{kiln.local_bytes} / {nvcc.local_bytes}",
        ]
        for name, (kiln, nvcc) in pairs.items()
    ]
    header = ["Kernel", "Instructions", "Ratio", "Registers", "Local bytes"]
    bench.table(f"Machine code for {ARCH}, Kiln / nvcc: {title}", header, rows)

    registers = geometric_mean(kiln.registers / nvcc.registers for kiln, nvcc in pairs.values())
    needless = sum(kiln.local_bytes > 0 and nvcc.local_bytes == 0 for kiln, nvcc in pairs.values())
    bench.goal("Instructions over nvcc's, geometric mean", geometric_mean(ratios.values()), at_most=1.05)
    bench.goal("Registers over nvcc's, geometric mean", registers, at_most=1.1)
    bench.goal("Kernels with local memory where nvcc has none", needless, at_most=0)


def run(bench):
    for title, sets in {"core kernels": ["core"], "other kernels": ["extra", "held-out"]}.items():
        if cases := cases_in(bench, *sets):
            report(bench, title, cases)
