"""Writes the files that follow from the table of builtins. With --check, fails if one is out of date."""

import argparse
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INTEGERS = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"]
REALS = ["half", "float", "double"]
LENGTHS = [1, 2, 3, 4, 8, 16]
BUILTIN_FAMILIES = ["common", "math", "integer", "geometric", "relational", "conversion"]
VECTORS_ONLY = ["cross", "shuffle", "shuffle2"]  # test/language/vectors.c checks these
MODES = ["rte", "rtz", "rtp", "rtn"]

# Each page of docs/reference, and the header that holds its rows.
PAGES = {family: f"builtins/{family}.h" for family in BUILTIN_FAMILIES}
PAGES |= {"atomics": "atomic.h", "collectives": "collective.h", "images": "image.h"}
KIND_NAMES = {"FLOAT": "floating", "TEST": "floating", "INTEGER": "integer", "NUMBER": "any", "": ""}
BEGIN_MARK = "<!-- Written by tools/builtin_table.py from the headers. -->"
END_MARK = "<!-- End of the written part. -->"


@dataclass
class Row:
    signature: str
    meaning: str
    accuracy: str  # empty outside <kiln/builtins.h>
    kind: str  # FLOAT, TEST, NUMBER or INTEGER, as in generic.h; empty if the macro names none
    section: str

    @property
    def name(self) -> str:
        return re.split(r"[ *]", self.signature.split("(")[0])[-1]

    @property
    def shape(self) -> str:
        """The types of result and parameters as one word, such as T_T_intNP for T frexp(T x, intN *n)."""
        parts = re.findall(r"(\w+) (\*?)\w+", self.signature)
        return "_".join(type_ + ("P" if star else "") for type_, star in parts)


SECTION = r"/\* ---- (?P<section>[^\n]*) ---- \*/"
ROW = (
    r"/\*\* (?P<signature>[\w *]+\([^)]+\)): (?P<meaning>.*?)(?: \[(?P<accuracy>[\w +]+)\])? \*/"
    r"(?:\n#define [^\n]*?\((?P<kind>[A-Z]+), )?"
)


def read_rows(header: str) -> Iterator[Row]:
    source = (ROOT / "include/kiln" / header).read_text("utf-8")
    joined = source.replace("\n * ", " ").replace("\n */", " */")
    section = ""
    for match in re.finditer(f"{SECTION}|{ROW}", joined):
        if match["section"]:
            section = match["section"]
        else:
            yield Row(
                match["signature"], match["meaning"], match["accuracy"] or "", match["kind"] or "", section
            )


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


def test_row(row: Row) -> str:
    if row.accuracy in ("exact", "approximate"):
        return f"X({row.name}, {row.shape}, {row.accuracy.upper()}, 0)"
    bound, unit = row.accuracy.split(" ", 1)
    ulps = bound.replace("+N", " + lanes").replace("N", " * lanes")
    return f"X({row.name}, {row.shape}, {unit.upper().replace(' ', '_')}, {ulps})"


def test_rows() -> str:
    """The lists that drive test/language. A row without a reference there does not compile."""
    rows = [row for family in BUILTIN_FAMILIES for row in read_rows(f"builtins/{family}.h")]
    rows = [row for row in rows if row.name not in VECTORS_ONLY]
    lists = {
        "REAL_ROWS": [row for row in rows if row.kind in ("FLOAT", "TEST", "NUMBER")],
        "INTEGER_ROWS": [row for row in rows if row.kind in ("INTEGER", "NUMBER")],
    }
    lines = [
        "/* Written by tools/builtin_table.py: name, shape, how the error is measured, and its bound. */"
    ]
    lines.append("/* clang-format off */")
    for name, members in lists.items():
        lines.append(" \\\n    ".join([f"#define {name}(X)", *map(test_row, members)]))
    return "\n".join(lines) + "\n"


def markdown_table(header: list[str], lines: list[list[str]]) -> str:
    cells = [[cell.replace("|", "\\|") for cell in line] for line in lines]
    return "".join(f"| {' | '.join(line)} |\n" for line in [header, ["---"] * len(header), *cells])


def as_markdown(text: str) -> str:
    return re.sub(r"\*p [&|^]= x|\*p\b", r"`\g<0>`", text)


def reference_tables(header: str) -> str:
    parts = []
    for section, group in groupby(read_rows(header), lambda row: row.section):
        rows = list(group)
        columns = {
            "Signature": [f"`{row.signature}`" for row in rows],
            "Meaning": [as_markdown(row.meaning) for row in rows],
            "T": [KIND_NAMES[row.kind] for row in rows],
            "Accuracy": [row.accuracy for row in rows],
        }
        columns = {title: cells for title, cells in columns.items() if any(cells)}
        parts += [f"## {section}\n"] if section else []
        parts.append(
            markdown_table(list(columns), [list(line) for line in zip(*columns.values(), strict=True)])
        )
    return "\n".join(parts)


def name_index() -> str:
    lines = []
    for page, header in PAGES.items():
        names = " ".join(f"`{row.name}`" for row in read_rows(header))
        lines.append([f"[{page}]({page}.md)", names])
    return markdown_table(["Page", "Names"], lines)


def filled(page: Path, text: str) -> str:
    """The page, with the text between its two marks."""
    before, rest = page.read_text("utf-8").split(BEGIN_MARK)
    return f"{before}{BEGIN_MARK}\n\n{text}\n{END_MARK}{rest.split(END_MARK)[1]}"


def wanted_files() -> dict[Path, str]:
    pages = {ROOT / f"docs/reference/{page}.md": reference_tables(header) for page, header in PAGES.items()}
    pages[ROOT / "docs/reference/language.md"] = name_index()
    return {
        ROOT / "include/kiln/builtins/conversion_names.h": conversion_names(),
        ROOT / "test/language/Inputs/rows.h": test_rows(),
        **{page: filled(page, text) for page, text in pages.items()},
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    files = wanted_files()
    stale = [path for path, text in files.items() if not path.exists() or path.read_text("utf-8") != text]
    for path in stale:
        if check:
            print(f"{path} is out of date: run tools/builtin_table.py")
        else:
            path.write_text(files[path], "utf-8")
    return 1 if check and stale else 0


if __name__ == "__main__":
    sys.exit(main())
