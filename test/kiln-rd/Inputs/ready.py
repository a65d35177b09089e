"""Run Ready's own patterns.

A pattern with expected values must match them. On a device other than the host, every other pattern must agree
with the host: a grid at a small size, and a mesh for one step."""

import argparse
import csv
import os
from pathlib import Path

import numpy as np
from rd import enter, run

# Formulas in 2-D, in 3-D and on a mesh, and a kernel in double precision. devices.py has the other kinds of rule.
SOME = ["Munafo_glider", "tip-splitting_3D", "zebra", "cells_double"]

parser = argparse.ArgumentParser()
parser.add_argument("folder")
parser.add_argument("ready", type=lambda path: Path(path).resolve())
parser.add_argument("--most-cells", type=int, default=2**30, help="larger patterns only agree with the host")
parser.add_argument("--some", action="store_true", help="for a device that compiles slowly")
args = parser.parse_args()
enter(args.folder)


def read_table(name):
    with open(args.ready / name) as table:
        return list(csv.DictReader(table, delimiter="\t"))


def check_expected(arrays, row):
    got = arrays[ord(row["chemical"]) - ord("a")].astype(np.float64)
    found = {"min": got.min(), "max": got.max(), "rms": np.sqrt(np.mean(got**2))}
    wanted = {name: float(row[name]) for name in found if name in row}
    tolerance = 1e-4 * max(map(abs, wanted.values()))
    assert all(abs(found[name] - value) <= tolerance for name, value in wanted.items()), (row, found)
    if "weighted_sum" in row:
        total = got @ np.arange(1, got.size + 1)
        assert np.isclose(total, float(row["weighted_sum"]), rtol=1e-6), (row, total)


def check_against_host(path, start):
    steps, options = 1, []
    if path.suffix == ".vti":
        size = "x".join(str(min(extent, 32 if start.shape[0] == 1 else 16)) for extent in start.shape[::-1])
        steps, options = 2, ["--size", size] if "<overlay" in path.read_text(errors="replace") else []
    on_host = run(path, *options, "--device", "host", steps=steps)
    for got, wanted in zip(run(path, *options, steps=steps), on_host, strict=True):
        assert np.abs(got - wanted).max() <= 1e-3 * np.abs(wanted).max(), path.name


expected = read_table("expected.tsv") + read_table("expected-meshes.tsv")
patterns = sorted([*args.ready.glob("patterns/*.vti"), *args.ready.glob("meshes/*.vtu")])
assert {row["pattern"] for row in expected} <= {path.name for path in patterns}
assert set(SOME) <= {path.stem for path in patterns}

for path in patterns:
    if args.some and path.stem not in SOME:
        continue
    start = run(path, "--device", "host", steps=0)[0]
    rows = [row for row in expected if row["pattern"] == path.name]
    if rows and start.size <= args.most_cells:
        arrays = run(path, steps=20)
        for row in rows:
            check_expected(arrays, row)
        print("matches its expected values:", path.name)
    elif os.environ["KILN_DEVICE"] == "host":
        assert all(np.isfinite(array).all() for array in run(path, steps=2)), path.name
    else:
        check_against_host(path, start)
        print("agrees with the host:", path.name)
