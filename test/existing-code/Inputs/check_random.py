"""Build seeded random programs with gcc and as kernels, and compare their checksums on each device.

    tools/dev exec python test/existing-code/Inputs/check_random.py --build build --first 0 --count 2000

A batch that fails keeps its folder, and `--first SEED --count 1` gives one program alone."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import random_calls
import random_program
from random_program import STATE_BYTES

sys.path.append(str(Path(__file__).resolve().parents[3] / "tools/stand-ins"))
import stand_ins

ITEMS = 12  # each with other inputs; a vector of eight and a part of one
PROGRAMS_PER_KERNEL = 4  # an OpenCL driver takes a fixed time for each kernel

MAIN = """
#include <stdio.h>
static uint64_t out[PROGRAMS][ITEMS];
#ifdef REFERENCE
static int run(void) {
    void *global = malloc(STATE_BYTES), *shared = malloc(STATE_BYTES);
    for (size_t item = 0; item < ITEMS; item++) {
        CALLS
    }
    return 1;
}
#else
static int run(void) {
    kiln_device *device = kiln_device_open(NULL);
    kiln_stream *stream = kiln_stream_create(device);
    void *results = kiln_alloc(device, sizeof out), *memory = kiln_alloc(device, PROGRAMS * ITEMS * STATE_BYTES);
    LAUNCHES
    kiln_copy(stream, out, results, sizeof out);
    return kiln_stream_wait(stream) == KILN_OK || !fprintf(stderr, "%s\\n", kiln_last_error());
}
#endif
int main(void) {
    if (!run())
        return 1;
    for (int i = 0; i < PROGRAMS; i++, puts(""))
        for (int item = 0; item < ITEMS; item++)
            printf(" %lx", out[i][item]);
}
"""


def kernel(name, numbered_seeds):
    calls = "".join(
        f"    out[{i}][item] = p{seed}(INPUT, global[{i}][item], shared[{i % PROGRAMS_PER_KERNEL}][item]);\n"
        for i, seed in numbered_seeds
    )
    return f"""
KILN_KERNEL void {name}(uint64_t (*out)[ITEMS], char (*global)[ITEMS][STATE_BYTES]) {{
    KILN_SHARED _Alignas(16) char shared[{PROGRAMS_PER_KERNEL}][ITEMS][STATE_BYTES];
    size_t item = kiln_local_id(0);
{calls}}}
"""


def batch_source(generator, seeds):
    numbered = list(enumerate(seeds))
    groups = {
        f"k{i}": numbered[i : i + PROGRAMS_PER_KERNEL] for i in range(0, len(seeds), PROGRAMS_PER_KERNEL)
    }
    launch = (
        "kiln_launch(stream, KILN_RANGE(.global = {{ITEMS}}, .local = {{ITEMS}}), {}, results, memory);\n"
    )
    calls = "".join(f"out[{i}][item] = p{seed}(INPUT, global, shared);\n" for i, seed in numbered)
    return "".join(
        [
            f"enum {{ PROGRAMS = {len(seeds)}, ITEMS = {ITEMS}, STATE_BYTES = {STATE_BYTES} }};\n",
            "#define INPUT (item * item * 0x9e3779b97f4a7c15 + item)\n",
            generator.PRELUDE,
            *map(generator.generate, seeds),
            "#ifndef REFERENCE\n#include <kiln/kiln.h>\n",
            *(kernel(name, group) for name, group in groups.items()),
            "#endif\n",
            MAIN.replace("CALLS", calls).replace("LAUNCHES", "".join(map(launch.format, groups))),
        ]
    )


def run(command, **variables):
    """The lines that it prints, or the reason why it failed."""
    try:
        done = subprocess.run(
            command, env=os.environ | variables, capture_output=True, text=True, timeout=900, check=False
        )
    except subprocess.TimeoutExpired:
        return "timed out"
    return (
        done.stdout.splitlines()
        if done.returncode == 0
        else f"status {done.returncode}: {done.stderr[:2000]}"
    )


def faults_in_batch(options, folder, seeds):
    source, program = folder / "batch.c", folder / "batch"
    source.write_text(batch_source(random_calls if options.calls else random_program, seeds))
    flags = ["-w", "-ffp-contract=off", source, "-o", program]
    subprocess.run(["gcc", "-DREFERENCE", *flags], check=True)
    expected = subprocess.run([program], capture_output=True, text=True, check=True).stdout.splitlines()
    settings = {name: stand_ins.for_tests(options.build)[name] for name in options.devices.split(",")}
    targets = ",".join(sorted({each["KILN_DEVICE"] for each in settings.values()}))
    for level in options.levels.split(","):
        failure = run([options.build / "bin/kilncc", f"-O{level}", f"--targets={targets}", *flags])
        if failure:
            yield f"-O{level}: kilncc: {failure}"
            continue
        for device, variables in settings.items():
            got = run([program], POCL_CACHE_DIR=str(folder / "pocl"), **variables)
            if isinstance(got, str):
                yield f"-O{level} on {device}: {got}"
            elif wrong := [seed for seed, x, y in zip(seeds, got, expected, strict=True) if x != y]:
                yield f"-O{level} on {device}: wrong checksums for seeds {wrong}"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--build", type=lambda path: Path(path).resolve(), required=True)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--batch", type=int, default=40, help="programs in one executable")
    parser.add_argument("--calls", action="store_true", help="programs with recursion, VLAs and longjmp")
    parser.add_argument("--levels", default="0,2")
    parser.add_argument("--devices", default="host,opencl,cuda")
    options = parser.parse_args()
    failed, end = False, options.first + options.count
    for first in range(options.first, end, options.batch):
        seeds, folder = (
            range(first, min(first + options.batch, end)),
            Path(tempfile.mkdtemp(prefix="kiln-random-")),
        )
        faults = list(faults_in_batch(options, folder, seeds))
        print(
            f"seeds {first} to {seeds[-1]}:",
            *(faults + [f"in {folder}"] if faults else ["agree"]),
            flush=True,
        )
        failed |= bool(faults)
        if not faults:
            shutil.rmtree(folder)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
