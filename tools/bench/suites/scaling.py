"""Compile time and memory for ten times the lines, kernels, functions or barriers."""

import random
from collections.abc import Callable, Iterable
from pathlib import Path

from report import Bench, Row

TARGETS = ["cuda", "opencl", "vulkan", "host"]
VARIABLES = 8
Shape = Callable[[int], list[str]]  # gives the lines of a program of that size


def statement(choose: random.Random) -> str:
    x, y, z = (f"v{choose.randrange(VARIABLES)}" for _ in range(3))
    n = choose.randrange(1, 30)
    forms = [
        *[f"{x} += {y} * {n} + {z};", f"{x} ^= {y} >> {n};", f"{x} = mix({y}, {x} + {n});"] * 5,
        f"{x} += in[i + {n}];",
        f"out[i + {n}] = {x};",
        f"if ({y} % 32 == {n}) {x} -= in[i] ^ {z};",
        f"for (int k = 0; k < count; k++) {x} = {x} * {n} + {y};",
    ]
    return choose.choice(forms)


def kernel(name: str, body: Iterable[str]) -> list[str]:
    names = [f"v{n}" for n in range(VARIABLES)]
    return [
        f"KILN_KERNEL void {name}(unsigned *out, const unsigned *in, int count) {{",
        "KILN_SHARED unsigned tile[64];",
        "size_t i = kiln_global_id(0);",
        *(f"unsigned {name} = in[i + {n}];" for n, name in enumerate(names)),
        *body,
        f"out[i] = {' ^ '.join(names)};\n}}",
    ]


def mixed(lines: int, number: int = 0) -> list[str]:
    choose = random.Random(number)
    return kernel(f"k{number}", (statement(choose) for _ in range(lines)))


def kernels(count: int) -> list[str]:
    return [line for number in range(count) for line in mixed(10, number)]


def chain(lines: int) -> list[str]:
    return kernel("k", (f"v0 = (v0 ^ v0 >> {n % 13 + 1}) * {2 * n + 3} + v1;" for n in range(lines)))


def helper(number: int, start: str) -> str:
    return (
        f"static unsigned f{number}(unsigned x, const unsigned *in) {{ unsigned y = {start}; "
        f"if (y % {number + 2} == 1) y += in[y & 255]; return mix(y, {number}); }}"
    )


def functions(count: int) -> list[str]:
    calls = (f"v0 = f{n}(v0, in);" for n in range(count))
    return [*(helper(n, "x") for n in range(count)), *kernel("k", calls)]


def nested_calls(count: int) -> list[str]:
    helpers = (helper(n, f"f{n - 1}(x + {n}, in)" if n else "x") for n in range(count))
    return [*helpers, *kernel("k", [f"v0 = f{count - 1}(v0, in);"])]


def barriers(form: str) -> Shape:
    """In the form, @ is a barrier with the work around it, and # its number."""
    work = "{ tile[kiln_local_id(0)] = v0; kiln_barrier(); v0 += tile[(i + #) % 64]; }"
    return lambda count: kernel("k", (form.replace("@", work).replace("#", str(n)) for n in range(count)))


# A shape, and its smaller size.
SHAPES: dict[str, tuple[Shape, int]] = {
    "lines of all kinds": (mixed, 1000),
    "lines that each depend on the last": (chain, 1000),
    "kernels of 10 lines": (kernels, 20),
    "functions, called in turn": (functions, 200),
    "functions, each calling the last": (nested_calls, 200),
    "barriers under conditions": (barriers("if (in[i + #] > #) @"), 20),
    "barriers in loops": (barriers("for (unsigned k = 0; k < in[i + #]; k++) @"), 20),
    "barriers after returns": (barriers("if (v0 == #) return; @"), 20),
    "barriers after assertions": (barriers("assert(v0 != #); @"), 20),
}


def write_source(bench: Bench, shape: Shape, size: int) -> Path:
    source = [
        "#include <assert.h>",
        "#include <kiln/kernel.h>",
        "static unsigned mix(unsigned x, unsigned y) { return (x ^ y >> 7) * 0x9e3779b1; }",
        *shape(size),
        "int main(void) {}\n",
    ]
    path = bench.work / f"scaling-{size}.c"
    path.write_text("\n".join(source))
    return path


def run(bench: Bench) -> None:
    rows: list[Row] = []
    for title, (shape, size) in SHAPES.items():
        sources = [write_source(bench, shape, n) for n in (size, 10 * size)]
        for target in TARGETS:
            (time, memory), (later, more) = (
                bench.cost(bench.kilncc, "-O2", "-w", f"--targets={target}", source, "-o", "scaling")
                for source in sources
            )
            rows.append([f"{size} {title}", target, time, later, later / time, more, more / memory])
    columns = ["From", "Target", "small (s)", "large (s)", "growth", "large (MB)", "growth"]
    bench.table("Ten times the code", columns, rows)
    bench.goal("Growth in time", max(row[4] for row in rows), at_most=15)
    bench.goal("Growth in memory", max(row[6] for row in rows), at_most=10)
