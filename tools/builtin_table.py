"""Writes the files that follow from the table of builtins. With --check, fails if one is out of date."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INTEGERS = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"]
REALS = ["half", "float", "double"]
LENGTHS = [1, 2, 3, 4, 8, 16]
MODES = ["rte", "rtz", "rtp", "rtn"]


def with_length(name: str, lanes: int) -> str:
    return name if lanes == 1 else f"{name}{lanes}"


def real_roundings() -> Iterator[tuple[str, str]]:
    """Each suffix of a conversion to floating point, and the arguments that select its code."""
    yield "", "NEAREST, RTE"
    for mode in MODES:
        yield f"_{mode}", f"{'NEAREST' if mode == 'rte' else 'ROUND'}, {mode.upper()}"


def integer_roundings() -> Iterator[tuple[str, str]]:
    for suffix, how in ("", "WRAP"), ("_sat", "SAT"):
        yield suffix, f"{how}, RTZ"
        for mode in MODES:
            yield f"{suffix}_{mode}", f"{how}, {mode.upper()}"


def conversion_macros() -> Iterator[tuple[str, str]]:
    """Each name that spells out a type, a length or a mode, and the start of its expansion."""
    for lanes in LENGTHS:
        for lane in INTEGERS + REALS:
            for suffix, how in real_roundings() if lane in REALS else integer_roundings():
                yield f"convert_{with_length(lane, lanes)}{suffix}", f"KILN_CONVERT_({lane}, {lanes}, {how}"
        if lanes > 1:
            yield f"vload{lanes}", f"KILN_VLOAD_({lanes}"
            yield f"vstore{lanes}", f"KILN_VSTORE_({lanes}"
        for aligned, stride in ("", lanes), ("a", 4 if lanes == 3 else lanes):
            half = with_length(f"{aligned}_half", lanes)
            yield f"vload{half}", f"KILN_VLOAD_HALF_({lanes}, {stride}"
            for suffix, how in real_roundings():
                yield f"vstore{half}{suffix}", f"KILN_VSTORE_HALF_({lanes}, {stride}, {how}"


def conversion_names() -> str:
    types = [with_length(lane, lanes) for lanes in LENGTHS for lane in INTEGERS + REALS]
    lines = [
        "/* Part of <kiln/builtins.h>. Written by tools/builtin_table.py, as a macro cannot define macros. */",
        *(f"#define {name}(...) {start}, __VA_ARGS__)" for name, start in conversion_macros()),
        "#ifndef __OPENCL_C_VERSION__",
        *(f"#define as_{name}(...) KILN_AS_({name}, __VA_ARGS__)" for name in types),
        "#endif",
    ]
    return "\n".join(lines) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    files = {ROOT / "include/kiln/builtins/conversion_names.h": conversion_names()}
    stale = [path for path, text in files.items() if not path.exists() or path.read_text("utf-8") != text]
    for path in stale:
        if check:
            print(f"{path} is out of date: run tools/builtin_table.py")
        else:
            path.write_text(files[path], "utf-8")
    return 1 if check and stale else 0


if __name__ == "__main__":
    sys.exit(main())
