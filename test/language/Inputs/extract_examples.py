"""extract_examples.py FOLDER EXCEPT...: writes each C block of the folder's pages to a file in the current folder."""

import re
import sys
from pathlib import Path

for page in Path(sys.argv[1]).glob("*.md"):
    if page.stem in sys.argv[2:]:
        continue
    examples = re.findall(r"^```c\n(.*?)^```$", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    if not examples:
        sys.exit(f"{page} has no example")
    for number, example in enumerate(examples):
        Path(f"{page.stem}-{number}.c").write_text(example, "utf-8")
