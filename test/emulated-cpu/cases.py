"""cases.py FOLDER COMMAND...: runs what follows %on-host in a test, and keeps it in FOLDER as a case.

A case is a folder with a `program`, the `command` that runs it there, and the `output` and `seconds` of a run here.
"""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path


def add(case: Path, program: Path, command: str, output: bytes, seconds: float = 0) -> None:
    case.mkdir(parents=True, exist_ok=True)
    shutil.copy(program, case / "program")
    (case / "command").write_text(command)
    (case / "output").write_bytes(output)
    (case / "seconds").write_text(str(seconds))


def record(folder: Path, words: Sequence[str]) -> int:
    start = time.monotonic()
    result = subprocess.run(["env", *words], stdout=subprocess.PIPE, check=False)
    seconds = time.monotonic() - start
    sys.stdout.buffer.write(result.stdout)

    first = next(i for i, word in enumerate(words) if not re.match(r"\w+=", word))
    program = Path(words[first])
    # Tools such as `not` and gdb stay behind, and so does AddressSanitizer, which checks nothing new there.
    if result.returncode or not program.is_file() or b"__asan_init" in program.read_bytes():
        return result.returncode

    # Tests reuse their files' names, so the contents name the case. Runs at several levels become one.
    variables = [word for word in words[:first] if not word.startswith("KILN_HOST_ISA=")]
    line = ["env", *variables, "./program", *words[first + 1 :]]
    files = {word: Path(word.rpartition("=")[2]) for word in line if os.path.isfile(word.rpartition("=")[2])}
    contents = [program.read_bytes(), *(path.read_bytes() for path in files.values())]
    digest = hashlib.sha256(repr([line, contents]).encode()).hexdigest()[:6]
    suite, _, rest = str(program.absolute()).rpartition("/Output/")
    name = f"{Path(suite).name}-{rest.replace('.tmp', '')}"
    case = folder / re.sub(r"[^\w.-]", "_", f"{name}-{digest}")
    line = [word.replace(str(files[word]), files[word].name) if word in files else word for word in line]
    add(case, program, shlex.join(line), result.stdout, seconds)
    for path in files.values():
        shutil.copy(path, case)
    return 0


if __name__ == "__main__":
    sys.exit(record(Path(sys.argv[1]), sys.argv[2:]))
