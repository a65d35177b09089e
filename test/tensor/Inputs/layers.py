"""layers.py LIBRARY FOLDER...: checks the includes of a library against the order of its folders."""

import re
import sys
from pathlib import Path

library, order = Path(sys.argv[1]), sys.argv[2:]
sources = sorted(library.rglob("*.[ch]"))
assert {source.parent.name for source in sources} == set(order), "the list of folders is out of date"
for source in sources:
    allowed = (
        "support/",
        *(f"{library.name}/{folder}/" for folder in order[: order.index(source.parent.name) + 1]),
    )
    for header in re.findall(r'^#include "(.*)"', source.read_text(), re.MULTILINE):
        assert header.startswith(allowed), f"{source} includes {header}"
