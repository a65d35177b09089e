"""Runs the page's commands on its kernel, and looks for each of its excerpts in the dump of the stage that it names."""

import re
import subprocess
import sys
from pathlib import Path

path, root, build = map(Path, sys.argv[1:])
page = path.read_text()


def blocks(language):
    found = re.findall(rf"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert found, f"the page has no {language} block"
    return found


Path("pairs.c").write_text(blocks("c")[0])
Path("include").symlink_to(root / "include")
Path("build").symlink_to(build)
for commands in blocks("sh"):
    subprocess.run(["bash", "-e", "-c", commands], check=True)

parts = re.split(r"^; \*\*\* after kiln-(\S+) \*\*\*$", Path("dump.ll").read_text(), flags=re.MULTILINE)
dumps = dict(zip(parts[1::2], parts[2::2], strict=True))
assert Path("steps.ll").read_text().count("define i1 @pairs.step") == 2

for stage in re.findall(r'X\("([\w-]+)"', (root / "lib/compiler/targets/host/pipeline.h").read_text()):
    assert stage in dumps, f"KILN_DUMP does not show {stage}"
    assert f"`{stage}`" in page, f"the page lacks {stage}"

for excerpt in blocks("llvm"):
    heading, *lines = excerpt.splitlines()
    stage = heading.removeprefix("; after ")
    rest = dumps[stage]
    for line in lines:
        for piece in line.split("..."):
            assert piece.strip() in rest, f"after {stage}, the IR lacks: {line}"
            rest = rest[rest.index(piece.strip()) + len(piece.strip()) :]
