"""labelled.py TEST PTX: prints the kernels that the test's labels name, in the order of the labels."""

import re
import sys
from pathlib import Path

test, ptx = (Path(name).read_text() for name in sys.argv[1:])
for label in re.findall(r"CHECK-LABEL: (.*)", test):
    start = ptx.index(label)
    print(ptx[start : ptx.index("\n}\n", start)])
