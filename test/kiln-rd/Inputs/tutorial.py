"""Follow docs/guide/kiln-rd-tutorial.md: tutorial.py FOLDER ROOT [--full]. Without --full, runs are cut short."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

from rd import enter, kiln_rd, run

root = Path(sys.argv[2]).resolve()
enter(sys.argv[1])
Path("docs").symlink_to(root / "docs")
blocks = re.findall(r"```(\w+)\n(.*?)```", (root / "docs/guide/kiln-rd-tutorial.md").read_text(), re.DOTALL)
formula, function, parameters = (text for language, text in blocks if language == "c")
assert all(line in Path("docs/patterns/coral.vti").read_text() for line in formula.splitlines())

for program in (text for language, text in blocks if language == "python"):
    subprocess.run([sys.executable, "-c", program], check=True)

for command in (text for language, text in blocks if language == "sh"):
    if "--kernel" in command:
        kernel = Path("coral.c").read_text().replace("// This runs once", function + "// This runs once")
        kernel, count = re.subn(r"const float feed = .*\n.*const float decay = .*\n", parameters, kernel)
        assert count == 1
        Path("coral.c").write_text(kernel)
    words = shlex.split(command if "--full" in sys.argv else re.sub(r"--steps \d+", "--steps 10", command))
    kiln_rd(*words[1:])
    assert Path(words[-1]).stat().st_size > 100

edited = run("docs/patterns/coral.vti", "--kernel", "coral.c", steps=10)[1]
assert (edited != run("docs/patterns/coral.vti", steps=10)[1]).any()

patterns = list(Path("docs/patterns").glob("*.vti"))
assert len(patterns) == 4
for pattern in patterns:
    assert (run(pattern, steps=5)[0] != run(pattern, steps=0)[0]).any(), pattern
