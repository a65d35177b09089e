"""Substitutions and features for every suite. docs/internals/testing.md lists them."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import lit.formats
from lit.TestingConfig import SubstituteCaptures

sys.path.append(os.path.join(config.source, "tools", "stand-ins"))
import stand_ins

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
known = stand_ins.stand_ins(Path(config.build))
settings = {name: stand_in.settings for name, stand_in in known.items() if stand_in.settings}
# The tests' "opencl" is whichever driver the environment gives, such as the one that "tools/dev on" chose.
settings["opencl"] = {"KILN_DEVICE": "opencl"}
for_drivers = {key for each in settings.values() if each["KILN_DEVICE"] == "opencl" for key in each}
for name in ("CI", "HOME", "KILN_OPENCL_LIBRARY", *for_drivers - {"KILN_DEVICE"}):
    if name in os.environ:
        env[name] = os.environ[name]


def built(*parts):
    return shlex.quote(os.path.join(config.build, *parts))


def has_opencl_device(settings):
    kiln = os.path.join(config.build, "bin", "kiln")
    if not os.path.exists(kiln):
        return False
    listing = subprocess.run(
        [kiln, "devices"], env=env | settings, capture_output=True, text=True, check=False
    )
    return "opencl:0" in listing.stdout


# A test that needs one of these says "REQUIRES: name". CI must have them all.
features = {tool: shutil.which(tool, path=env["PATH"]) for tool in ("ptxas", "nvcc", "spirv-val", "gdb")}
for name, stand_in in known.items():
    features[name] = stand_in.is_installed() or name == "opencl"
    if features[name] and stand_in.settings.get("KILN_DEVICE") == "opencl":
        features[name] = has_opencl_device(settings[name])
features["tools-dev"] = os.path.exists(os.path.join(config.build, "env", ".kiln-environment"))
features["front-end"] = os.path.exists(os.path.join(config.build, "lib", "KilnFrontEnd.so"))
for name, present in features.items():
    if present:
        config.available_features.add(name)
    elif "CI" in env:
        lit_config.fatal(f"CI runs every test, but '{name}' is missing")

on = {name: shlex.join(["env", *map("=".join, each.items())]) for name, each in settings.items()}
# A device also needs the tool that checks its code.
checker = {"cuda": "ptxas", "opencl": "spirv-val"}
installed = [
    name for name in on if features[name] and features[checker.get(settings[name]["KILN_DEVICE"], name)]
]
chosen = lit_config.params.get("devices", ",".join(installed)).split(",")
for name in set(chosen) - set(installed):
    lit_config.fatal(f"there is no device '{name}'; there are {', '.join(installed)}")
# tools/dev gpu-bundle passes a wrapper that records what runs on CUDA.
if "cuda-wrapper" in lit_config.params:
    on["cuda"] += " " + lit_config.params["cuda-wrapper"]
    chosen = [name for name in chosen if name == settings[name]["KILN_DEVICE"]]
# tools/dev test-avx512 does the same for the host, and has no use for the other devices.
if "host-wrapper" in lit_config.params:
    on = dict.fromkeys(on, "true") | {"host": f"{on['host']} {lit_config.params['host-wrapper']}"}
    chosen = ["host"]
config.devices = {name: settings[name]["KILN_DEVICE"] for name in chosen}  # with their platforms
config.ocloc = str(known["ocloc"].file)


def repeat_line(word, devices):
    """A substitution that runs the line which has the word once for each device."""
    copies = " && ".join(rf"\2%on-{name}\3" for name in devices) or "true"
    return rf"^(%dbg\([^)]*\))?(.*){word}(.*)$", SubstituteCaptures(rf"\1 {copies}")


plugin = built("lib", "KilnPlugin.so")
config.substitutions += [
    repeat_line("%on-each-opencl", [name for name in chosen if config.devices[name] == "opencl"]),
    repeat_line("%on-each", chosen),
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
    *((f"%on-{name}", prefix) for name, prefix in on.items()),
]
