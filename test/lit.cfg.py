"""Substitutions and features for every suite. docs/testing.md lists them."""

import os
import shlex
import shutil
import subprocess
import sys

import lit.formats

config.name = "kiln"
config.test_format = lit.formats.ShTest()
config.suffixes = [".c", ".cl", ".ll", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.join(config.source, "test")
config.test_exec_root = os.path.join(config.build, "test")

env = config.environment
env["PATH"] = os.pathsep.join(
    [
        os.path.join(config.build, "bin"),
        config.llvm_tools,
        os.path.dirname(config.filecheck),
        os.environ["PATH"],
    ]
)
env["KILN_VERIFY"] = "1"
env["XDG_CACHE_HOME"] = os.path.join(config.build, "test", "cache")
for name in ("CI", "HOME", "OCL_ICD_VENDORS", "KILN_OPENCL_LIBRARY"):
    if name in os.environ:
        env[name] = os.environ[name]


def built(*parts):
    return shlex.quote(os.path.join(config.build, *parts))


# tools/dev gpu-bundle passes a wrapper that records what runs on CUDA.
on_cuda = f"env KILN_DEVICE=cuda LD_LIBRARY_PATH={built('test', 'cuda-sim')}"
on_cuda += " " + lit_config.params.get("cuda-wrapper", "")
on_host, on_opencl = "env KILN_DEVICE=host", "env KILN_DEVICE=opencl"
# tools/dev test-avx512 does the same for the host, and has no use for the other devices.
if "host-wrapper" in lit_config.params:
    on_host += " " + lit_config.params["host-wrapper"]
    on_opencl = on_cuda = "true"
plugin = built("lib", "KilnPlugin.so")
config.substitutions += [
    ("%kilncc", f"{built('bin', 'kilncc')} -I{shlex.quote(config.test_source_root)}"),
    ("%opt", f"opt -load-pass-plugin={plugin}"),
    ("%clang", f"{shlex.quote(config.clang)} -I{built('include')}"),
    ("%plugin", plugin),
    ("%front-end", built("lib", "KilnFrontEnd.so")),
    ("%python", shlex.quote(sys.executable)),
    ("%build", shlex.quote(config.build)),
    ("%root", shlex.quote(config.source)),
    ("%toolchain", shlex.quote(os.path.dirname(config.llvm_tools))),
    ("%cuda-include", shlex.quote(config.cuda_include)),
    ("%on-host", on_host),
    ("%on-opencl", on_opencl),
    ("%on-cuda", on_cuda),
]


def has_opencl_device():
    kiln = os.path.join(config.build, "bin", "kiln")
    if not os.path.exists(kiln):
        return False
    listing = subprocess.run([kiln, "devices"], env=env, capture_output=True, text=True, check=False)
    return "opencl:0" in listing.stdout


# A test that needs one of these says "REQUIRES: name". CI must have them all.
features = {tool: shutil.which(tool, path=env["PATH"]) for tool in ("ptxas", "nvcc", "spirv-val", "gdb")}
features["opencl"] = has_opencl_device()
features["front-end"] = os.path.exists(os.path.join(config.build, "lib", "KilnFrontEnd.so"))
for name, present in features.items():
    if present:
        config.available_features.add(name)
    elif "CI" in env:
        lit_config.fatal(f"CI runs every test, but '{name}' is missing")
