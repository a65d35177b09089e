"""Builds each C file of a folder of OpenMP_VV's tests, and runs it on the devices. It must pass, and not on the host."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
sys.path.append(str(ROOT / "tools" / "stand-ins"))
import stand_ins


def problem_of(program, settings):
    try:
        result = subprocess.run(
            [program], env=os.environ | settings, capture_output=True, text=True, timeout=300, check=False
        )
    except subprocess.TimeoutExpired:
        return "it did not end"
    output = result.stdout + result.stderr
    has_passed = result.returncode == 0 and "Test passed" in output and "on the host" not in output
    return None if has_passed else f"status {result.returncode}:\n{output}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--devices", default="host,cuda,opencl,rusticl,intel,vulkan")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    options = parser.parse_args()
    known = stand_ins.for_tests(options.build)
    devices = {name: known[name] for name in options.devices.split(",")}
    targets = ",".join({settings["KILN_DEVICE"] for settings in devices.values()})
    sources = sorted(options.folder.glob("*.c"))
    failures = 0
    with tempfile.TemporaryDirectory() as work:
        program = Path(work) / "program"
        for source in sources:
            flags = ["-O1", "-w", "-fopenmp", f"--targets={targets}", "--arch=avx2"]
            subprocess.run([options.build / "bin" / "kilncc", *flags, source, "-o", program], check=True)
            for name, settings in devices.items():
                if problem := problem_of(program, settings):
                    print(f"{source.name} on {name}: {problem}")
                    failures += 1
    print(f"{len(sources)} programs, {failures} failures")
    sys.exit(failures or not sources)


if __name__ == "__main__":
    main()
