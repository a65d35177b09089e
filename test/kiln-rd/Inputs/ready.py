"""Run Ready's own patterns: ready.py FOLDER READY_FOLDER [MOST_CELLS].

A pattern with expected values must match them. On a device other than the host, every pattern must also agree
with the host on a small grid. MOST_CELLS leaves a slow device only that test for the larger patterns."""

import csv
import os
import sys
from pathlib import Path

import numpy as np
from rd import enter, run

ready = Path(sys.argv[2]).resolve()
most_cells = int(sys.argv[3]) if len(sys.argv) > 3 else 2**30
enter(sys.argv[1])
with open(ready / "expected.tsv") as table:
    expected = list(csv.DictReader(table, delimiter="\t"))
patterns = sorted((ready / "patterns").glob("*.vti"))
assert {row["pattern"] for row in expected} <= {path.name for path in patterns}

for path in patterns:
    start = run(path, "--device", "host", steps=0)[0]
    rows = [row for row in expected if row["pattern"] == path.name]
    if rows and start.size <= most_cells:
        arrays = run(path, steps=20)
        for row in rows:
            got = arrays[ord(row["chemical"]) - ord("a")].astype(np.float64)
            wanted = np.array([float(row[name]) for name in ("min", "max", "rms")])
            found = [got.min(), got.max(), np.sqrt(np.mean(got**2))]
            assert np.abs(found - wanted).max() <= 1e-4 * np.abs(wanted).max(), (row, found)
        print("matches its expected values:", path.name)
    elif os.environ["KILN_DEVICE"] == "host":
        assert all(np.isfinite(array).all() for array in run(path, steps=2)), path.name
    else:
        size = "x".join(
            str(min(extent, 32 if start.shape[0] == 1 else 16)) for extent in reversed(start.shape)
        )
        options = ["--size", size] if "<overlay" in path.read_text(errors="replace") else []
        for got, wanted in zip(
            run(path, *options, steps=2), run(path, *options, "--device", "host", steps=2), strict=True
        ):
            assert np.abs(got - wanted).max() <= 1e-3 * np.abs(wanted).max(), path.name
        print("agrees with the host:", path.name)
