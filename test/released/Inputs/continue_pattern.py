"""continue_pattern.py WORK SET: ten more steps from a stored state must give what they gave in its release."""

import shutil
import sys
from pathlib import Path

import numpy as np
import rd

stored = Path(sys.argv[2])
rd.enter(sys.argv[1])
start = stored / "step-10.vti"
assert rd.same(rd.run(start, steps=0), rd.load(start))

shutil.copy(stored / "converted.c.txt", "converted.c")
for options in ([], ["--kernel", "converted.c"]):
    np.testing.assert_allclose(rd.run(start, *options, steps=10), rd.load(stored / "step-20.vti"), atol=1e-5)
