"""Gets the emulator and the guest's system from Debian. Nothing is installed: it all goes in one folder."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "tools/stand-ins"))
import debian_packages  # type: ignore[import-not-found, unused-ignore]

PACKAGES = ["busybox-static", "bochsbios", "vgabios", "isolinux", "syslinux-common"]
BOCHS_RELEASE = "trixie"  # has Bochs 3.0
BOCHS_OPTIONS = [
    "--with-nogui",
    "--enable-x86-64",
    "--enable-avx",
    "--enable-evex",
    "--enable-all-optimizations",
    "--disable-show-ips",  # it logs from a signal handler, which now and then deadlocks
]

# x + SIGN x^3 / 3 + x^5 / 5 + SIGN x^7 / 7 ..., to 20 terms.
SERIES = """float128_t c[20];
    for (int k = 0; k < 20; k++)
        c[k] = f128_div(i32_to_f128(k % 2 ? {sign} : 1), i32_to_f128(2 * k + 1), &status);
    return OddPoly(x1, c, 20, status); //"""

# Faults of Bochs that fail correct programs, which is why Debian's binary will not do: (file, text, replacement).
FIXES = [
    # A gather or scatter with its indices in zmm16 to zmm31 is refused. EVEX.V' is the top bit of that register's
    # number, but is also taken for part of an unused operand.
    ("decoder/fetchdecode32.cc", "| (vvv & 0x10));", "| (vvv & 0x10)); vvv &= 0xf;"),
    # VRSQRT14 takes an odd power of two for an even one, and gives 1 for 2.
    ("avx/avx512_rsqrt14.cc", "if (fraction)", "if (fraction || rsqrt_table == rsqrt14_table0)"),
    # KSHIFTLW and KSHIFTRW give 0 for a shift by 15.
    ("avx/avx512_mask16.cc", "count < 15", "count < 16"),
    # VPINSRB doubles a short displacement, as VPINSRW must.
    (
        "decoder/ia_opcodes_evex.def",
        "EbIbR, BX_ISA_AVX512_BW, OP_Vdq, OP_Hdq, OP_Ew",
        "EbIbR, BX_ISA_AVX512_BW, OP_Vdq, OP_Hdq, OP_Eb",
    ),
    # FYL2X and FPATAN end their series too soon, which spoils the tests' long double references.
    ("fpu/fyl2x.cc", "return OddPoly(x1,", SERIES.format(sign=1)),
    ("fpu/fpatan.cc", "return OddPoly(x1,", SERIES.format(sign=-1)),
]


def run(folder: Path, *command: str | Path) -> str:
    return subprocess.check_output(command, cwd=folder, text=True)


def unpack_packages(folder: Path) -> None:
    kernel = re.findall(r"linux-image-\d\S+", run(folder, "apt-cache", "depends", "linux-image-cloud-amd64"))
    run(folder, "apt-get", "download", *kernel, *PACKAGES)
    for package in folder.glob("*.deb"):
        run(folder, "dpkg-deb", "--extract", package, ".")


def unpack_bochs(folder: Path) -> Path:
    debian_packages.unpack_sources(folder, BOCHS_RELEASE, ["bochs"])
    return folder / "bochs"


def fix_bochs(source: Path) -> None:
    for name, wrong, right in FIXES:
        file = source / "cpu" / name
        if wrong not in file.read_text():
            sys.exit(f"test-avx512: Bochs has changed, and a fix no longer applies to {file}")
        file.write_text(file.read_text().replace(wrong, right))


def build_bochs(folder: Path, jobs: int) -> None:
    """It has no display, debugger or networking."""
    source = unpack_bochs(folder)
    fix_bochs(source)
    run(source, "./configure", *BOCHS_OPTIONS, "--disable-docbook", "CC=gcc", "CXX=g++", "CXXFLAGS=-O2 -w")
    run(source, "make", f"-j{jobs}", "bochs")
    shutil.move(source / "bochs", folder)


def make_system(folder: Path, jobs: int) -> None:
    if (folder / "bochs").exists():
        return
    print(f"Downloading Linux and building Bochs, once, in {folder}", flush=True)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    unpack_packages(folder)
    build_bochs(folder, jobs)
