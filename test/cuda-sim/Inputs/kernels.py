"""kernels.py RUNNER CASES SCRATCH: wraps each case's PTX in a kernel, runs it, and compares what it prints.

A case is a line "== title [threads=N] [words=N] [shared=N]", its PTX, and lines "-> text" that the output must
hold. A line that starts with "^" goes before the kernel, and one with "~" before its body. The body starts with
%out at the results and %t as the thread's index, and ends by storing %r at word %t, if there is one.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

TEMPLATE = """.version 8.1
.target sm_90
.address_size 64
{top}
.visible .entry test(.param .u64 results) {tuning} {{
.reg .pred %p, %q; .reg .b16 %h, %g; .reg .b32 %t, %r, %a, %b, %c; .reg .b64 %out, %x, %y;
ld.param.u64 %out, [results]; cvta.to.global.u64 %out, %out; mov.u32 %t, %tid.x; mov.u32 %r, 0;
{body}
setp.lt.u32 %p, %t, {words}; mad.wide.u32 %x, %t, 4, %out; @%p st.global.u32 [%x], %r;
}}
"""


def run_case(runner, scratch, text):
    title, *lines = text.splitlines()
    options = {"threads": "1", "words": "1", "shared": "0"} | dict(re.findall(r"(\w+)=(\d+)", title))

    def marked(mark):
        return [line.removeprefix(mark).strip() for line in lines if line.startswith(mark)]

    body = "\n".join(line for line in lines if not line.startswith(("^", "~", "->")))
    source = TEMPLATE.format(top="\n".join(marked("^")), tuning=" ".join(marked("~")), body=body, **options)
    scratch.write_text(source)
    command = [runner, scratch, options["threads"], options["words"], options["shared"]]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    # Results are compared whole, and messages in part.
    output = result.stdout + result.stderr if result.returncode else result.stdout.splitlines()
    passed = marked("->") and all(expected in output for expected in marked("->"))
    if not passed:
        print(f"FAILED: {title}\n{result.stdout}{result.stderr}")
    return passed, result.returncode == 0 and source


def assembles(scratch, source):
    scratch.write_text(source)
    return (
        subprocess.run(["ptxas", "-O0", "-arch=sm_90", scratch, "-o", "/dev/null"], check=False).returncode
        == 0
    )


def main(runner, cases, scratch):
    results = [run_case(runner, Path(scratch), text) for text in Path(cases).read_text().split("\n== ")[1:]]
    # What the simulator runs must be real PTX.
    valid = not shutil.which("ptxas") or all(
        assembles(Path(scratch), source) for _, source in results if source
    )
    print(f"{len(results)} cases")
    return not (results and valid and all(passed for passed, _ in results))


sys.exit(main(*sys.argv[1:]))
