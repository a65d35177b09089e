"""Writes each C block of the named Markdown pages to a file in the current folder."""

import re
import sys
from pathlib import Path

for page in map(Path, sys.argv[1:]):
    examples = re.findall(r"^```c\n(.*?)^```$", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    if not examples:
        sys.exit(f"{page} has no example")
    for number, example in enumerate(examples):
        Path(f"{page.stem}-{number}.c").write_text(example, "utf-8")
