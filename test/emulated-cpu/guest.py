"""Boots Debian's Linux under Bochs, with no network or disk, and runs cases in it."""

import base64
import re
import shutil
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

BOOT_SECONDS = 60

# `ips` is about Bochs's real speed, so that a second in the guest is about a second here.
BOCHSRC = """\
display_library: nogui
cpu: model=corei7_skylake_x, ips=100000000, reset_on_triple_fault=0
memory: guest=1024, host=1024
romimage: file="{system}/usr/share/bochs/BIOS-bochs-latest", options=fastboot
vgaromimage: file="{system}/usr/share/vgabios/vgabios.bin"
ata0-master: type=cdrom, path=boot.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=console.log
log: bochs.log
panic: action=fatal
"""

# Bochs misreports the size of compacted XSAVE areas, at which Linux would turn AVX off, and the rate of its time
# stamp counter. Fixed addresses make a crash easy to look up.
LINUX = "clearcpuid=xsaves,xsavec tsc=unstable norandmaps printk.devkmsg=on quiet mitigations=off cryptomgr.notests"

# Results leave through the kernel's log, in short lines. Unlike a terminal, it needs no interrupts to empty.
INIT = """\
#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
for case in /cases/*; do
    cd "$case"
    dmesg -c >/dev/null
    start=$(date +%s)
    KILN_DEVICE=host timeout -s KILL {timeout} sh command >/out 2>/err </dev/null
    status=$? seconds=$(($(date +%s) - start))
    dmesg >>/err # says where a program crashed
    echo "(${{case##*/}},$status,$seconds,$(base64 -w0 /out),$(tail -c 4000 /err | base64 -w0))" | fold -w 800 |
        while read -r part; do echo "<1>result:$part" >/dev/kmsg; done
done
poweroff -f
"""


@dataclass
class Result:
    status: int
    seconds: int
    output: bytes
    errors: bytes


def copy(file: Path, to: Path) -> None:
    to.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(file, to)


def make_root(root: Path, system: Path, cases: Sequence[Path], timeout: int) -> None:
    for name in ("proc", "sys", "dev", "tmp"):
        (root / name).mkdir(parents=True)
    copy(next(system.glob("**/bin/busybox")), root / "bin/busybox")
    (root / "init").write_text(INIT.format(timeout=timeout))
    (root / "init").chmod(0o755)
    for case in cases:
        shutil.copytree(case, root / "cases" / case.name)
        libraries = subprocess.check_output(["ldd", case / "program"], text=True)
        for library in re.findall(r"\s/(.*) \(0x", libraries):
            copy(Path("/", library), root / library)


def make_disc(work: Path, system: Path) -> None:
    root, disc = work / "root", work / "disc"
    copy(next(system.glob("boot/vmlinuz-*")), disc / "linux")
    for file in ("ISOLINUX/isolinux.bin", "syslinux/modules/bios/ldlinux.c32"):
        shutil.copy(system / "usr/lib" / file, disc)
    (disc / "isolinux.cfg").write_text(f"default linux initrd=initrd console=ttyS0,115200 {LINUX}\n")
    names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
    archive: list[str | Path] = [root / "bin/busybox", "cpio", "-o", "-H", "newc", "-F", disc / "initrd"]
    subprocess.run(archive, cwd=root, input=names, text=True, check=True)
    bootable = ["-b", "isolinux.bin", "-no-emul-boot", "-boot-load-size", "4", "-boot-info-table"]
    command = ["xorriso", "-as", "mkisofs", *bootable, "-o", "boot.iso", "disc"]
    subprocess.run(command, cwd=work, capture_output=True, check=True)


def emulate(work: Path, system: Path, patience: int) -> None:
    """Ends when the guest powers off, or has been silent for `patience` seconds."""
    console = work / "console.log"
    console.touch()
    with (work / "screen.log").open("w") as screen:
        bochs = subprocess.Popen(
            [system / "bochs", "-q", "-f", "bochsrc"],
            cwd=work,
            stdin=subprocess.DEVNULL,
            stdout=screen,
            stderr=screen,
        )
    try:
        while bochs.poll() is None and time.time() - console.stat().st_mtime < patience:
            time.sleep(0.2)
    finally:
        bochs.kill()
        bochs.wait()


def run(work: Path, system: Path, cases: Sequence[Path], timeout: int) -> dict[str, Result]:
    """Gives the result of each case that has one. `timeout` is the seconds that each may take."""
    make_root(work / "root", system, cases, timeout)
    make_disc(work, system)
    (work / "bochsrc").write_text(BOCHSRC.format(system=system))
    emulate(work, system, timeout + BOOT_SECONDS)
    text = "".join(re.findall(r"result:(\S+)", (work / "console.log").read_text(errors="replace")))
    lines = re.findall(r"\(([^,]+),(\d+),(\d+),([^,]*),([^,]*)\)", text)
    return {
        name: Result(int(status), int(seconds), base64.b64decode(output), base64.b64decode(errors))
        for name, status, seconds, output, errors in lines
    }
