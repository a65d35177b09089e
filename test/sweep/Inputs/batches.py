"""Builds many checks into one program, runs it on devices, and pins each failure on one check.

Such a program prints a line for each check, "ok NAME" or "WRONG NAME => why", which ends in " (stopping)" if it
cannot go on. Its argument is the number of checks to skip.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[2] / "tools/stand-ins"))

import stand_ins


def add_options(parser, devices):
    parser.add_argument("--build", type=lambda path: Path(path).resolve(), default=HERE.parents[2] / "build")
    parser.add_argument(
        "--devices",
        type=lambda names: names.split(","),
        default=devices,
        help="as for tools/dev on; host:avx2 caps the host's level (default: %(default)s)",
    )
    parser.add_argument("--flags", default="-O2", help="for kilncc (default: %(default)s)")
    parser.add_argument(
        "--write", type=Path, metavar="FOLDER", help="leave one program's files there, and run nothing"
    )
    parser.add_argument("--patience", type=int, default=300, help="seconds for one build or one run")


def settings_of(build, device):
    name, _, level = device.partition(":")
    stand_in = stand_ins.stand_ins(build).get(name)
    if not stand_in or not stand_in.settings:
        sys.exit(f"there is no device '{name}'")
    stand_ins.install(build, name, stand_in)
    return stand_in.settings | ({"KILN_HOST_ISA": level} if level else {})


def attempt(command, seconds, settings=None):
    """What it printed, and why it failed if it did."""
    try:
        done = subprocess.run(
            command, env=os.environ | (settings or {}), capture_output=True, timeout=seconds, check=False
        )
    except subprocess.TimeoutExpired as late:
        return (late.stdout or b"").decode(errors="replace"), f"no end after {seconds} s"
    complaint = " ".join(done.stderr.decode(errors="replace").split())[:400]
    return done.stdout.decode(
        errors="replace"
    ), f"status {done.returncode}: {complaint}" if done.returncode else ""


def run(program, checks, seconds, settings):
    """Gives each check with its fault, or with "". After a crash the program goes on from the next."""
    done = 0
    while done < len(checks):
        output, failure = attempt([program, str(done)], seconds, settings)
        if output.startswith("NO DEVICE"):
            sys.exit(output)
        lines = re.findall(r"^(?:ok|WRONG) .*", output, re.MULTILINE)
        faults = ["" if line.startswith("ok") else line.partition(" => ")[2] for line in lines]
        if output.endswith(" (stopping)\n"):
            faults[-1] += f" {failure}"
        elif done + len(faults) < len(checks):
            faults.append(failure or "the program ended early")
        elif failure and not any(faults):
            faults[-1] = f"at the program's end: {failure}"
        yield from zip(checks[done:], faults)
        done += len(faults)


def verdicts(options, checks, prepare, devices):
    """Gives (device, check, fault). prepare(folder, checks) writes a program's files, and returns kilncc's arguments
    and the checks in the program's order. A program that does not build is divided until the cause stands alone."""
    settings = {device: settings_of(options.build, device) for device in devices}
    by_target = {}
    for device in devices:
        by_target.setdefault(settings[device]["KILN_DEVICE"], []).append(device)
    with tempfile.TemporaryDirectory(prefix="kiln-batch-") as name:
        folder = Path(name)
        arguments, checks = prepare(folder, checks)
        command = [options.build / "bin/kilncc", *options.flags.split(), f"--targets={','.join(by_target)}"]
        _, failure = attempt([*command, *arguments, "-o", folder / "program"], options.patience)
        for device in [] if failure else devices:
            cache = {"XDG_CACHE_HOME": str(folder / "cache")}
            for check, fault in run(folder / "program", checks, options.patience, settings[device] | cache):
                yield device, check, fault
    if failure and len(by_target) > 1:
        for served in by_target.values():
            yield from verdicts(options, checks, prepare, served)
    elif failure and len(checks) > 1:
        part = -(-len(checks) // 4)
        for start in range(0, len(checks), part):
            yield from verdicts(options, checks[start : start + part], prepare, devices)
    elif failure:
        yield from ((device, checks[0], f"kilncc: {failure}") for device in devices)


def keep(folder, checks, prepare):
    """Leaves a program's files in the folder, for `kilncc @FOLDER/arguments`."""
    folder.mkdir(parents=True, exist_ok=True)
    arguments, _ = prepare(folder, checks)
    (folder / "arguments").write_text("".join(f'"{argument}"\n' for argument in arguments))
