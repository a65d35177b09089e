"""Writes patterns, runs kiln-rd on them, and reads what it saves. Arrays are indexed [z, y, x]."""

import base64
import os
import subprocess
import sys
import xml.etree.ElementTree as ET
import zlib
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np


def enter(folder):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for old in Path(folder).iterdir():
        old.unlink()
    os.chdir(folder)


def formula_rule(formula, params=None, wrap=1, attributes=""):
    lines = [
        f'<param name="{name}">{value}</param>' for name, value in ({"timestep": 1} | (params or {})).items()
    ]
    lines.append(f'<formula number_of_chemicals="1" {attributes}>{escape(formula)}</formula>')
    return f'<rule name="Test" type="formula" wrap="{wrap}">\n' + "\n".join(lines) + "\n</rule>"


def kernel_rule(code):
    sizes = 'block_size_x="1" block_size_y="1" block_size_z="1"'
    return f'<rule name="K" type="kernel"><kernel {sizes}>\n{escape(code)}</kernel></rule>'


def data_array(name, array, attributes=""):
    kind = array.dtype.name.capitalize().replace("Ui", "UI")
    text = base64.b64encode(np.uint32(array.nbytes).tobytes() + array.tobytes()).decode()
    return f'<DataArray type="{kind}" Name="{name}" {attributes}format="binary">{text}</DataArray>\n'


def pattern_text(rule, arrays, extra=""):
    extent = " ".join(f"0 {size - 1}" for size in reversed(arrays[0].shape))
    data = "".join(data_array(chemical(i), array) for i, array in enumerate(arrays))
    return (
        '<?xml version="1.0"?>\n<VTKFile type="ImageData" version="0.1" byte_order="LittleEndian">\n'
        f'<RD format_version="6">\n{rule}\n{extra}</RD>\n<ImageData WholeExtent="{extent}">\n'
        f'<Piece Extent="{extent}"><PointData>\n{data}</PointData></Piece></ImageData></VTKFile>\n'
    )


def chemical(number):
    return (chr(96 + number // 26) if number >= 26 else "") + chr(97 + number % 26)


def decode(array):
    text = array.text.strip()
    count = int(np.frombuffer(base64.b64decode(text[:16]), "<u4")[0])
    header_end = 4 * -(-(12 + 4 * count) // 3)
    ends = np.cumsum(np.frombuffer(base64.b64decode(text[:header_end]), "<u4")[3:]).tolist()
    packed = base64.b64decode(text[header_end:])
    raw = b"".join(zlib.decompress(packed[a:b]) for a, b in zip([0, *ends[:-1]], ends, strict=True))
    return np.frombuffer(raw, array.get("type").lower())


def load(path):
    root = ET.parse(path)
    image = root.find("ImageData")
    if image is None:
        return [decode(array) for array in root.find("UnstructuredGrid/Piece/CellData")]
    extent = [int(number) for number in image.get("WholeExtent").split()]
    shape = [extent[d + 1] - extent[d] + 1 for d in (4, 2, 0)]
    return [decode(array).reshape(shape) for array in image.iter("DataArray")]


def kiln_rd(*args, status=0):
    result = subprocess.run(["kiln-rd", *map(str, args)], capture_output=True, text=True, check=False)
    assert result.returncode == status, f"kiln-rd {args} gave {result.returncode}:\n{result.stderr}"
    return result


def run(path, *options, steps=1):
    output = "out.vtu" if str(path).endswith(".vtu") or "--mesh" in options else "out.vti"
    kiln_rd("run", path, "--steps", steps, "-o", output, *options)
    return load(output)


def step(rule, arrays, *options, steps=1, extra=""):
    Path("in.vti").write_text(pattern_text(rule, arrays, extra))
    return run("in.vti", *options, steps=steps)


def same(got, wanted):
    return all(a.shape == b.shape and a.tobytes() == b.tobytes() for a, b in zip(got, wanted, strict=True))


def run_tests(names):
    """Calls each test_ function in the folder that is the program's first argument."""
    enter(sys.argv[1])
    for name, function in list(names.items()):
        if name.startswith("test_"):
            function()
            print("passed:", name)
