"""Holds a page to its examples: each C block is an excerpt of one, and each console block can be replayed."""

import os
import re
import subprocess
import sys
from pathlib import Path


def squeeze(code):
    return " ".join(code.split())


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    assert found, f"{page} has no {language} block"
    return found


def replay(session, devices):
    """Runs each program of this folder once on each device, and any other command once."""
    for command, expected in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", session, re.MULTILINE):
        for device in devices if command.startswith("./") else devices[:1]:
            got = subprocess.check_output(
                command.split(), env=os.environ | {"KILN_DEVICE": device}, text=True
            )
            assert got == expected, f"on {device}, {command} prints\n{got}"


def main(page, *devices):
    examples = [squeeze(path.read_text()) for path in (page.parents[1] / "examples").glob("*.c")]
    for excerpt in blocks(page, "c"):
        assert any(squeeze(excerpt) in example for example in examples), f"no example has\n{excerpt}"
    for session in blocks(page, "console"):
        replay(session, devices)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
