"""kiln-rd reads whatever VTK writes, and VTK reads what kiln-rd writes."""

import itertools
from pathlib import Path

import numpy as np
from rd import formula_rule, run, run_tests, same, step
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkIOXML import vtkXMLImageDataReader, vtkXMLImageDataWriter

RULE = formula_rule("delta_a = b;")
VALUES = np.random.default_rng(3).normal(size=(2, 3, 5, 8))


def write_with_vtk(arrays, interleaved, settings):
    image = vtkImageData()
    image.SetExtent(2, 9, 0, 4, -1, 1)
    parts = (
        {"Scalars_": np.stack(arrays, -1).reshape(-1, 2)} if interleaved else {"b": arrays[1], "a": arrays[0]}
    )
    for name, values in parts.items():
        array = numpy_to_vtk(values if interleaved else values.ravel(), deep=True)
        array.SetName(name)
        image.GetPointData().AddArray(array)
    writer = vtkXMLImageDataWriter()
    writer.SetInputData(image)
    writer.SetFileName("vtk.vti")
    writer.SetBlockSize(160)
    for setting in settings:
        name, _, value = setting.partition("=")
        getattr(writer, name)(*([int(value)] if value else []))
    assert writer.Write()
    rd = f'<RD format_version="6">{RULE}</RD><ImageData'.encode()
    Path("vtk.vti").write_bytes(Path("vtk.vti").read_bytes().replace(b"<ImageData", rd, 1))


def test_every_encoding():
    modes = ["SetDataModeToAscii", "SetDataModeToBinary", "SetDataModeToAppended", "EncodeAppendedDataOff"]
    compressors = [f"SetCompressorTypeTo{name}" for name in ("None", "ZLib", "LZ4", "LZMA")]
    orders = ["SetByteOrderToLittleEndian", "SetByteOrderToBigEndian"]
    headers = ["SetHeaderTypeToUInt32", "SetHeaderTypeToUInt64"]
    for i, settings in enumerate(itertools.product(modes, compressors, orders, headers)):
        arrays = list(VALUES.astype(np.float32 if i % 3 else np.float64))
        write_with_vtk(arrays, i % 5 < 2, settings)
        assert same(run("vtk.vti", steps=0), arrays), settings


def test_pieces():
    write_with_vtk(list(VALUES), False, ["SetDataModeToBinary", "SetNumberOfPieces=3"])
    assert Path("vtk.vti").read_text().count("<Piece") == 3
    assert same(run("vtk.vti", steps=0), VALUES)


def test_vtk_reads_the_output():
    kept = '<description>a &lt; b</description><render_settings><low value="-2"/></render_settings>'
    generator = '<initial_pattern_generator apply_when_loading="true" zero_first="false"/>'
    for dtype, shape in ((np.float32, (1, 128, 128)), (np.float64, (3, 41, 52))):
        a, b = np.random.default_rng(4).normal(size=(2, *shape)).astype(dtype)
        step(RULE, [a, b], extra=kept + generator)
        reader = vtkXMLImageDataReader()
        reader.SetFileName("out.vti")
        reader.Update()
        image = reader.GetOutput()
        assert image.GetDimensions() == shape[::-1]
        assert same([vtk_to_numpy(image.GetPointData().GetArray(n)).reshape(shape) for n in "ab"], [a + b, b])
        text = Path("out.vti").read_text()
        assert kept in text and 'apply_when_loading="false"' in text and "vtkZLibDataCompressor" in text


run_tests(globals())
