"""Make a folder that checks and times Kiln on a machine with only a GPU, its driver and nvcc.

The tests run here on the simulator, and each program that they start with %on-cuda goes into the folder.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
TESTS = HERE.parent
MAX_MEGABYTES = 50
MARK = "left-out"  # every bundle has this file, so a folder without it is never replaced


def run(*command, **options):
    return subprocess.run(command, check=True, **options)


def start_folder(bundle):
    if bundle.exists() and any(bundle.iterdir()):
        if not (bundle / MARK).exists():
            sys.exit(f"gpu-bundle: {bundle} holds something other than a bundle")
        shutil.rmtree(bundle)
    for name in ("cases", "compiled", "files", "lib", "simulator"):
        (bundle / name).mkdir(parents=True)
    (bundle / MARK).touch()


def add_tools(bundle, build, cuda_include):
    simulator = build / "test/cuda-sim/libcuda.so.1"
    shutil.copy(simulator, bundle / "simulator")
    shutil.copy(build / "bin/kiln", bundle)
    shutil.copy(HERE / "run", bundle)
    shutil.copy(HERE / "kilncc", bundle)
    version = run(build / "bin/kiln", "--version", capture_output=True, text=True).stdout
    (bundle / "version").write_text(version.split()[1] + "\n")

    kernels = TESTS / "bench/kernels"
    (bundle / "kernels.cu").write_text("".join(path.read_text() for path in sorted(kernels.glob("*.cu"))))
    sources = [HERE / "times.c", TESTS / "bench/cases.c", *sorted(kernels.glob("*.c"))]
    flags = ["-O2", "--targets=cuda", "-rdynamic", f"-I{TESTS}", f"-I{cuda_include}"]
    run(build / "bin/kilncc", *flags, *sources, simulator, "-o", bundle / "times")


def add_tensor_times(bundle, build):
    """Runs the program once, so that the stand-in compiler keeps its kernels."""
    shutil.copy(HERE / "tensors.cu", bundle)
    program = bundle / "tensor-times"
    library = ["-Wl,-Bstatic", "-lkiln-tensor", "-Wl,-Bdynamic"]
    run(build / "bin/kilncc", "-O2", f"-I{TESTS}", HERE / "tensor_times.c", *library, "-o", program)
    env = {
        "LD_LIBRARY_PATH": str(bundle / "simulator"),
        "KILN_CACHE_SIZE": "0",
        "KILN_KILNCC": str(bundle / "kilncc"),
        "RECORDED_KILNCC": str(build / "bin/kilncc"),
    }
    run(program, env=os.environ | env)


def tests_on_cuda():
    files = (path for path in sorted(TESTS.rglob("*")) if path.suffix in (".c", ".cl", ".ll", ".test"))
    tests = (path for path in files if "Inputs" not in path.parts and HERE not in path.parents)
    return [str(path.relative_to(TESTS)) for path in tests if b"%on-cuda" in path.read_bytes()]


def record_cases(bundle, build, tests):
    recorder = shlex.join([sys.executable, str(HERE / "record.py"), str(bundle)])
    # With an empty cache, everything that the tests compile at run time passes through the stand-in.
    with tempfile.TemporaryDirectory() as cache:
        variables = [f"XDG_CACHE_HOME={cache}", f"RECORDED_KILNCC={build / 'bin/kilncc'}"]
        wrapper = f"{shlex.join(variables)} {recorder}"
        run("lit", "-sv", f"--param=cuda-wrapper={wrapper}", *(build / "test" / test for test in tests))


def drop_dependent_cases(bundle):
    """Tries each case as the bundle will run it. One that needs the checkout or the toolchain fails here."""
    libraries = f"{bundle / 'simulator'}:{bundle / 'lib'}"
    left_out = []
    for case in sorted((bundle / "cases").iterdir()):
        with tempfile.TemporaryDirectory() as work:
            env = {"PATH": os.defpath, "HOME": work, "KILN_DEVICE": "cuda", "LD_LIBRARY_PATH": libraries}
            result = subprocess.run(
                ["bash", case / "command"], cwd=work, env=env, input=b"", capture_output=True, check=False
            )
        if result.returncode != int((case / "status").read_text()):
            reason = result.stderr.decode(errors="replace").partition("\n")[0]
            left_out.append(f"{case.name} does not run by itself: {reason}\n")
            shutil.rmtree(case)
    (bundle / MARK).write_text("".join(left_out))
    print(end="".join(left_out))

    commands = "".join(path.read_text() for path in bundle.glob("cases/*/command"))
    for folder in (bundle / "files").iterdir():
        if folder.name not in commands:
            shutil.rmtree(folder)


def main():
    parser = argparse.ArgumentParser(prog="tools/dev gpu-bundle", description=__doc__)
    parser.add_argument("tests", nargs="*", metavar="TEST", help="as in conformance/math.c; default: all")
    parser.add_argument("-o", "--output", type=Path, metavar="FOLDER", help="default: build/gpu-bundle")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--cuda-include", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    build = options.build.resolve()
    bundle = (options.output or build / "gpu-bundle").resolve()

    start_folder(bundle)
    try:
        add_tools(bundle, build, options.cuda_include)
        add_tensor_times(bundle, build)
        record_cases(bundle, build, options.tests or tests_on_cuda())
    except subprocess.CalledProcessError as error:
        sys.exit(f"gpu-bundle: {Path(error.cmd[0]).name} failed")
    drop_dependent_cases(bundle)

    cases = len(list((bundle / "cases").iterdir()))
    megabytes = sum(path.stat().st_size for path in bundle.rglob("*")) / 1e6
    print(f"{bundle}: {cases} cases, {megabytes:.1f} MB")
    if not cases or megabytes >= MAX_MEGABYTES:
        sys.exit(f"gpu-bundle: a bundle must hold a case, and stay under {MAX_MEGABYTES} MB")
    print("Copy it to the GPU machine, and start its `run` script there.")


if __name__ == "__main__":
    main()
