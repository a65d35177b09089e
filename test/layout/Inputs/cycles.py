"""cycles.py ROOT DATABASE FOLDER...: fails if the source files under those folders use each other in a circle,
or if a platform of the runtime uses more than runtime/base.

DATABASE is a compile_commands.json. One file uses another if its object needs a symbol that the other's defines.
"""

import graphlib
import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

MALLOC = Path("lib/malloc/malloc.c")


def find_sources(root, database, folders):
    """Maps each object file to its source, relative to the root."""
    sources = {}
    for entry in json.loads(Path(database).read_text()):
        source = Path(os.path.relpath(entry["file"], root))
        if source.parts[0] in folders:
            words = shlex.split(entry["command"])
            sources[os.path.join(entry["directory"], words[words.index("-o") + 1])] = source
    for folder in set(folders) - {source.parts[0] for source in sources.values()}:
        sys.exit(f"nothing in {folder} is built")
    return sources


def read_symbols(sources):
    """The definers of each symbol, and the pairs of a file and a symbol that it needs."""
    definers, needs = defaultdict(set), set()
    for line in subprocess.check_output(["nm", "-APg", *sources], text=True).splitlines():
        path, _, fields = line.rpartition(": ")
        symbol, kind = fields.split()[:2]
        if kind in "Uwv":
            needs.add((sources[path], symbol))
        elif kind not in "WVu":  # C++ repeats those in every file that uses them
            definers[symbol].add(sources[path])
    return definers, needs


def find_uses(definers, needs):
    """For each file, the files that it uses, and the symbols by which it does."""
    uses = defaultdict(lambda: defaultdict(list))
    for user, symbol in sorted(needs):
        # Programs and libraries may give one name to things of their own, so the nearest definition counts.
        nearness = {file: len(os.path.commonprefix([file.parts, user.parts])) for file in definers[symbol]}
        # What stands in for glibc's malloc is no layer that its callers use.
        if nearness and MALLOC not in definers[symbol]:
            uses[user][max(sorted(nearness), key=nearness.get)].append(symbol)
    return uses


def check_platforms(uses):
    """The build hides core's headers from a platform, but not the public functions that core defines."""
    for user, used in uses.items():
        if user.parts[0] == "runtime" and user.parts[1] not in ("core", "devices"):
            for file, symbols in used.items():
                if file.parts[:2] not in (user.parts[:2], ("runtime", "base")):
                    sys.exit(f"{user} uses {file}, which is not below it: {', '.join(symbols)}")


def check_cycles(uses):
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        steps = [f"  {a} uses {b}: {', '.join(uses[a][b])}" for a, b in pairwise(cycle)]
        sys.exit("\n".join(["these files form a cycle:", *steps]))


def main(root, database, *folders):
    uses = find_uses(*read_symbols(find_sources(root, database, folders)))
    check_platforms(uses)
    check_cycles(uses)


main(*sys.argv[1:])
