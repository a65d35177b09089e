"""Run each pipeline as the list of its passes, and each of those passes out of turn."""

import re
import subprocess
import sys
from pathlib import Path

root, plugin, source = sys.argv[1:]


def passes_in(path):
    """The host's stages count as their last, which runs them all."""
    text = Path(root, path).read_text().replace("KILN_HOST_STAGES(AS_PASS)", '{"host-kernels", stages},')
    return re.findall(r'^ +\{"([\w-]+)", \w+\},', text, re.MULTILINE)


def opt(passes):
    command = ["opt", f"-load-pass-plugin={plugin}", f"-passes={passes}", "-S", source]
    return subprocess.run(command, capture_output=True, text=True, check=False)


manual = Path(root, "docs/reference/plugin.md").read_text()
every = set()
for target in ("ptx", "spirv", "host"):
    names = passes_in("lib/compiler/passes/tables.c") + passes_in(f"lib/compiler/targets/{target}/target.c")
    whole, parts = opt(f"kiln<{target}>"), opt(",".join(f"kiln-{name}<{target}>" for name in names))
    assert whole.returncode == 0 and parts.returncode == 0, whole.stderr + parts.stderr
    assert whole.stdout == parts.stdout, f"the passes of kiln<{target}> give another result one by one"
    for name in names:
        assert name.startswith(f"{target}-") or f"`{name}`" in manual, (
            f"docs/reference/plugin.md lacks {name}"
        )
    every.update(names)

# On input that it does not expect, a pass may refuse, but it must not crash.
results = {name: opt(f"kiln-{name}") for name in sorted(every)}
broken = {
    name: result.stderr[:200]
    for name, result in results.items()
    if result.returncode not in (0, 1) or "internal error" in result.stderr
}
assert not broken, broken
