"""Run each pipeline as the list of passes that docs/plugin.md gives, and each of those passes out of turn."""

import re
import subprocess
import sys
from pathlib import Path

root, plugin, source = sys.argv[1:]
rows = re.findall(r"^\| (\w+) \| `(kiln-[\w-]+)` \|", Path(root, "docs/plugin.md").read_text(), re.MULTILINE)


def opt(passes):
    command = ["opt", f"-load-pass-plugin={plugin}", f"-passes={passes}", "-S", source]
    return subprocess.run(command, capture_output=True, text=True, check=False)


for target in ("ptx", "spirv", "host"):
    names = [f"{name}<{target}>" for stage, name in rows if stage in ("all", target)]
    whole, parts = opt(f"kiln<{target}>"), opt(",".join(names))
    assert whole.returncode == 0 and parts.returncode == 0, whole.stderr + parts.stderr
    assert whole.stdout == parts.stdout, f"docs/plugin.md does not list the passes of kiln<{target}>"

# On input that it does not expect, a pass may refuse, but it must not crash.
for name in sorted({name for _, name in rows}):
    alone = opt(name)
    assert alone.returncode in (0, 1) and "internal error" not in alone.stderr, f"{name}: {alone.stderr}"
