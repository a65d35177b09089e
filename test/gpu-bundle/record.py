"""record.py BUNDLE COMMAND...: runs what follows %on-cuda or %on-vulkan in a test, and adds it to the bundle as a case.

A case is a folder with the `command` that repeats the run, and the `status` and `output` that it had here.
"""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

# glibc and the driver, which the GPU machine has.
THEIR_LIBRARIES = re.compile(r"lib(c|m|mvec|dl|rt|pthread|resolv|cuda|vulkan)\.so|.*ld-linux")
# They change what the simulator does, or bring in a layer or a setting that suits only lavapipe.
STAND_IN_SETTINGS = ("KILN_SIM_", "KILN_VULKAN_", "KILN_CARD", "VK_", "LP_")
COMMAND = """bundle=${{0%/cases/*}}
export KILN_KILNCC=$bundle/kilncc XDG_CACHE_HOME=$PWD
export LD_LIBRARY_PATH=$bundle/lib${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}
exec {line}
"""


def add_file(bundle, path):
    """Returns a shell word for the copy. Tests reuse their files' names, so the contents name its folder."""
    copy = Path("files", hashlib.sha256(path.read_bytes()).hexdigest()[:12], path.name)
    (bundle / copy).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(path, bundle / copy)
    return f'"$bundle"/{shlex.quote(str(copy))}'


def add_libraries(bundle, program):
    listing = subprocess.run(["ldd", program], capture_output=True, text=True, check=False).stdout
    for name, path in re.findall(r"(\S+) => (/.*) \(0x", listing):
        if not THEIR_LIBRARIES.match(name):
            shutil.copy(path, bundle / "lib" / name)


def portable_word(bundle, word):
    if os.path.isfile(word):
        return add_file(bundle, Path(word))
    # Any other path is taken for an output, and goes to the folder that the case runs in.
    return shlex.quote(Path(word).name if os.path.isabs(word) else word)


def split_command(words):
    """Takes `env`, `not` and variables off the front."""
    variables, negated = [], False
    while words[0] in ("env", "not") or re.match(r"\w+=", words[0]):
        word, *words = words
        negated ^= word == "not"
        variables += [word] if "=" in word else []
    return variables, negated, words


def is_portable_program(word):
    """Python is not in the bundle, and the sanitizers do not mix with NVIDIA's driver."""
    path = Path(word).resolve()
    if not path.is_file() or path.name.startswith("python"):
        return False
    contents = path.read_bytes()
    return contents.startswith(b"\x7fELF") and not re.search(rb"__[at]san_init", contents)


def case_name(program):
    """conformance-math.c for conformance/Output/math.c.tmp, and likewise for a program in such a folder."""
    parts = program.parts
    start = parts.index("Output") - 1 if "Output" in parts else -1
    name = "-".join(part for part in parts[start:] if part != "Output").replace(".tmp", "")
    return re.sub(r"[^\w.-]", "_", name)


def add_case(bundle, name, line, result):
    platform = os.environ["KILN_DEVICE"]
    folder = bundle / "cases" / platform / f"{name}-{hashlib.sha256(line.encode()).hexdigest()[:6]}"
    folder.mkdir(exist_ok=True)
    (folder / "command").write_text(COMMAND.format(line=line))
    (folder / "status").write_text(f"{result.returncode}\n")
    (folder / "output").write_bytes(result.stdout)


def main(bundle, *words):
    variables, negated, command = split_command(words)
    settings = [*words, *(name for name in os.environ if name.startswith(("KILN_SIM_", "KILN_CARD")))]
    if not is_portable_program(command[0]) or any(word.startswith(STAND_IN_SETTINGS) for word in settings):
        os.environ["XDG_CACHE_HOME"] += "/unrecorded"  # or a recorded run might not compile
        os.execvp("env", ["env", *words])

    bundle = Path(bundle)
    pairs = (variable.partition("=") for variable in variables)
    prefix = [f"{name}={portable_word(bundle, value)}" for name, _, value in pairs]
    line = " ".join(["env", *prefix, '"$@"', *(portable_word(bundle, word) for word in command)])
    compiler = f"KILN_KILNCC={bundle / 'kilncc'}"
    result = subprocess.run(["env", compiler, *variables, *command], capture_output=True, check=False)
    sys.stdout.buffer.write(result.stdout)
    sys.stdout.flush()
    sys.stderr.buffer.write(result.stderr)

    # A GPU need not notice a fault that the simulator does.
    if b"cuda-sim:" not in result.stderr and result.returncode >= 0:
        program = Path(command[0]).absolute()
        add_libraries(bundle, program)
        add_case(bundle, case_name(program), line, result)
    return int(result.returncode <= 0) if negated else result.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
