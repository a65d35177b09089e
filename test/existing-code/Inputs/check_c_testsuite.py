"""Run each program of c-testsuite as a kernel, and compare its status and output with what is expected.

    tools/dev exec python test/existing-code/Inputs/check_c_testsuite.py --build build FOLDER

All go into one executable, with their symbols made private."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[3] / "tools/stand-ins"))
import stand_ins

REFUSED = re.compile(r"\bfopen\b|\blong double\b")
END = "\x1e"
MAIN = """
#include <kiln/kiln.h>
#include <stdio.h>
#define AS_KERNEL(n) int main_##n(); KILN_KERNEL void run_##n(int *status) { *status = main_##n(); }
PROGRAMS(AS_KERNEL)
#define AS_LAUNCH(n) kiln_launch(stream, KILN_RANGE(.global = {1}), run_##n, status); finish(stream, status);
static void finish(kiln_stream *stream, const int *on_device) {
    int status = -1;
    kiln_copy(stream, &status, on_device, sizeof status);
    if (kiln_stream_wait(stream) != KILN_OK || status)
        printf("status %d: %s", status, kiln_last_error());
    putchar(0x1e);
}
int main(void) {
    kiln_device *device = kiln_device_open(NULL);
    kiln_stream *stream = kiln_stream_create(device);
    int *status = kiln_alloc(device, sizeof *status);
    PROGRAMS(AS_LAUNCH)
}
"""


def build(options, programs, targets, folder):
    """The pragma keeps main's implicit "return 0", which a macro would lose."""
    (folder / "rename.h").write_text("#pragma redefine_extname main NEW_MAIN\n")
    flags = ["-w", f"-O{options.level}"]
    for program in programs:
        name = f"main_{program.stem}"
        front = ["clang", *flags, "-Xclang", "-disable-llvm-passes", "-c", "-emit-llvm", "-o", "-"]
        code = subprocess.check_output(
            [*front, f"-DNEW_MAIN={name}", "-include", folder / "rename.h", program]
        )
        hide = ["opt", "-passes=internalize", f"-internalize-public-api-list={name}"]
        subprocess.run([*hide, "-o", folder / f"{name}.bc"], input=code, check=True)
    subprocess.run(["llvm-link", *sorted(folder.glob("main_*.bc")), "-o", folder / "all.bc"], check=True)
    listed = " ".join(f"X({program.stem})" for program in programs)
    (folder / "main.c").write_text(f"#define PROGRAMS(X) {listed}\n{MAIN}")
    kilncc = [options.build / "bin/kilncc", *flags, f"--targets={targets}", "--arch=avx2"]
    subprocess.run([*kilncc, folder / "main.c", folder / "all.bc", "-lm", "-o", folder / "all"], check=True)
    return folder / "all"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suite", type=Path, metavar="FOLDER")
    parser.add_argument("--build", type=lambda path: Path(path).resolve(), required=True)
    parser.add_argument("--level", default="2")
    parser.add_argument("--devices", default="host,opencl,cuda")
    options = parser.parse_args()
    programs = [each for each in sorted(options.suite.glob("*.c")) if not REFUSED.search(each.read_text())]
    settings = {name: stand_ins.for_tests(options.build)[name] for name in options.devices.split(",")}
    targets = ",".join(sorted({each["KILN_DEVICE"] for each in settings.values()}))
    failed = not programs
    with tempfile.TemporaryDirectory() as folder:
        executable = build(options, programs, targets, Path(folder))
        for device, variables in settings.items():
            outputs = subprocess.check_output([executable], env=os.environ | variables, text=True).split(END)
            for program, output in zip(programs, outputs[:-1], strict=True):
                if output != program.with_suffix(".c.expected").read_text():
                    print(f"{program.name} on {device}: {output[-300:]}")
                    failed = True
            print(f"{len(programs)} programs ran on {device}")
    sys.exit(failed)


if __name__ == "__main__":
    main()
